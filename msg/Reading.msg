# A probe's value, which stands until its next reading.

Probe probe    # what was measured
float64 value  # in the probe's unit; NaN for unknown
Region box     # where it was found, if anywhere
string mention # of a log line or a status that matches: its name and message, as a JSON array
