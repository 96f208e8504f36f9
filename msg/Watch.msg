# A standing wish.

string text                   # in the user's words
string sensor                 # the name of the one that it is about; empty for all
Region region                 # the part of that sensor's picture; no width for the whole
uint16 quiet_from_min         # quiet hours start, minutes after local midnight
uint16 quiet_to_min           # and end; the same value for none
float64 snoozed_until_unix_s  # it rests until then, seconds since 1970
Plan plan                     # how it is judged
string severity               # of its incidents; empty for the default
