"""The recorder: the bag, the event log and the console."""
