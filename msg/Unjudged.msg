# An incident that an earlier run, or an earlier life of the node, left waiting for Focus.

Meta meta                             # run, sender and number
string id                             # the name of its file in the home
float64 t                             # when it opened, seconds from the start of this run
Question question                     # its watch; no name for an escalation without one
string summary                        # Glance's words
float64 score                         # Glance's, 0 to 1
bool local_only                       # it rests on a local-only sensor
Shot[] shots                          # its clip
sensor_msgs/CompressedImage[] images  # one for each shot
Signal[] lines                        # those that bear on it
string seen_at                        # the local date and time, if it is of an earlier run
