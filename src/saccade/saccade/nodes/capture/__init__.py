"""The capture node, which reads the sensors and publishes what the other nodes ask of them."""
