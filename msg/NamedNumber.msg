# One number of a carryover.

string name    # the core's own, such as an open incident's watch
float64 value  # mostly a time, seconds from the start of the run
