# One message of a robot's topic, in the black box. It is wrapped, so that playing a bag moves nothing.

float64 t       # when it was received, seconds from the start of the run
int64 stamp_ns  # the same on ROS's clock, or on that of the bag that it came from, nanoseconds
uint32 stream   # the MCAP metadata record `saccade.black_box.STREAM` has its topic and type
uint32 slot     # 0 unless it is latched: then it stands until the next one in this slot
uint8[] data    # as it was serialized
