"""What capture must know of the rules, to thin out a fast topic and yet change no firing."""

import math
import re
from collections.abc import Iterable, Iterator

from saccade_core.observations import MESSAGE_KINDS, TALLY, ProbeKey, Reading
from saccade_core.rules.definitions import Gauge, Rule, Table, probes_of
from saccade_core.rules.expressions import (
    LOGIC,
    NEGATION,
    RELATIONS,
    Expression,
    Literal,
    Operation,
    Reference,
    keys_read,
    resolved,
    window_s,
)

EVERY_CHANGE = -math.inf  # as a threshold
_HZ_ERROR = 0.01  # the share of its window for which a count of messages may wait
_ITEM_NAME = re.compile(r'\["[^"]+"\]')


def thresholds(table: Table) -> tuple[Reading, ...]:
    """Each value that an enabled rule compares a topic's gauge with.

    For `HEARD` or `TALLY` it is how many seconds that reading may wait.
    """
    found: list[Reading] = []
    for rule in table.enabled_rules:
        found += (it for condition in rule.conditions for it in _needs(condition.expression, ()))
        found += thresholds_of(rule.action.gauges)
        found += (Reading(key, 0.0) for key in repeat_keys(rule) if key.kind in MESSAGE_KINDS)
    return tuple(dict.fromkeys(found))


def thresholds_of(gauges: Iterable[Gauge]) -> tuple[Reading, ...]:
    """For gauges that are only read, and compared with nothing."""
    return tuple(dict.fromkeys(it for gauge in gauges for it in _needs(Reference(gauge), ())))


def repeat_keys(rule: Rule) -> list[ProbeKey]:
    """The readings at each change of which it fires. Gauges of the same messages share one."""
    keys: dict[object, ProbeKey] = {}
    for probe in probes_of(rule.inputs) if rule.repeats_each_reading else ():
        if probe.kind in MESSAGE_KINDS:
            messages = probe.source or probe.text, *_ITEM_NAME.findall(probe.text)
            keys.setdefault((probe.kind, messages), probe.key.of_device(TALLY))
        else:
            keys[probe.key] = probe.key
    return list(keys.values())


def _needs(expression: Expression, marks: tuple[float, ...]) -> Iterator[Reading]:
    """So that it is never on the wrong side of one of the marks."""
    match resolved(expression):
        case Reference(gauge) if gauge.probe.kind in MESSAGE_KINDS:
            yield from (Reading(gauge.probe.key, mark) for mark in marks)
        case Operation("hz") as part:
            yield Reading(keys_read(part)[0], _HZ_ERROR * window_s(part))
        case Operation("age") as part:
            yield Reading(keys_read(part)[0], max(min(marks, default=math.inf) / 2, 0.0))
        case Operation(name, (left, right)) if name in RELATIONS:
            for side, other in ((left, resolved(right)), (right, resolved(left))):
                mark = other.value if isinstance(other, Literal) else EVERY_CHANGE
                yield from _needs(side, (mark,))
        case Operation(name, operands):
            for operand in operands:
                yield from _needs(operand, _marks_within(name, marks))


def _marks_within(name: str, marks: tuple[float, ...]) -> tuple[float, ...]:
    if name in LOGIC:
        return (0.0,)
    if name == "known":
        return ()  # capture passes each unknown value on at once
    if name in ("min", "max", "lowest", "highest"):
        return marks
    if name in ("abs", NEGATION):
        mirrored = tuple(mark if mark == EVERY_CHANGE else -mark for mark in marks)
        return mirrored + marks * (name == "abs")
    if name == "mean":
        return (EVERY_CHANGE, *marks)  # a battery's gauge takes its scale from them
    return (EVERY_CHANGE,) if marks or name == "rate" else ()
