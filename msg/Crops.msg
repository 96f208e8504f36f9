# Regions of one picture that changed.

Meta meta               # run, sender and number
float64 t               # seconds from the start of the run
string source           # sensor name
Crop[] crops            # the regions
std_msgs/Header header  # of the picture, on views; empty on crops
