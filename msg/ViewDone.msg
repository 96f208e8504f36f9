# Recognition has read a view, so capture may send the next of that region.

Meta meta      # run, sender and number
string source  # sensor name
Region region  # of the view
