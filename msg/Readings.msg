# Readings on their way to perception, which puts them in order.

Meta meta           # run, sender and number
float64 t           # of what was measured, seconds from the start of the run
Reading[] readings  # in the order in which they arose
string source       # sensor name, where they answer a view
Region region       # of that view
