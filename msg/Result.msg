# What came of a command of Focus or the command line, once its script has ended.

Meta meta               # run, sender and number
std_msgs/Header header  # the command's time; no frame_id
Command command         # as received; its meta is empty
bool executed           # false for a dry run or a refusal
string reason           # why not; empty if executed
string error            # what cut it short; empty if nothing did
string[] replies        # of its ROS services and action goals, each as `NAME: fields`
