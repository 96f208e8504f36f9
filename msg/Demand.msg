# All that the sender needs now, in place of its earlier demand.

Meta meta             # run, sender and number
Probe[] probes        # to be measured
string[] devices      # effectors to have open: desktop, pad, midi
Probe[] later         # what its scripts may wait for: to be ready for, and not yet measured
Reading[] thresholds  # what its rules compare topic gauges with: no crossing may be thinned out.
                      # -inf keeps each change. For "heard" or "count": the seconds that it may wait
