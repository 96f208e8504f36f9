"""Judges a watch by the examples that it was taught with."""
