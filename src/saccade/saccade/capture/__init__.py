"""Turns each sensor's samples into readings, frames and signal reports, at the right pace."""
