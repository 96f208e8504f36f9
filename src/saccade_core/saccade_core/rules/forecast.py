"""Finds when a trigger will change if no reading comes, so that nothing has to poll it.

Interval arithmetic shows that it stays as it is over a stretch of time. Where that fails, halving
the stretch closes in on the change.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product, starmap
from math import floor, inf, isnan, nan

from saccade_core.rules.expressions import (
    NEGATION,
    RELATIONS,
    TIMED,
    Expression,
    Literal,
    Operation,
    resolved,
    timed_parts,
)
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.histories import ANYTHING, ROUNDING_S, Corners, GaugeHistory, Mean
from saccade_core.rules.operators import FOLDED, OPERATORS

_STEPS_PER_S = 1000  # a change falls on a whole step, so that it is the same however it was found
_FURTHEST_S = 3600.0
_MOST_TRIES = 80
_GAPS_AHEAD = 3  # the next reading should come well within that, and then no tick is needed
_LEAST_AHEAD_S = (0.25, 0.01)

_Bounds = Callable[[float, float], Corners]  # from one time to another


class Forecast:
    def __init__(self, trigger: Expression, values: GaugeValues) -> None:
        self._value, self._bounds = values.compiled(trigger), _bounds(trigger, values, _between)
        self._histories = [values.history_of(it) for it in timed_parts(trigger)]
        self._t = -inf
        # A mean stays between the values in its window. That mostly decides, and seldom changes.
        self._means = [it for it in self._histories if isinstance(it, Mean)]
        self._untimed = [values.compiled(it) for it in _untimed_parts(trigger)]
        self._ever = _bounds(trigger, values, _ever)
        self._given: list[object] = []  # from which the next was worked out
        self._stays = False

    def next_check(self, t: float) -> float:
        """The trigger will not have changed before then."""
        if all(it.rests(t) for it in self._histories):
            return inf
        ahead_s, self._t = min(_GAPS_AHEAD * (t - self._t), _FURTHEST_S), t
        if len(self._means) == len(self._histories) and self._stays_for_good(t):
            return inf
        for least_s in _LEAST_AHEAD_S:
            if len(self._bounds(t, end_t := t + max(ahead_s, least_s))) == 1:
                return end_t
        return self._search(t, end_t)

    def _stays_for_good(self, t: float) -> bool:
        given: list[object] = [it.limits(t) for it in self._means]
        if self._untimed:
            given += [it(t) for it in self._untimed]
        if given != self._given:
            self._given, self._stays = given, len(self._ever(t, t)) == 1
        return self._stays

    def _search(self, t: float, far_enough_t: float) -> float:
        now = self._value(t)
        reached, stride = floor((t + ROUNDING_S) * _STEPS_PER_S), 64
        for _ in range(_MOST_TRIES):
            end_t = (reached + stride) / _STEPS_PER_S
            if len(self._bounds(max(t, reached / _STEPS_PER_S), end_t)) == 1:
                reached, stride = reached + stride, 2 * stride
            elif stride > 1:
                stride //= 2
            elif len(_tidied((now, self._value(end_t)))) == 1:
                reached += 1
            else:
                return end_t
            if reached / _STEPS_PER_S >= far_enough_t:
                break
        return max(reached / _STEPS_PER_S, t + 1 / _STEPS_PER_S)


def _between(history: GaugeHistory) -> _Bounds:
    return history.between


def _ever(history: GaugeHistory) -> _Bounds:
    return lambda first_t, _: history.limits(first_t) if isinstance(history, Mean) else ANYTHING


def _untimed_parts(expression: Expression) -> Iterator[Expression]:
    """The largest that only a reading can change."""
    part = resolved(expression)
    if not isinstance(part, Operation) or not timed_parts(part):
        yield from [] if isinstance(part, Literal) else [part]
    elif part.name not in TIMED:
        yield from (it for operand in part.operands for it in _untimed_parts(operand))


def _bounds(
    expression: Expression, values: GaugeValues, of: Callable[[GaugeHistory], _Bounds]
) -> _Bounds:
    part, value = resolved(expression), values.compiled(expression)
    if not isinstance(part, Operation) or not timed_parts(part):
        return lambda first_t, last_t: (value(first_t),)
    if part.name in TIMED:
        between = of(values.history_of(part))
        return lambda first_t, last_t: _tidied(between(first_t, last_t))
    if part.name in (*RELATIONS, "-") and _drift(Operation("-", part.operands)) == 0:
        # Two ages grow together, which the bounds of each cannot show.
        return lambda first_t, last_t: _tidied((value(first_t), value(last_t)))
    operands = [_bounds(it, values, of) for it in part.operands]
    if part.name in FOLDED:
        return reduce(partial(_combined, part.name), operands)
    return _combined(part.name, *operands)


def _combined(name: str, *operands: _Bounds) -> _Bounds:
    """Each operator is monotonic on either side of 0, but for `==` and `!=`."""
    apply, equates = OPERATORS[name], name in ("==", "!=")

    def bounds(first_t: float, last_t: float) -> Corners:
        corners = [it(first_t, last_t) for it in operands]
        results = list(starmap(apply, product(*corners)))
        if equates and corners[0][0] <= corners[1][-1] and corners[1][0] <= corners[0][-1]:
            results.append(apply(0.0, 0.0))
        return _tidied(results)

    return bounds


def _tidied(values: Corners) -> Corners:
    """In rising order, with 0 if that lies between them. One alone says that nothing changes."""
    if any(map(isnan, values)):
        return (nan,) if all(map(isnan, values)) else ANYTHING
    low, high = min(values), max(values)
    return (low,) if low == high else (low, 0.0, high) if low < 0 < high else (low, high)


def _drift(expression: Expression) -> float:
    """By how much it grows each second; NaN unless that is fixed."""
    match resolved(expression):
        case Operation("age"):
            return 1.0
        case Operation(name, operands) if name in ("+", "-", NEGATION):
            return OPERATORS[name](*map(_drift, operands))
        case Operation("*" | "/" as name, (scaled, Literal(factor))) | Operation(
            "*" as name, (Literal(factor), scaled)
        ):
            return OPERATORS[name](_drift(scaled), factor)
        case Operation("min" | "max", operands):
            first, *others = map(_drift, operands)
            return first if all(it == first for it in others) else nan
        case other:
            return nan if timed_parts(other) else 0.0
