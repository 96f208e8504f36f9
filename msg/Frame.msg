# A compressed picture of a source, or of a region of it.

Meta meta                          # run, sender and number
std_msgs/Header header             # the capture time, and the sensor's frame_id or else its name
float64 t                          # of its capture, seconds from the start of the run
string source                      # sensor name
Region region                      # origin and size in the source; against the image's size, this gives the scale
string digest                      # BLAKE2b of the image data, 8 bytes, in hex
sensor_msgs/CompressedImage image  # in a bag, a whole frame's is on view/SOURCE/compressed
bool blank                         # a live sensor's all-black picture, which is not watched
string doubt                       # why no absence may be concluded from it; empty if one may
bool perishable                    # a camera's, which tells only of its own moment
