"""Learned rules in the home: their history and backtests, tripwires, and demonstrations."""
