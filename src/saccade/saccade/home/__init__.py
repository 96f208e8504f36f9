"""The files that an agent keeps in its home."""
