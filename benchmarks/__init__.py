"""Benchmarks, each beside its baseline on the same input in the same run."""
