"""Parses one value of a rule file, or says what it should have been."""

import math
import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal

from saccade_core import clx
from saccade_core.errors import BadInput, suggestion
from saccade_core.objects import Polygon, polygon_fault
from saccade_core.observations import Region
from saccade_core.rules.parsing.document import TomlValue
from saccade_core.topic_probes import is_topic

_LARGEST_PICTURE = 65_535
_NUMBER = r"(?P<number>[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?)(?P<percent>%?)"
_SIGN = r"(?P<sign><=|>=|==|!=|<|>|=)"
_TYPOGRAPHY = str.maketrans({"\u2264": "<=", "\u2265": ">=", "\u2260": "!=", "\u2212": "-"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DURATION_DIGITS = 6  # microseconds: "1f" then prints as a duration that reads back the same


def one_line(words: str) -> str:
    """With its spacing and its accents in a standard form."""
    return unicodedata.normalize("NFC", " ".join(words.split()))


def text(entry: TomlValue) -> str:
    return one_line(exact_text(entry))


def exact_text(entry: TomlValue) -> str:
    if not isinstance(entry.value, str):
        raise entry.error("should be text in quotes")
    if not (words := entry.value.strip()):
        raise entry.error("is empty")
    if _CONTROL.search(words):  # TOML reads "images\test.png" as having a tab
        raise entry.error("has a tab, a line break or the like: write \\\\ for a backslash")
    return words


def label(entry: TomlValue) -> str:
    """Text, where a bare whole number is an obvious way to write it."""
    return str(entry.value) if type(entry.value) is int else text(entry)


def choice(entry: TomlValue, choices: Collection[str]) -> str:
    word = text(entry).lower()
    if word not in choices:
        advice = suggestion(word, choices) or f"choose from {', '.join(choices)}"
        raise entry.error(f"is unknown: {advice}")
    return word


def flag(entry: TomlValue) -> bool:
    word = str(entry.value).strip().lower()
    if word not in ("true", "false"):
        raise entry.error("should be true or false")
    return word == "true"


def share(entry: TomlValue) -> float:
    match = re.fullmatch(_NUMBER, _compact(entry))
    if not match or not 0 <= _amount(match) <= 1:
        raise entry.error('should be a number from 0 to 1, or a percentage such as "80%"')
    return _amount(match)


def confidence(entry: TomlValue) -> float:
    if not (least := share(entry)):
        raise entry.error("would match anything: give more than 0, or leave it out")
    return least


def whole(entry: TomlValue, least: int, most: int) -> int:
    number = _whole(entry)
    if number is None or not least <= number <= most:
        raise entry.error(f"should be a whole number from {least} to {most}")
    return number


def comparison(entry: TomlValue) -> tuple[str, float]:
    written = _compact(entry)
    match = re.fullmatch(_SIGN + _NUMBER, written)
    if match and math.isfinite(_amount(match)):
        return "==" if match["sign"] == "=" else match["sign"], _amount(match)
    if match or re.fullmatch(_SIGN + r"?[+-]?(nan|inf|infinity)%?", written):
        raise entry.error('needs a finite number, as in "<0.3"')
    if re.fullmatch(_NUMBER, written):
        raise entry.error(f'needs a comparison: write "<{written}", ">{written}" or "=={written}"')
    if re.search(r"\d,\d", written):
        raise entry.error('has a comma: write a decimal point and no separators, as in "<1500.5"')
    raise entry.error('should be a comparison such as "<0.3", with one of < <= > >= == !=')


def duration_s(entry: TomlValue, least_s: float = 0.0) -> float:
    written = _compact(entry)
    if re.fullmatch(r"[\d.]+", written):
        raise entry.error(f'needs a unit: write "{written}ms" or "{written}s"')
    try:
        seconds = round(clx.parse_duration_s(written), _DURATION_DIGITS)
    except BadInput as error:
        raise entry.error(f"is not a usable duration: {cause_of(error)}") from None
    if seconds < least_s:
        raise entry.error(f'should be at least "{least_s * 1000:g}ms"')
    return seconds


def region(entry: TomlValue) -> Region:
    numbers = [_whole(item) for item in entry.items()]
    if len(numbers) != len(Region._fields) or None in numbers:
        raise entry.error("should be four whole numbers of pixels: [x, y, width, height]")
    found = Region._make(numbers)
    if min(found.width, found.height) < 1:
        raise entry.error("has no area: width and height, the last two, must be at least 1")
    if not found.fits(_LARGEST_PICTURE, _LARGEST_PICTURE):
        raise entry.error("is off any picture: x and y count from 0 at the source's top left")
    return found


def polygon(entry: TomlValue) -> Polygon:
    corners = []
    for corner in entry.items():
        match [_whole(item) for item in corner.items()]:
            case [int(x), int(y)] if max(x, y) <= _LARGEST_PICTURE:
                corners.append((x, y))
            case _:
                raise entry.error("should be corners in whole pixels: [[x, y], [x, y], [x, y]]")
    if fault := polygon_fault(corners):
        raise entry.error(fault)
    return tuple(corners)


def color(entry: TomlValue) -> str:
    if isinstance(entry.value, list) and len(entry.value) == 3:
        return "#" + bytes(whole(item, 0, 255) for item in entry.items()).hex()
    match = re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", _compact(entry))
    if not match or not isinstance(entry.value, str):
        raise entry.error('should be "#rrggbb", such as "#d02020", or [red, green, blue]')
    return "#" + (match[1] or "".join(digit * 2 for digit in match[2]))


def source(entry: TomlValue) -> str:
    """A sensor's name in any case. Topics, and what follows a spec's colon, keep theirs."""
    name, colon, argument = text(entry).partition(":")
    return (name if name.startswith(("/", "~/")) else name.lower()) + colon + argument


def topic(entry: TomlValue) -> str:
    if not is_topic(name := text(entry)):
        raise entry.error('should be the name of a ROS topic, such as "/battery"')
    return name


def cause_of(error: BadInput) -> str:
    return error.cause if isinstance(error, clx.ClxError) else str(error)


def _compact(entry: TomlValue) -> str:
    """In lower case, and without spaces other than those between digits, which stay an error."""
    spaced = " ".join(str(entry.value).translate(_TYPOGRAPHY).lower().split())
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


def _amount(match: re.Match[str]) -> float:
    # In decimal, so that "7%" is exactly what "0.07" is. Adding 0 turns -0 into 0.
    return float(Decimal(match["number"]).scaleb(-2 if match["percent"] else 0)) + 0.0


def _whole(entry: TomlValue) -> int | None:
    if type(entry.value) is int:
        return entry.value
    match = re.fullmatch(r"([+-]?\d{1,18})(?:\.0)?", _compact(entry))
    return int(match[1]) if match else None
