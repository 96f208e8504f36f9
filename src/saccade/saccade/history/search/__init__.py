"""Finds moments of all a home's runs by words or by a picture.

`engine` is the way in. `indexer` fills the index, which `database` defines; `vectors` and `phrases`
query it, and `ranking` merges what they give. This module is light, as every agent imports it.
"""

from pathlib import Path


def folder_of(home: Path) -> Path:
    """The first search makes it. While it exists, agents keep the index in it up to date."""
    return home / "search"
