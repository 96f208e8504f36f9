"""Turns bytes that others wrote into text. What saccade writes itself is UTF-8."""

import math
from collections.abc import Sequence

from charset_normalizer import CharsetMatch, from_bytes

from saccade_core.errors import BadInput

FILE_ENCODINGS = ("utf_8", "utf_16", "cp1252")
UNMARKED = ("utf_16_le", "utf_16_be")  # nearly any bytes pass for these, but real ones hold zeros
X11_ENCODINGS = ("utf_8", "latin_1")  # of window titles and the clipboard


def text_of(data: bytes, encodings: Sequence[str]) -> str | None:
    """None if the bytes are text in none of the encodings."""
    matches = from_bytes(
        data, cp_isolation=list(encodings), threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=_rank, default=None)
    return None if match is None or "\0" in str(match) else str(match)


def _rank(match: CharsetMatch) -> int:
    """The library's statistics, which settle a tie, misread texts as short as "5 €"."""
    if "\0" in str(match) or match.encoding in UNMARKED:
        return 2
    return 0 if match.encoding.startswith("utf") else 1


def decode(data: bytes, path: str) -> str:
    """The text of a file, with `\\n` line ends and no byte-order mark. `path` is for messages."""
    if (text := text_of(data, FILE_ENCODINGS + UNMARKED * (0 in data))) is None:
        raise BadInput(f"{path}: is not text in one encoding, or is cut short: save it as UTF-8")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").removeprefix("ï»¿").removesuffix("\x1a")  # DOS ends a file so


def less_last_character(data: bytes) -> bytes:
    """For bytes that were cut at a limit: half a character would make them no UTF-8."""
    return data.rstrip(bytes(range(0x80, 0xC0)))[:-1]
