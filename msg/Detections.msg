# The objects in one picture, where vision_msgs is not installed.

std_msgs/Header header  # the capture time, and the sensor's frame_id or else its name
string source           # sensor name
Detection[] detections  # empty if there are none
