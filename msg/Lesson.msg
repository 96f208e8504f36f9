# A change that Reflect wants made to the rules or the memory.

string KIND_PROPOSE="propose"
string KIND_PROMOTE="promote"
string KIND_SUSPEND="suspend"
string KIND_RETIRE="retire"
string KIND_SCORE="score"
string KIND_NOTE="note"

Meta meta       # run, sender and number
float64 t       # seconds from the start of the run
string kind     # one of KIND_*
string subject  # the rule's id, or the memory file's name
string text     # the proposed rule, or what the file is to hold
string reason   # the evidence, or the learner's words
uint32 judged   # for score: firings whose outcome is known, since the last score
uint32 helped   # for score: those of them that had the expected outcome
