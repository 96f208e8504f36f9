# Readings as they were taken, in no order with those of other senders.

Meta meta           # run, sender and number
float64 t           # of what was measured, seconds from the start of the run
Reading[] readings  # in the order in which they arose
