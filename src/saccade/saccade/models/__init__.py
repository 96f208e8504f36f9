"""Choosing, prompting, pacing and calling a model."""
