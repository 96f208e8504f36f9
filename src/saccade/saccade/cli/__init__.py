"""The command line: a module for each verb. Each imports what is heavy only when it is called."""
