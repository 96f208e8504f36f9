"""The run as a whole: its phases, and which nodes are there and at rest. Capture hosts it."""
