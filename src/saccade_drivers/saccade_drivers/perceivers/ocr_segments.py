"""Reads glyphs as the characters of a seven-segment display, by which of their bars are lit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from saccade_drivers.perceivers.ocr_glyphs import Glyph, GlyphRow, Mask, inked_columns, runs

OTHER = "?"  # as high as a digit, but not made of straight bars in their places
SMALL = "~"  # too low for a digit, as a degree sign or a unit is
LONGEST_PITCH = 1.35  # from one digit to the next, in heights
#  a
# f b
#  g
# e c
#  d
CHARACTERS = {
    "abcdef": "0",
    "abdeg": "2",
    "abcdg": "3",
    "bcfg": "4",
    "acdfg": "5",
    "acdefg": "6",
    "cdefg": "6",
    "abc": "7",
    "abcf": "7",
    "abcdefg": "8",
    "abcdfg": "9",
    "abcfg": "9",
    "adef": "C",
    "adefg": "E",
    "aefg": "F",
    "def": "L",
}


_NUMBER = re.compile(r"(-?(?:\d+(?:[.,]\d+)*|\.\d+)(?:E-?\d\d?)?)(?:\.|(?:~|\.\.)[~.,-]*)?[CF]?~*")


@dataclass(frozen=True)
class Spelling:
    """What the bars of some glyphs that stand together say."""

    text: str
    height: float  # in the picture's pixels
    is_display: bool = False  # print has nothing like it
    is_even: bool = False  # its digits have places of one width
    crowded_before: bool = False  # by a glyph that is `OTHER`
    crowded_after: bool = False
    has_stub: bool = False  # between its digits

    @property
    def points(self) -> int:
        """How many stand between digits."""
        return len(re.findall(r"[\d?][.,](?=[\d?])", self.text))

    @property
    def number(self) -> str:
        """Empty unless every glyph is accounted for."""
        match = _NUMBER.fullmatch(self.text)
        return match[1] if match and self.is_even and len(re.findall("[.,]", match[1])) < 2 else ""


def spell(row: GlyphRow, left: float, right: float) -> Spelling:
    """The glyphs between these columns, with the digits and the sign that belong to them."""
    glyphs = row.glyphs
    text = "".join(_character(it, row.stroke_px) for it in glyphs)
    start = sum(it.left + it.right < 2 * left for it in glyphs)
    end = sum(it.left + it.right <= 2 * right for it in glyphs)
    tall = [index for index, it in enumerate(text) if it.isalnum() or it == OTHER]
    inside = [index for index in tall if start <= index < end] or [
        index for index in tall if glyphs[index].left < right and left < glyphs[index].right
    ]
    if not inside:
        return Spelling(text[start:end], row.height)

    def follows(one: int, other: int) -> bool:
        near = glyphs[other].right - glyphs[one].right < LONGEST_PITCH * row.height
        return near and text[one + 1 : other] in ("", ".", ",")

    first, last = tall.index(inside[0]), tall.index(inside[-1])
    while (before := first > 0 and follows(*tall[first - 1 : first + 1])) and (
        text[tall[first - 1]] != OTHER
    ):
        first -= 1
    while (after := last + 1 < len(tall) and follows(*tall[last : last + 2])) and (
        text[tall[last + 1]] != OTHER
    ):
        last += 1
    start, end = min(start, tall[first]), max(end, tall[last] + 1)
    if text[start - 1 : start] == "." and glyphs[start].left - glyphs[start - 1].right < row.height:
        start -= 1
    if text[start - 1 : start] == "-":
        start -= 1
    digits = [index for index in range(start, end) if text[index].isdigit()]
    # A printed 2 or 4 has a diagonal, and no printed digit has slits.
    is_display = any(text[it] in "24" for it in digits) or (
        len(digits) >= text[start:end].count(OTHER)
        and any(_has_slits(glyphs[it], row.stroke_px) for it in digits)
    )
    is_even = _is_even(glyphs[start:end], text[start:end], row.height)
    has_stub = any(
        glyphs[tall[first]].left + 0.1 * row.height < it < right - 0.3 * row.height
        for it in row.stubs
    )
    return Spelling(text[start:end], row.height, is_display, is_even, before, after, has_stub)


def _is_even(glyphs: Sequence[Glyph], text: str, height: float) -> bool:
    """A wider gap parts two numbers, or is that of a digit or a point that does not show."""
    pitches = {
        pair.start(): glyphs[pair.start() + 1].right - glyphs[pair.start()].right
        for pair in re.finditer(r"\d(?=\d)", text)
    }
    # Some displays have a narrow 1, or one in the middle of its place.
    usual = [it for index, it in pitches.items() if "1" not in text[index : index + 2]]
    longest = min(LONGEST_PITCH * height, 1.2 * min(usual, default=height * LONGEST_PITCH))
    return all(it < longest for it in pitches.values())


def _character(glyph: Glyph, stroke_px: float) -> str:
    if glyph.mark:
        return glyph.mark
    mask = glyph.mask
    height, width = mask.shape
    inked = np.flatnonzero(mask.any(axis=1))
    top, bottom = inked[0] / height, (inked[-1] + 1) / height
    if top > 0.28 and bottom < 0.78 and bottom - top < 0.3 and width > 0.7 * len(inked):
        return "-"
    if len(inked) < 0.6 * height:
        return SMALL
    if top > 0.2 or bottom < 0.8:
        return OTHER
    slack = max(0.4 * stroke_px, 0.035 * height)
    if width < stroke_px + 1.5 * slack:
        is_bar = len(inked) > 0.62 * height and width > 0.5 * stroke_px
        return (
            "1" if is_bar and all(mask[it].any(axis=1).all() for it in _halves(height)) else OTHER
        )
    # A 7 with a short top is a printed 1.
    if not (0.22 if _has_slits(glyph, stroke_px) else 0.34) * height < width < 0.85 * height:
        return OTHER
    upper, lower = (
        _uprights(mask[rows], names, stroke_px, slack)
        for rows, names in zip(_halves(height), ("fb", "ec"), strict=True)
    )
    lit = upper + lower + _crossbars(mask, upper + lower, stroke_px, slack)
    return CHARACTERS.get("".join(sorted(lit)), OTHER) if _is_bare(mask, lit, stroke_px) else OTHER


def _has_slits(glyph: Glyph, stroke_px: float) -> bool:
    _, _, stats, _ = cv2.connectedComponentsWithStats(glyph.mask.astype(np.uint8), connectivity=4)
    lengths = stats[1:, 2:4].max(axis=1)
    return int((lengths > max(1.3 * stroke_px, 0.2 * len(glyph.mask))).sum()) > 1


def _halves(height: int) -> tuple[slice, slice]:
    """The rows that cross only upright bars."""
    return (
        slice(round(0.23 * height), round(0.36 * height)),
        slice(round(0.64 * height), round(0.77 * height)),
    )


def _uprights(rows: Mask, names: str, stroke_px: float, slack: float) -> str:
    lit = ""
    for start, end in runs(inked_columns(rows)):
        is_bar = end - start < stroke_px + 1.2 * slack and rows[:, start:end].any(axis=1).all()
        if is_bar and start <= slack:
            lit += names[0]
        elif is_bar and end >= rows.shape[1] - slack:
            lit += names[1]
        else:
            lit += OTHER
    return lit


def _crossbars(mask: Mask, uprights: str, stroke_px: float, slack: float) -> str:
    height, width = mask.shape
    left, right = stroke_px if set(uprights) & set("ef") else 0, width - stroke_px
    middle, half = round((left + right) / 2), max(round(0.15 * (right - left)), 1)
    columns = mask[:, middle - half : middle + half]
    lit = ""
    for start, end in runs(inked_columns(columns.T)):
        if end - start > 1.2 * stroke_px + 1.5 * slack or not columns[start:end].any(axis=0).all():
            lit += OTHER
        elif start <= 1.5 * slack:
            lit += "a"
        elif end >= height - 1.5 * slack:
            lit += "d"
        else:
            # The dot in a printed 0 is no bar.
            spans = runs(mask[(start + end) // 2])
            is_bar = max((b - a for a, b in spans), default=0) > 1.3 * (end - start)
            lit += "g" if is_bar and abs(start + end - height) < 0.16 * height else OTHER
    return lit


def _is_bare(mask: Mask, lit: str, stroke_px: float) -> bool:
    """Whether no ink lies off the lit bars, as that of a point that has run into them does."""
    height, width = mask.shape
    bar, middle = round(1.3 * stroke_px + 1), height // 2
    upper, lower = slice(middle + bar // 2), slice(middle - bar // 2, None)
    left, right = slice(bar), slice(-bar, None)
    places = {
        "a": np.s_[:bar, :],
        "b": (upper, right),
        "c": (lower, right),
        "d": np.s_[-bar:, :],
        "e": (lower, left),
        "f": (upper, left),
        "g": np.s_[middle - bar // 2 - 1 : middle + bar // 2 + 2, :],
    }
    rest = mask.copy()
    for name in lit.replace(OTHER, ""):
        rest[places[name]] = False
    if "d" in lit and "e" not in lit:  # its free end reaches no further than the bars above it
        reach = int(mask[upper].any(axis=0).argmax())
        if reach > 0.5 * stroke_px + 0.02 * width:
            return False
    return bool(rest.sum() < 0.3 * stroke_px**2)
