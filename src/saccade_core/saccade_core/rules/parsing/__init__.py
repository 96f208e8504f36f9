"""Parses the text of rule files into a `Table`, or names the line of the mistake."""
