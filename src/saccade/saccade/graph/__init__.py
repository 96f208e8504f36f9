"""The tables of processes, topics and deciders, and the messages between the nodes."""
