# One firing, on its way to the actuator's gate.

string ORIGIN_USER="user"
string ORIGIN_LEARNED="learned"
string ORIGIN_FOCUS="focus"
string ORIGIN_CLI="cli"

Meta meta      # run, sender and number
float64 t      # of its cause, seconds from the start of the run
string clx     # filled in, in normal form
string origin  # one of ORIGIN_*
string rule    # its id, else its position from 1
bool by_input  # the person's own key, button or note triggered it
bool shadow    # of a learned rule on probation: it is logged, and never performed

# These are filled in only for a rule that speaks, as they describe its incident.
string severity       # info, warning, error or critical
NamedNumber[] values  # of the gauges and windows that the rule reads; NaN for unknown
string trigger        # in words, with the device or the log line that met it
string camera         # the source whose pictures the rule reads, if any
