"""What the operators and plain functions compute. True is 1, false is 0, and unknown is NaN."""

import operator
from collections.abc import Callable, Mapping
from math import hypot, isnan, nan

from saccade_core.rules.expressions import NEGATION

# Those that take any number of operands are applied to two at a time.
FOLDED = frozenset({"and", "or", "min", "max", "hypot"})


def _both(a: float, b: float) -> float:
    return 0.0 if a == 0 or b == 0 else nan if isnan(a) or isnan(b) else 1.0


def _either(a: float, b: float) -> float:
    return 1.0 if abs(a) > 0 or abs(b) > 0 else nan if isnan(a) or isnan(b) else 0.0


def _least(a: float, b: float) -> float:
    return a if a <= b else b if b < a else nan


def _greatest(a: float, b: float) -> float:
    return a if a >= b else b if b > a else nan


OPERATORS: Mapping[str, Callable[..., float]] = {
    "or": _either,
    "and": _both,
    "not": lambda a: nan if isnan(a) else float(a == 0),
    "<": lambda a, b: 1.0 if a < b else 0.0 if a >= b else nan,
    "<=": lambda a, b: 1.0 if a <= b else 0.0 if a > b else nan,
    ">": lambda a, b: 1.0 if a > b else 0.0 if a <= b else nan,
    ">=": lambda a, b: 1.0 if a >= b else 0.0 if a < b else nan,
    "==": lambda a, b: nan if isnan(a) or isnan(b) else float(a == b),
    "!=": lambda a, b: nan if isnan(a) or isnan(b) else float(a != b),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else nan,
    NEGATION: operator.neg,
    "abs": abs,
    "min": _least,
    "max": _greatest,
    "clamp": lambda value, low, high: _greatest(low, _least(value, high)),
    "hypot": lambda a, b: nan if isnan(a) or isnan(b) else hypot(a, b),
}
