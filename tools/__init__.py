"""Generators of the reference pages and the SROS2 policy. They are not installed."""
