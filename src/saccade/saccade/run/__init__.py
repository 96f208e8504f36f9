"""Starting, supervising and ending a run."""
