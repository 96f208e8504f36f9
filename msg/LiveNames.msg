# The names in the ROS graph that the actuator drives, which no export may hold.

Meta meta       # run, sender and number
string[] names  # full, after remapping
