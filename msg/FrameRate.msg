# How fast pictures have come lately.

Meta meta           # run, sender and number
float64 fastest_hz  # of the fastest sensor, hertz
