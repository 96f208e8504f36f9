# A line as models read it.

string SENSE_SCREEN="screen"
string SENSE_CAMERA="camera"
string SENSE_KEY="key"
string SENSE_MOUSE="mouse"
string SENSE_PAD="pad"
string SENSE_MIDI="midi"
string SENSE_VOICE="voice"
string SENSE_AUDIO="audio"
string SENSE_APP="app"
string SENSE_CLIP="clip"
string SENSE_SYS="sys"
string SENSE_TOPIC="topic"
string SENSE_TIME="time"
string SENSE_WARN="warn"

Meta meta                          # run, sender and number
std_msgs/Header header             # the capture time, and the sensor's frame_id or else its name
float64 t                          # seconds from the start of the run
string text                        # the whole line
uint32 tokens                      # estimated, with its image or sound
string source                      # sensor name; empty for time and warnings
string sense                       # one of SENSE_*
bool asked                         # it answers a query
bool local_only                    # never to reach a hosted model
sensor_msgs/CompressedImage image  # empty for most lines
uint8[] sound                      # a WAV file; empty for most lines
string tag                         # the first words of the line: KEY, SCREEN OCR, ...
string body                        # what follows its brackets
Listing listing                    # the items of the body
