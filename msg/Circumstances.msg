# Capture's answer to an inquiry.

Meta meta                             # run, sender and number
string id                             # of the incident
int64 recorded_ns                     # its time by a recording's own clock, nanoseconds since 1970; 0 if there is none
geometry_msgs/PoseStamped[<=1] pose   # the robot's; empty if it is not known
sensor_msgs/CompressedImage snapshot  # no data if none was wanted, or the sensor has no picture
