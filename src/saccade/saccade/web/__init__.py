"""The live page and the report: the state of a run, served as it happens or written to a file."""
