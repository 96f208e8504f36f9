# An open sensor.

string name      # unique in the run
string spec      # as the user wrote it
string[] kinds   # those of Probe's KIND_* that it serves
int32 width      # of its pictures, pixels
int32 height     # of its pictures, pixels
int32 left       # of a monitor on the desktop, pixels
int32 top        # of a monitor on the desktop, pixels
string[] senses  # those of Signal's SENSE_* that it can tell the models of
bool local_only  # nothing of it may reach a hosted model
string[] topics  # the ROS topics that it carries; its pictures are of the first
