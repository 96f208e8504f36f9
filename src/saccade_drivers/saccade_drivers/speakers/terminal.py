"""The print speaker, and the form of every line that the agent writes to a terminal."""

import contextlib
import os
import sys
from typing import TextIO

from rich.cells import set_cell_size

from saccade_core.attention.events import Utterance

_CLEAR = "\r\x1b[K"  # to the start of the row, and erase it
_USUAL_COLUMNS = 80


def printable(text: str) -> str:
    """One line with no control character, so that text from the world cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def write_line(text: str, stream: TextIO | None = None) -> None:
    """A line that stays. It cannot know whether another process shows a status, so it clears."""
    stream = stream or sys.stdout
    _write(stream, (_CLEAR if _is_terminal(stream) else "") + printable(text) + "\n")


def status(text: str, stream: TextIO | None = None) -> None:
    """A line that the next one replaces, on a terminal alone. An empty one clears the last."""
    if _is_terminal(stream := stream or sys.stdout):
        with contextlib.suppress(OSError):
            columns = os.get_terminal_size(stream.fileno()).columns or _USUAL_COLUMNS
            # Only the last row of a line that has wrapped could be cleared.
            _write(stream, _CLEAR + set_cell_size(printable(text), columns - 1).rstrip())


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _write(stream: TextIO, text: str) -> None:
    """One write, as several processes share the terminal. A reader that has gone is no fault."""
    with contextlib.suppress(OSError):
        stream.write(text)
        stream.flush()


def narrate(t: float, label: str, text: str, *, passing: bool = False) -> None:
    (status if passing else write_line)(f"{t:8.2f} s  {label:<7} {text}")


class TerminalSpeaker:
    def __init__(self, settings: object) -> None:
        pass

    def say(self, utterance: Utterance) -> None:
        narrate(utterance.t, "says", utterance.text)
