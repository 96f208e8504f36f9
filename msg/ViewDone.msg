# Recognition has read a view, so capture may send the next of that region.

Meta meta      # run, sender and number
string source  # sensor name
Region region  # of the view
bool again     # its readings have not settled: send it with the next frame, changed or not
