# The word on one watch at one moment, from a model, the detector or its examples.

string watch     # its name
bool met         # it holds in the frames
float64 score    # the confidence that it holds, 0 to 1
string source    # where it came nearest to holding, if the model can tell
bool unknown     # it is neither met nor not met
string note      # what it rests on, or why it is unknown
uint32[] tracks  # the counted objects' ids (rosbags misreads an empty list of 64-bit numbers)
bool settled     # if not, the same picture may give another verdict next time
float64 held_s   # how long it has held, if its plan asks for that, seconds
