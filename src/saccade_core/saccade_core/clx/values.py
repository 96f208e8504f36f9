"""Numbers, durations and text, and the slots that stand for them until they are known."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from saccade_core.clx.errors import ClxError, shown

MAX_DURATION_S = 86_400
UNITS_PER_S = {"ms": 1000, "s": 1, "f": 60}

NAME = r"[^\W\d][\w.-]*"
DIGITS = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
# These would break the one-line form, act as keys when typed, or not encode as UTF-8.
CONTROL_CHARACTERS = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"

_DURATION = re.compile(rf"([+-]?{DIGITS}|\{{{NAME}\}})\s*([A-Za-z]*)")


@dataclass(frozen=True, slots=True)
class Bounds:
    """What a number may be at one place in a statement."""

    what: str
    low: float
    high: float
    whole: bool = False
    clamps: bool = True  # whether the nearest end can stand in for a filled value beyond it

    def checked(self, value: float) -> float:
        if self.low <= value <= self.high and not (self.whole and value % 1):
            return int(value) if self.whole else value + 0.0  # the sum turns -0.0 into 0.0
        kind = "a whole number " if self.whole else ""
        span = f"from {spell(self.low)} to {spell(self.high)}"
        raise ClxError(f"{self.what} must be {kind}{span}, not {value:.10g}")

    def nearest(self, value: float) -> float:
        """A measured value, made to fit."""
        if not math.isfinite(value):
            raise ClxError(f"{self.what} must be a finite number, not {value}")
        if self.clamps:
            value = min(max(value, self.low), self.high)
        return self.checked(round(value, 0 if self.whole else 6))


ANY_NUMBER = Bounds("a number", -1e12, 1e12, clamps=False)


@dataclass(frozen=True, slots=True)
class Variable:
    """`$name`, read when its statement runs."""

    name: str
    bounds: Bounds = ANY_NUMBER
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Placeholder:
    """`{name}`, filled in when its rule fires."""

    name: str
    bounds: Bounds = ANY_NUMBER
    negated: bool = False


Number = float | Variable | Placeholder


@dataclass(frozen=True, slots=True)
class Duration:
    amount: float | Placeholder
    unit: str  # a key of UNITS_PER_S

    @property
    def seconds(self) -> float:
        return known(self.amount) / UNITS_PER_S[self.unit]


Span = Duration | Variable


@dataclass(frozen=True, slots=True)
class TextTemplate:
    """A string with placeholders in it."""

    parts: tuple[str | Placeholder, ...]


Text = str | TextTemplate


def known(number: Number) -> float:
    """The number itself, where no slot may be left."""
    if isinstance(number, Variable | Placeholder):
        raise ClxError(f"{shown(number.name)} has no value yet")
    return number


def spell(number: float) -> str:
    """The shortest digits that read back as the same number. CLX has no exponents."""
    if not number % 1:
        return str(int(number))
    digits = repr(number)
    return digits if digits[-1].isdigit() and "e" not in digits else format(Decimal(digits), "f")


def split_duration(text: str) -> tuple[str, str, Bounds]:
    """The amount as written, its unit, and what the amount may be in that unit."""
    match = _DURATION.fullmatch(text)
    if match is None:
        raise ClxError(f'{shown(text)} is not a duration: write one like "100ms", "2s" or "3f"')
    amount, unit = match[1], match[2].lower()
    if not unit:
        fix = f"write {shown(amount + 'ms')} or {shown(amount + 's')}"
        raise ClxError(f"{shown(text)} needs a unit: {fix}")
    if unit not in UNITS_PER_S:
        raise ClxError(f"unknown unit in {shown(text)}: use ms, s or f (frames)")
    return amount, unit, Bounds(f"a duration in {unit}", 0, MAX_DURATION_S * UNITS_PER_S[unit])


def parse_duration_s(text: str) -> float:
    """The seconds in "100ms", "2s" or "3f" (frames, at 60 a second)."""
    amount, unit, bounds = split_duration(text.strip())
    if amount.startswith("{"):
        raise ClxError(f"{shown(text)} cannot hold a placeholder: write a number")
    return Duration(bounds.checked(float(amount)), unit).seconds
