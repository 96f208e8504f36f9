# Names a frame that a model is shown.

string MOMENT_BEFORE="before"
string MOMENT_GLANCED="glanced"
string MOMENT_AFTER="after"

float64 t        # of the frame, seconds from the start of the run
string source    # sensor name
string digest    # of the frame's image
string moment    # one of MOMENT_*
Region region    # the crop that is shown; no width for the whole frame
int32[] polygon  # x and y of each corner of the part that is shown, pixels; empty for none
