"""Errors that are the user's to fix, and the phrases that their messages share."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

LONGEST_QUOTE = 60
LONGEST_NAME = 255  # of a ROS topic. Comparing takes quadratic time
# As the `extra` of a warning: part of a recording could not be read.
DAMAGE = {"damage": True}


class BadInput(Exception):
    """The message names the cause and the fix. The command line prints it and exits with 2."""


class Unavailable(BadInput):
    """A device, model or library is missing. The message says how to get it."""


def shortened(text: str, limit: int = LONGEST_QUOTE) -> str:
    """Someone's text, made fit for a one-line message."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:limit])
    return shown + "..." if len(text) > limit else shown


def quoted(text: str, limit: int = LONGEST_QUOTE) -> str:
    return f'"{shortened(text, limit)}"'


def suggestion(
    word: str, known: Iterable[str], shown: Callable[[str], str] = quoted, likeness: float = 0.6
) -> str:
    """A question that offers the known word most like `word`; empty if none is that alike."""
    nearest = get_close_matches(word[:LONGEST_NAME], list(known), n=1, cutoff=likeness)
    return f"did you mean {shown(nearest[0])}?" if nearest else ""
