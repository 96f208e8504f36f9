"""What outlives a run: the index of incidents, and the search of all that was recorded."""
