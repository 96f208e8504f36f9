# Something for the speakers to say.

Meta meta                             # run, sender and number
float64 t                             # seconds from the start of the run
string text                           # the words
string watch                          # whose incident it was, if any
string reason                         # why Focus chose to speak
bool local_only                       # it rests on a local-only sensor
sensor_msgs/CompressedImage snapshot  # what it is about, if there is a picture
bool unconfirmed                      # Focus could not judge it, so it is told on Glance's word
string severity                       # of its incident; empty if it is none, as a goal's words
float64 seen_t                        # the capture time of what it is about, seconds from the start of the run
NamedNumber[] values                  # those that fired it
