"""What `nearest(...)` looks at: a sector of a scan, a box in a cloud, or everything."""

import math
import re
from typing import NamedTuple

from saccade_core.errors import BadInput, quoted

AXES = "xyz"
FULL_TURN = 2 * math.pi + 0.01  # which allows for 6.29

_NUMBER = r"[+-]?(?:\d{1,9}(?:\.\d{0,17})?|\.\d{1,17})"
_ANGLE = rf"({_NUMBER})(deg|°|rad|)"
_SECTOR = re.compile(rf"{_ANGLE},{_ANGLE}", re.ASCII)
_SPAN = re.compile(rf"([{AXES}])=\[({_NUMBER})m?,({_NUMBER})m?\]", re.ASCII)
_BOX = re.compile(rf"{_SPAN.pattern}(?:,{_SPAN.pattern})*", re.ASCII)


class Sector(NamedTuple):
    """Anticlockwise from `start`, in radians."""

    start: float
    width: float


class Box(NamedTuple):
    """The least and the greatest value on each axis that has any, in metres."""

    spans: tuple[tuple[str, float, float], ...]


Scope = Sector | Box | None


def scope_of(text: str) -> Scope:
    """`text` is in lower case, without spaces. `BadInput` continues a sentence about the field."""
    if not text:
        return None
    if sector := _SECTOR.fullmatch(text):
        return _sector(sector)
    if _BOX.fullmatch(text):
        return _box(_SPAN.findall(text))
    raise BadInput(
        'should be "nearest()", a sector of a scan such as "nearest(-30deg, 30deg)", or a box in a '
        'point cloud such as "nearest(x=[0,2], y=[-0.3,0.3])"'
    )


def _sector(written: re.Match[str]) -> Sector:
    start, end = _radians(written[1], written[2]), _radians(written[3], written[4])
    if end - start > FULL_TURN:
        raise BadInput('is more than a full turn: write "nearest()" for the whole scan')
    if start <= end:
        return Sector(start, end - start)
    width = (end - start) % math.tau
    # Ends that were swapped would watch everything but what was meant.
    if width > math.pi + 1e-9:
        first, second = written[0].split(",")
        raise BadInput(
            f"goes the long way round, as a sector runs anticlockwise: write nearest({second}, "
            f"{first}), or nearest({math.degrees(start):g}deg, {math.degrees(start + width):g}deg) "
            "if you mean the long way"
        )
    return Sector(start, width)


def _radians(number: str, unit: str) -> float:
    if unit in ("deg", "°"):
        return math.radians(float(number))
    if not unit and abs(float(number)) > FULL_TURN:
        raise BadInput(f"has {number} radians: write {quoted(number + 'deg')} for degrees")
    return float(number)


def _box(written: list[tuple[str, str, str]]) -> Box:
    spans = {axis: (axis, float(low), float(high)) for axis, low, high in written}
    if len(spans) < len(written):
        raise BadInput("names an axis twice")
    for axis, low, high in spans.values():
        if low > high:
            raise BadInput(f"has an empty box: write {axis}=[{high:g},{low:g}], the lower first")
    return Box(tuple(spans.values()))
