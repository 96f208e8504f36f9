# A line on its way to the signal stream.

Meta meta                          # run, sender and number
std_msgs/Header header             # the capture time, and the sensor's frame_id or else its name
float64 t                          # seconds from the start of the run
string source                      # sensor name
string sense                       # one of Signal's SENSE_*
string tag                         # KEY, SCREEN OCR, ...
string body                        # what follows the brackets
string note                        # what follows the time, within them
bool asked                         # it answers a query
uint32 width                       # of the image, pixels
uint32 height                      # of the image, pixels
sensor_msgs/CompressedImage image  # empty for most lines
uint8[] sound                      # a WAV file; empty for most lines
float64 sound_s                    # its length, seconds
Listing listing                    # the items of the body
