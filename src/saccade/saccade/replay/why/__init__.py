"""Explains a moment of a run from what was recorded. It recomputes nothing."""
