"""The number in a region: what the model read, held against the ink.

The model was trained on print. On a seven-segment display it drops points and signs, splits
numbers and takes a 7 for a 1, and is sure of itself all the same. So such digits are read by their
bars, and any number whose ink says something else is unknown.
"""

import math
import re
from collections.abc import Sequence

from saccade_core.observations import Region
from saccade_drivers.perceivers.ocr_glyphs import rows_of
from saccade_drivers.perceivers.ocr_segments import OTHER, SMALL, Spelling, spell
from saccade_drivers.perceivers.text_lines import Line
from saccade_drivers.perceivers.text_numbers import Numeral, find_number
from saccade_drivers.sensors import Pixels

REACH = 4.0  # in heights: a display's sign may stand some blank digits away
SMALLEST_SHAPES_PX = 14  # in lower print, blur makes a bar of a bracket and a 1 of a 4


def read_number(
    pixels: Pixels, region: Region, lines: Sequence[Line]
) -> tuple[float, Region | None]:
    """The first number and its box in the source's pixels, or NaN."""
    value, box, spellings = math.nan, region, []
    if number := find_number(lines):
        value, box = number.value, number.box
        if numeral := number.numeral:
            spellings = _spellings(pixels, region, box, numeral.row_box)
            value = _checked(value, numeral, spellings)
        elif lines[0].text == "日":  # taken for a dotted 0, unless it is a display's 3 or 8
            spellings = _spellings(pixels, region, box, box)
            if _agreed([it for it in spellings if it.height >= SMALLEST_SHAPES_PX]).strip("0"):
                value = math.nan
    if math.isnan(value) or len(lines) == 1 or _is_display(spellings):
        # On some displays the model finds no number at all, or only a part of a digit.
        shown = _whole_display(pixels, region)
        if math.isnan(value) and not any(it.number for it in spellings):
            value, box = shown, region
        elif math.isfinite(shown) and shown != value:
            value = math.nan
    return (value, box) if math.isfinite(value) else (math.nan, None)


def _whole_display(pixels: Pixels, region: Region) -> float:
    """The number of a region that holds one row of bars, and nothing else."""
    spellings = _spellings(pixels, region, region, region)
    shown = _agreed(spellings)
    # A lone 1 may be a dashed line, and a comma may group thousands.
    is_plain = (
        shown not in ("", "1") and "," not in shown and any(it.is_display for it in spellings)
    )
    return float(shown) if is_plain else math.nan


def _spellings(pixels: Pixels, region: Region, box: Region, row_box: Region) -> list[Spelling]:
    rows = rows_of(pixels, row_box._replace(x=row_box.x - region.x, y=row_box.y - region.y), REACH)
    return [spell(row, box.x - region.x, box.x + box.width - region.x) for row in rows]


def _is_display(spellings: Sequence[Spelling]) -> bool:
    """The hairlines of print break up too, where it is small or only its strongest ink counts."""
    return any(
        it.is_display
        and (it.number or (it.height >= SMALLEST_SHAPES_PX and it is not spellings[-1]))
        for it in spellings
    )


def _agreed(spellings: Sequence[Spelling]) -> str:
    """What the bars say, if that does not hang on how faint a mark may be."""
    numbers = [it.number for it in spellings if it.number]
    if len(numbers) < 2 or len(set(numbers)) > 1:
        return ""
    return "" if any(_has_more(it, numbers[0]) for it in spellings) else numbers[0]


def _has_more(spelling: Spelling, number: str) -> bool:
    """Whether it shows a sign or a point that the number lacks."""
    signed = spelling.text.startswith("-") and not number.startswith("-")
    return signed or spelling.points > len(re.findall("[.,]", number))


def _checked(value: float, numeral: Numeral, spellings: Sequence[Spelling]) -> float:
    # A glyph that stands against the number and cannot be read may be one of its digits.
    has_label = any(map(str.isalpha, numeral.before[-3:]))
    has_unit = any(map(str.isalpha, numeral.after[:2]))
    whole = [
        it
        for it in spellings
        if (has_label or not it.crowded_before) and (has_unit or not it.crowded_after)
    ]
    shown = _digits(_agreed(whole))
    is_same = len(shown) > 2 and shown == _digits(numeral.digits + numeral.more_digits)
    if _is_display(spellings) or (is_same and not numeral.power):
        return _displayed(value, numeral, whole)
    if numeral.digits.isdigit() and not numeral.power and _hides_a_point(spellings):
        return math.nan
    doubts = [it for it in spellings if _contradicts(it, numeral, value)]
    if any(len(it.number) > 1 or it.is_display for it in doubts):
        return math.nan
    is_split = numeral.more_digits and any(_goes_on(it, numeral) for it in spellings)
    return math.nan if is_split or 2 * len(doubts) > len(spellings) else value


def _goes_on(spelling: Spelling, numeral: Numeral) -> bool:
    """Whether the model may have put a space into a number that is made of bars."""
    shown = re.sub(r"[^\d?]", "", spelling.text)
    has_bars = OTHER not in shown or bool(shown.strip("?08"))
    is_longer = spelling.crowded_after or len(shown) > len(_digits(numeral.digits))
    return spelling.height >= SMALLEST_SHAPES_PX and has_bars and is_longer


def _hides_a_point(spellings: Sequence[Spelling]) -> bool:
    return sum(it.height >= SMALLEST_SHAPES_PX and it.has_stub for it in spellings) > 1


def _displayed(value: float, numeral: Numeral, spellings: Sequence[Spelling]) -> float:
    numbers = {it.number for it in spellings if it.number}
    if len(numbers) != 1:
        return math.nan
    [number] = numbers
    if any(_has_more(it, number) for it in spellings):
        return math.nan
    read, shown = _digits(numeral.digits), _digits(number)
    if "," in number or ("," in numeral.digits and re.search(r"\.\d{3}$", number)):
        # It may group thousands.
        agrees = read == shown and ("," in number) == ("," in numeral.digits)
        return value if agrees and (value < 0) == number.startswith("-") else math.nan
    if float(number) == value:
        return value
    if not _agreed(spellings) or numeral.word or numeral.power:
        return math.nan
    if read != shown and _are_alike(shown, read):
        return math.nan
    if read != shown and read.startswith(shown) and any(SMALL in it.text for it in spellings):
        return math.nan  # its last digits are smaller
    return float(number)


def _contradicts(spelling: Spelling, numeral: Numeral, value: float) -> bool:
    """For print, and for displays whose bars have run together."""
    lead = numeral.before[-3:]
    is_colon = ":" in lead and spelling.text.startswith("-.")
    if spelling.text.startswith("-") and "-" not in lead and not is_colon and value > 0:
        return True
    if spelling.points > len(re.findall("[.,]", numeral.digits + numeral.after[:6])):
        return True
    if spelling.height < SMALLEST_SHAPES_PX or numeral.power:
        return False
    if numeral.word and not spelling.number:
        return False
    shown, read = re.sub(r"[^\d?]", "", spelling.text), _digits(numeral.digits)
    if len(shown) == len(read):
        return not _are_alike(shown, read)
    if numeral.after[:1] in tuple("%/)]"):  # it may have run into a digit, or pass for one
        return False
    if len(shown) > len(read):
        return spelling.is_even and OTHER not in shown[: len(read) + 1]
    return OTHER not in shown and bool(shown)


def _are_alike(shown: str, read: str) -> bool:
    """A printed 0 with a dot or a slash has the bars of an 8."""
    return len(shown) == len(read) and all(
        ours in (theirs, OTHER) or (ours, theirs) == ("8", "0")
        for ours, theirs in zip(shown, read, strict=True)
    )


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
