# What Focus made of an escalation.

Meta meta          # run, sender and number
float64 t          # seconds from the start of the run
bool speak         # an utterance follows
string text        # what to say
string reason      # why, or why not
string watch       # whose incident it was, if any
string preference  # a lasting wish that the user spoke, to be kept; empty for none
bool unconfirmed   # Focus could not judge it, so it is told on Glance's word
