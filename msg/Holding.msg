# How the rules that send to the robot stand. It is sent on each change, ahead of the commands.

Meta meta         # run, sender and number
float64 t         # of the last observation, seconds from the start of the run
RuleHold[] rules  # those that hold or are unknown; any other is false
