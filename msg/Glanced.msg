# Glance has asked about these frames, so `change` gauges since the glance start afresh.

Meta meta     # run, sender and number
float64 t     # seconds from the start of the run
Shot[] shots  # the frames
