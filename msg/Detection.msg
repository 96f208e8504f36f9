# An object in a picture.

string id           # the same for as long as this object is followed
string name         # its class, such as person
float64 confidence  # from 0 to 1
Region box          # where it is, in the source's pixels
