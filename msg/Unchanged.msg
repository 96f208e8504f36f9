# The pictures that Glance would be shown now look the same as those of its last glance.

Meta meta          # run, sender and number
float64 t          # of the tick that follows, seconds from the start of the run
float64 glanced_t  # of that last glance, seconds from the start of the run
