"""The values that a gauge or an expression can take, and the thresholds that lie outside them."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from typing import NamedTuple

from saccade_core import clx
from saccade_core.clx.statements import ScanStatement
from saccade_core.errors import quoted
from saccade_core.mqtt_probes import is_mqtt
from saccade_core.observations import Kind, Probe
from saccade_core.rules.definitions import COMPARISONS, SHARE_KINDS, Condition, Place, Rule
from saccade_core.rules.expressions import (
    LOGIC,
    NEGATION,
    RELATIONS,
    Expression,
    Literal,
    Operation,
    Reference,
    meaning,
    parts,
    resolved,
    text_of,
)
from saccade_core.rules.operators import OPERATORS
from saccade_core.topic_probes import NEAREST, NORM, FieldTest, parse_field


class Range(NamedTuple):
    """Both ends are in it."""

    low: float
    high: float


ANY, SHARE, POSITIVE = Range(-math.inf, math.inf), Range(0, 1), Range(0, math.inf)
_MIRRORED = str.maketrans("<>", "><")


def range_of(expression: Expression) -> Range:
    """It may be wider than the true one, and is never narrower."""
    match resolved(expression):
        case Literal(value):
            return Range(value, value)
        case Reference(gauge):
            return _of_probe(gauge.probe)
        case part:
            return _of_operation(part.name, [range_of(it) for it in part.operands])


def threshold_faults(rule: Rule) -> list[tuple[Place, str]]:
    """Comparisons that no reading can change, and pairs that none can meet together."""
    faults: list[tuple[Place, str]] = []
    for conditions in filter(None, (rule.trigger, rule.expect.conditions if rule.expect else ())):
        whole = range_of(Operation("and", tuple(it.expression for it in conditions)))
        for condition in conditions:
            causes = _settled(condition, at_edge_too=whole.low == whole.high)
            faults += ((condition.place, cause) for cause in causes)
        faults = faults or list(_contradictions(conditions))
    return [*faults, *((rule.action.place, it) for it in _of_scans(rule.action.script))]


def check_thresholds(rule: Rule) -> None:
    """For a rule that is being written. A file that has such a one still loads, with a warning."""
    for place, cause in threshold_faults(rule):
        raise place.error(cause)


def _of_scans(script: clx.Script) -> Iterator[str]:
    for scan in (it for it in clx.walk(script) if isinstance(it, ScanStatement)):
        match *scan.region[2:], scan.pixels:
            case (int() | float() as x, int() | float() as y, int() | float() as n) if n >= x * y:
                yield f"dark>{n:g} can never be met, as the scan's region has {x * y:g} pixels"


def _of_probe(probe: Probe) -> Range:
    if probe.kind is Kind.TOPIC:
        field = FieldTest.parse(probe.text)
        if is_mqtt(probe.source):
            return SHARE if field.test else ANY
        is_size = parse_field(field.field).function in (NEAREST, NORM, "len", "tilt")
        return SHARE if field.test else POSITIVE if is_size else ANY
    if probe.kind in (Kind.COUNT, Kind.DARK_COUNT):
        return POSITIVE
    return ANY if probe.kind in (Kind.NUMBER, Kind.NAMED, Kind.EXPRESSION) else SHARE


def _of_operation(name: str, operands: list[Range]) -> Range:
    first = operands[0]
    if name in RELATIONS:
        verdict = _verdict(name, *operands)
        return SHARE if verdict is None else Range(verdict, verdict)
    if name in LOGIC:
        truths = [Range(not it.low <= 0 <= it.high, any(it)) for it in operands]
        if name == "not":
            return Range(1 - truths[0].high, 1 - truths[0].low)
        return _of_operation("min" if name == "and" else "max", truths)
    if name in ("min", "max", "clamp"):
        if name == "clamp":
            return Range(*map(OPERATORS[name], *operands))
        return reduce(lambda a, b: Range(*map(OPERATORS[name], a, b)), operands)
    if name == "abs":
        return Range(max(0, first.low, -first.high), max(map(abs, first)))
    if name == NEGATION:
        return Range(-first.high, -first.low)
    if name in ("+", "-", "*") or (name == "/" and not operands[1].low <= 0 <= operands[1].high):
        ends = [OPERATORS[name](a, b) for a in first for b in operands[1]]
        # Infinity less itself, or times 0, adds nothing that the other corners do not.
        ends = [it for it in ends if not math.isnan(it)]
        return Range(min(ends), max(ends)) if len(ends) > 1 else ANY
    others = {"known": SHARE} | dict.fromkeys(("age", "hz", "hypot"), POSITIVE)
    return first if name in ("mean", "lowest", "highest") else others.get(name, ANY)


def _verdict(relation: str, left: Range, right: Range) -> bool | None:
    """None if it depends on the readings."""
    if relation in ("==", "!="):
        return relation == "!=" if left.high < right.low or right.high < left.low else None
    verdicts = {COMPARISONS[relation](a, b) for a in left for b in right}
    return verdicts.pop() if len(verdicts) == 1 else None


def with_number(part: Expression) -> tuple[Expression, str, Literal] | None:
    """Of a comparison with a number: what is compared, how, and with which."""
    match part:
        case Operation(name, (subject, Literal() as limit)) if name in RELATIONS:
            return subject, name, limit
        case Operation(name, (Literal() as limit, subject)) if name in RELATIONS:
            return subject, name.translate(_MIRRORED), limit
    return None


def _settled(condition: Condition, *, at_edge_too: bool) -> Iterator[str]:
    """`>= 0` of a share does no harm as one end of a range, and so counts only `at_edge_too`."""
    for subject, relation, limit in filter(None, map(with_number, parts(condition.expression))):
        as_percentage = condition.as_percentage or limit.text.endswith("%")
        kind, text = _measure_of(subject)
        is_charge = as_percentage and (kind, text) == (Kind.TOPIC, "percentage")
        values = SHARE if is_charge else range_of(subject)
        verdict = _verdict(relation, values, Range(limit.value, limit.value))
        if verdict is None or (verdict and limit.value in values and not at_edge_too):
            continue
        number = f"{100 * limit.value:g}%" if as_percentage else limit.text or f"{limit.value:g}"
        name = text_of(subject)
        cause = f"{name} {relation} {number} {'is always' if verdict else 'can never be'} met"
        if kind in SHARE_KINDS or is_charge:
            cause += f", as {quoted(name)} is a share from 0 to 1 (0% to 100%)"
            is_meant = 1 < limit.value <= 100 and not as_percentage
            yield cause + f': did you mean "{relation}{limit.value:g}%"?' * is_meant
        else:
            ends = zip(("below", "above"), values, strict=True)
            never = " or ".join(f"{side} {end + 0.0:g}" for side, end in ends if math.isfinite(end))
            yield f"{cause}, as it is never {never}"


def _measure_of(subject: Expression) -> tuple[Kind | None, str]:
    it = resolved(subject)
    return (it.gauge.probe.kind, it.gauge.probe.text) if isinstance(it, Reference) else (None, "")


def _contradictions(conditions: tuple[Condition, ...]) -> Iterator[tuple[Place, str]]:
    required = [
        (it.place, *found)
        for it in conditions
        for part in _conjuncts(it.expression)
        if (found := with_number(part))
    ]
    for (_, one, first, a), (place, other, second, b) in combinations(required, 2):
        low, high = sorted((a.value, b.value))
        tried = (-math.inf, low, (low + high) / 2, high, math.inf)
        meets = (
            COMPARISONS[first](it, a.value) and COMPARISONS[second](it, b.value) for it in tried
        )
        if meaning(one) == meaning(other) and not any(meets):
            both = f"{first} {text_of(a)} and {second} {text_of(b)}"
            yield place, f"{text_of(one)} can never be {both} at once"


def _conjuncts(expression: Expression) -> Iterator[Expression]:
    if isinstance(part := resolved(expression), Operation) and part.name == "and":
        for operand in part.operands:
            yield from _conjuncts(operand)
    else:
        yield part
