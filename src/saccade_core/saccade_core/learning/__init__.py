"""Reflect: what is learned, and how it earns the right to act. See docs/guides/learning.md."""
