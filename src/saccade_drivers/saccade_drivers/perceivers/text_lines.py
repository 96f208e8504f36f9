"""Lines of text with a box for each character, and the search for words in them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from saccade_core.observations import Region

# Kana and Han are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(rf"{_LETTER}+(?:(?:'|(?<=\d)[.,](?=\d)){_LETTER}+)*|\S")
_ACCENT = re.compile("[\u0300-\u036f]")
_LOOKALIKES = str.maketrans("‘’“”−–", "''\"\"--")


class TextToken(NamedTuple):
    """A word or a punctuation mark, in lower case, and the characters that it was read from."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Line:
    """Text that stands together in one row."""

    text: str
    confidence: float
    boxes: tuple[Region, ...]  # one for each character of `text`

    @cached_property
    def box(self) -> Region:
        return bounds(self.boxes)

    @cached_property
    def tokens(self) -> list[TextToken]:
        return tokenise(self.text)


def bounds(boxes: Sequence[Region]) -> Region:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right = max(box.x + box.width for box in boxes)
    bottom = max(box.y + box.height for box in boxes)
    return Region(left, top, right - left, bottom - top)


def plain(character: str) -> str:
    """Without case, ligature or accent: in small print the model gets accents wrong."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", character).casefold())
    return unicodedata.normalize("NFC", bare).translate(_LOOKALIKES)


def _fold(text: str) -> tuple[str, list[int]]:
    """The plain text, and the index that each of its characters came from."""
    parts = [plain(character) for character in text]
    return "".join(parts), [index for index, part in enumerate(parts) for _ in part]


def tokenise(text: str) -> list[TextToken]:
    folded, origin = _fold(text)
    return [
        TextToken(match[0], origin[match.start()], origin[match.end() - 1] + 1)
        for match in _TOKEN.finditer(folded)
    ]


def find_phrase(lines: Iterable[Line], phrase: str) -> Region | None:
    """The box of these whole words. Punctuation counts only if the phrase has some.

    A line that says nothing else wins over a sentence: it is the button, not the prompt above it.
    """
    wanted = [token.text for token in tokenise(unicodedata.normalize("NFC", phrase))]
    if not wanted:
        return None
    punctuated = not all(word[0].isalnum() for word in wanted)
    first = None
    for line in lines:
        tokens = [token for token in line.tokens if punctuated or token.text[0].isalnum()]
        words = [token.text for token in tokens]
        for index in range(len(words) - len(wanted) + 1):
            if words[index : index + len(wanted)] == wanted:
                box = bounds(line.boxes[tokens[index].start : tokens[index + len(wanted) - 1].end])
                if words == wanted:
                    return box
                first = first or box
    return first


def in_reading_order(pieces: Iterable[Line]) -> list[Line]:
    """Top to bottom, then left to right. Pieces of a row that are a space apart become one line."""
    rows: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda piece: piece.box.centre[1]):
        if rows and level_with(rows[-1][0].box, piece.box):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    lines: list[Line] = []
    for row in rows:
        first, *others = sorted(row, key=lambda piece: piece.box.x)
        lines.append(first)
        for piece in others:
            left = lines[-1]
            gap_px = piece.box.x - left.box.x - left.box.width
            if gap_px < min(left.box.height, piece.box.height):
                confidence = min(left.confidence, piece.confidence)
                boxes = (*left.boxes, left.boxes[-1], *piece.boxes)
                lines[-1] = Line(f"{left.text} {piece.text}", confidence, boxes)
            else:
                lines.append(piece)
    return lines


def level_with(one: Region, other: Region) -> bool:
    return abs(one.centre[1] - other.centre[1]) < min(one.height, other.height) / 2
