"""Turns bytes that others wrote into text. What saccade writes itself is UTF-8."""

import math
from collections.abc import Sequence

from charset_normalizer import from_bytes

from saccade_core.errors import BadInput

FILE_ENCODINGS = ("utf_8", "utf_16", "cp1252")
UTF_16 = ("utf_16", "utf_16_le", "utf_16_be")  # with a byte-order mark, and without
X11_ENCODINGS = ("utf_8", "latin_1")  # of window titles and the clipboard


def text_of(data: bytes, encodings: Sequence[str]) -> str | None:
    """None if the bytes are text in none of the encodings."""
    matches = from_bytes(
        data, cp_isolation=list(encodings), threshold=math.inf, preemptive_behaviour=False
    )
    # Not `best()`, whose statistics take a short UTF-8 text such as "5 €" for Windows-1252.
    match = min(matches, key=lambda it: not it.encoding.startswith("utf"), default=None)
    return None if match is None or "\0" in str(match) else str(match)


def decode(data: bytes, path: str) -> str:
    """The text of a file, with `\\n` line ends and no byte-order mark. `path` is for messages."""
    # Nearly any bytes pass for UTF-16 without a mark, but only UTF-16 has zeros.
    if (text := text_of(data, UTF_16 if b"\0" in data else FILE_ENCODINGS)) is None:
        raise BadInput(f"{path}:1: this is not text, or it is cut short: save it as UTF-8")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").removesuffix("\x1a")  # which ends a file from DOS


def less_last_character(data: bytes) -> bytes:
    """For bytes that were cut at a limit: half a character would make them no UTF-8."""
    return data.rstrip(bytes(range(0x80, 0xC0)))[:-1]
