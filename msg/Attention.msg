# The settings, watches and files of Glance and Focus. Each replaces the one before.

Meta meta               # run, sender and number
Watch[] watches         # those of this run, and the kept ones
float64 interval_s      # between glances at the full rate, seconds
float64 max_interval_s  # the longest rest, seconds
float64 follow_s        # how far Focus's clip reaches past the glance, seconds
bool glance             # Glance asks a model
bool focus              # Focus asks a model
Traits glance_traits    # of Glance's model
Traits focus_traits     # of Focus's model
Source[] sources        # the open sensors
Note[] prompts          # the templates of requests
string preferences      # memory/preferences.md
Note[] memory           # the other memory files
string goal             # for Focus to carry out; empty for none
uint32 goal_steps       # the most replies that the goal may take
bool heeds_tripwires    # the embedded model may rest while they guard its watches
Learning learning       # the settings of Reflect
string[] ros_outputs    # how to use each declared ROS output, for Focus
bool checks_rests       # Glance rests only for as long as it is told that nothing has changed
float64 patience_s      # an unjudged incident is told as unconfirmed after this, seconds; 0 for never
