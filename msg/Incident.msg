# A rule's `v` or a watch's alert, with all that is known about it.

string SEVERITY_INFO="info"
string SEVERITY_WARNING="warning"
string SEVERITY_ERROR="error"
string SEVERITY_CRITICAL="critical"

Meta meta                             # run, sender and number
std_msgs/Header header                # the capture time on ROS's clock, and the pose's frame
string id                             # unique across runs; `saccade export` takes it
string agent                          # the agent's name
float64 t                             # the capture time, seconds from the start of the run
int64 unix_ns                         # the same, nanoseconds since 1970, by a recording's own clock if it has one
string rule                           # its id, else its position from 1; empty if no rule raised it
string watch                          # empty if no watch raised it
string severity                       # one of SEVERITY_*
string text                           # what is said
string reason                         # the rule's trigger, or why Focus chose to speak
NamedNumber[] values                  # those that fired it, each in its gauge's unit; NaN for unknown
geometry_msgs/PoseStamped[<=1] pose   # the robot's, from pose_topic; empty if it is not known
sensor_msgs/CompressedImage snapshot  # masked; no data if there is no camera
bool local_only                       # it rests on a local-only sensor
bool snapshot_local_only              # its snapshot is of one
bool unconfirmed                      # Focus could not judge it, so it is told on Glance's word
