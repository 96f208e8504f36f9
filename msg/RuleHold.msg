# How one rule with a ros statement stands.

string name      # its id, else its position from 1
int64 priority   # the higher one gets a velocity
bool holds       # it has fired, and its trigger has not ended since
bool unknown     # a gauge is unknown, and no other makes its trigger false
string[] zeroes  # the velocity outputs that it holds at zero
