"""Recomputes a recorded run, as it was or with other rules and models, and explains it."""
