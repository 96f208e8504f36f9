"""The text of a signal, and what it costs."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable

from saccade_core.senses.events import Report

ImagePrice = Callable[[int, int], int]  # tokens, from width and height

SOUND_TOKENS_PER_S = 32
CUT_MARK = " # cut"  # a comment, so that reported input still parses

_PIECE = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,2}| {2,4}|[^ ]")
_WHOLE_STRINGS = re.compile(r'(?:[^"]|"(?:[^"\\]|\\.)*")*')
_OPEN_STRING = re.compile(r'"(?:[^"\\]|\\u[0-9a-fA-F]{4}|\\[^u])*')
_MOST_CHARACTERS_A_TOKEN = 5


def text_tokens(text: str) -> int:
    """An estimate for no tokeniser in particular. Other scripts than Latin count by their bytes."""
    wide = (max(len(c.encode(errors="replace")) - 2, 0) for c in text if not c.isascii())
    return len(_PIECE.findall(text)) + sum(wide) + 1  # and the end of the line


def media_tokens(report: Report, image_tokens: ImagePrice) -> int:
    image = image_tokens(report.width, report.height) if report.image else 0
    return image + (math.ceil(report.sound_s * SOUND_TOKENS_PER_S) if report.sound else 0)


def line_of(report: Report, t: float, most_tokens: int) -> str:
    return " ".join(head_and_body(report, t, most_tokens)).rstrip()


def head_and_body(report: Report, t: float, most_tokens: int) -> tuple[str, str]:
    """`[TAG t=T NOTE]` and `BODY`, which is cut to fit."""
    head = _one_line(f"[{report.tag} t={t:.2f} {report.note}".rstrip() + "]")
    body = _one_line(report.body[: most_tokens * _MOST_CHARACTERS_A_TOKEN])
    line = f"{head} {body}".rstrip()
    if len(body) == len(report.body) and text_tokens(line) <= most_tokens:
        return head, body.rstrip()
    room = most_tokens - text_tokens(f'{head} "{CUT_MARK}')
    length = bisect_right(range(1, len(body) + 1), room, key=lambda end: text_tokens(body[:end]))
    return head, (_closed(body[:length]).rstrip() + CUT_MARK).lstrip()


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _closed(start: str) -> str:
    """The start of a body, without half a string, half an escape or half a number at its end."""
    whole = _WHOLE_STRINGS.match(start)
    end = whole.end() if whole else 0
    if string := _OPEN_STRING.match(start, end):
        return start[: string.end()] + '"'
    return start[: max(start.rfind(" "), start.rfind('"') + 1)]
