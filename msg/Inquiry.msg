# Asks capture for the circumstances of an incident.

Meta meta      # run, sender and number
string id      # of the incident
float64 t      # its capture time, seconds from the start of the run
string source  # the sensor of which a snapshot is wanted; empty for none
