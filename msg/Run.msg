# The state of the run.

string PHASE_STARTING="starting"
string PHASE_RUNNING="running"
string PHASE_ENDING="ending"
string PHASE_ENDED="ended"

Meta meta         # run, sender and number
string phase      # one of PHASE_*
Source[] sources  # the open sensors
