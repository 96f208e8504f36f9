# Pixels to be described for the signal stream. They are never recorded.

Meta meta                 # run, sender and number
std_msgs/Header header    # the capture time, and the sensor's frame_id or else its name
float64 t                 # seconds from the start of the run
Tuning tuning             # how to describe them
bool asked                # for a query, so even if nothing has changed
Region region             # where they lie in the source
sensor_msgs/Image pixels  # bgr8, at the source's scale
