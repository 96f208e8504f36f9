# How one sense of one source reports.

string source    # sensor name
string sense     # one of Signal's SENSE_*
string mode      # off, on, or one of the sense's modes
float64 rate_hz  # of a mode that reports periodically, hertz
uint32 res_px    # the longer side of an image, pixels
Region region    # of the picture; none for all of it
