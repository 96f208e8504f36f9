# The run's clock. The frames up to t went out before it.

Meta meta       # run, sender and number
float64 t       # seconds from the start of the run
bool look       # a rule asked for a glance now
bool last       # no tick follows
int64 stamp_ns  # t on the ROS clock of capture's host, nanoseconds
