"""Why a command was given, and why each other rule gave none."""

import math
from collections.abc import Iterator

from saccade.replay.why.evidence import Evidence, Parts, TrueSpan, Values
from saccade_core.commands import Command, Origin
from saccade_core.observations import Kind, Probe
from saccade_core.rules import Rule, State
from saccade_core.rules.definitions import COMPARISONS, Condition
from saccade_core.rules.expressions import LOGIC, RELATIONS, Operation, Reference, text_of
from saccade_core.rules.histories import ROUNDING_S
from saccade_core.rules.parsing.rule import SCAN_PREFIX
from saccade_core.topic_probes import Mention

_GAUGES = frozenset(
    {Kind.COLOR, Kind.DARK, Kind.CHANGE, Kind.NUMBER, Kind.COUNT, Kind.TAUGHT}
    | {Kind.TOPIC, Kind.NAMED}
)


def causes(command: Command, evidence: Evidence) -> Iterator[str]:
    if stretch := _stretch(command.rule, command.t, evidence):
        yield from _firing(command, stretch)
    elif scan := evidence.scans.get(command.rule.removeprefix(SCAN_PREFIX)):
        yield f"a script of origin {command.origin} had started: {scan}"
    elif command.origin is Origin.FOCUS:
        replies = [it for it in evidence.of("model_replies", "focus") if it.t <= command.t]
        reason = f": {replies[-1].answer.step.reason}" if replies else ""
        yield f'Focus wrote it, for the goal "{evidence.attention.goal}"{reason}'
    elif command.origin is Origin.CLI:
        yield "it was given with `saccade do`"
    else:
        yield f"rule {command.rule} gave it, on readings from before this part of the bag"
    yield _outcome(command, evidence)


def silence(rule: Rule, evidence: Evidence) -> str:
    t = evidence.t
    if not rule.enabled or rule.state is State.SUSPENDED:
        return "it is suspended" if rule.enabled else "it is disabled"
    fired: Command | None = evidence.latest.get(("commands", rule.name))
    stretch = _stretch(rule.name, t, evidence)
    if stretch and stretch.end_t > t:
        since = f"its trigger has been true since {stretch.start_t:.2f} s"
        if fired and fired.t >= stretch.start_t:
            again = _repeats(rule) or "fires once an edge"
            return f"{since}; it fired at {fired.t:.2f} s, and {again}"
        return f"{since}, but {_held_back(stretch, fired, t)}"
    measured = (it for it in rule.trigger if not it.gauge.expression)
    false = (_reading(it, evidence.values) for it in measured if not _holds(it, evidence.values))
    text = "; ".join((*false, *_computed(rule, evidence.parts.get(rule.name, {}))))
    if stretch and not (fired and fired.t >= stretch.start_t):
        span = f"from {stretch.start_t:.2f} s to {stretch.end_t:.2f} s"
        return f"{text}. It was true {span}, but {_held_back(stretch, fired, stretch.end_t)}"
    return f"{text}. It last fired at {fired.t:.2f} s" if fired else text


def _stretch(name: str, t: float, evidence: Evidence) -> TrueSpan | None:
    """The latest that had begun by then."""
    begun = [it for it in evidence.stretches.get(name, ()) if it.start_t <= t]
    return begun[-1] if begun else None


def _firing(command: Command, stretch: TrueSpan) -> Iterator[str]:
    rule = stretch.rule
    place = f"{rule.action.place}, table version {stretch.version}"
    yield f"{rule.origin} rule {rule.name} fired ({place})" + f": {rule.note}" * bool(rule.note)
    if stretch.before is stretch.values:
        yield f"its trigger was true already when it was loaded, at {stretch.start_t:.2f} s"
    else:
        yield f"its trigger became true at {stretch.start_t:.2f} s"
    for condition in (it for it in rule.trigger if not it.gauge.expression):
        key = condition.gauge.probe.key
        before = stretch.before.get(key, math.nan)
        moved = condition.gauge.probe.kind in _GAUGES and before != stretch.values[key]
        was = f"; before, {before:.4g}" if moved and not math.isnan(before) else ""
        yield _reading(condition, stretch.values) + was
    if stretch.parts:
        t = command.t if command.t in stretch.parts else min(stretch.parts)
        lines = _computed(rule, stretch.parts[t])
        yield from (f"at {t:.2f} s, {it}" if t != stretch.start_t else it for it in lines)
    if rule.hold_s:
        yield f"it stayed true for the hold of {rule.hold_s:g} s"
    first_t = stretch.start_t + rule.hold_s
    if _repeats(rule) and command.t >= first_t + max(rule.repeat_s - ROUNDING_S, 2 * ROUNDING_S):
        yield f"it was still true, and the rule {_repeats(rule)}"


def _repeats(rule: Rule) -> str:
    if rule.repeats_each_reading:
        return "repeats at each new reading"
    return f"repeats every {rule.repeat_s:g} s" if rule.repeat_s else ""


def _computed(rule: Rule, parts: Parts) -> Iterator[str]:
    """The value of each part of its expressions."""
    for part, value in parts.items():
        name = part.name if isinstance(part, Operation) else ""
        if math.isnan(value):
            yield f"{text_of(part)} was unknown"
        elif name in (*LOGIC, *RELATIONS, "known"):
            yield f"{text_of(part)} was {'true' if value else 'false'}"
        else:
            compared = (it for it in rule.trigger if Reference(it.gauge) == part)
            relations = "".join(f", {_relation(it, value)}" for it in compared)
            yield f"{text_of(part)} {'was' if name else 'read'} {value:.4g}{relations}"


def _relation(condition: Condition, value: float) -> str:
    met = COMPARISONS[condition.comparison](value, condition.threshold)
    return f"which is {'not ' * (not met)}{condition.comparison} {condition.threshold:g}"


def _held_back(stretch: TrueSpan, fired: Command | None, until_t: float) -> str:
    rule = stretch.rule
    if rule.hold_s and until_t - stretch.start_t <= rule.hold_s:
        return f"not for its hold of {rule.hold_s:g} s"
    if fired and stretch.start_t + rule.hold_s < fired.t + rule.cooldown_s:
        return f"that edge fell in the cooldown of {rule.cooldown_s:g} s after {fired.t:.2f} s"
    return "the bag shows no command for that: it may be in an earlier part, or a warning says why"


def _holds(condition: Condition, values: Values) -> bool:
    value = values.get(condition.gauge.probe.key, math.nan)
    return COMPARISONS[condition.comparison](value, condition.threshold)


def _reading(condition: Condition, values: Values) -> str:
    gauge, value = condition.gauge, values.get(condition.gauge.probe.key, math.nan)
    if gauge.probe.kind not in _GAUGES:
        state = "unknown" if math.isnan(value) else "true" if value else "false"
        return f'{gauge.name} "{_subject(gauge.probe)}" was {state}'
    if math.isnan(value):
        return f"{gauge.name} had no reading"
    return f"{gauge.name} read {value:.4g}, {_relation(condition, value)}"


def _subject(probe: Probe) -> str:
    if probe.kind in (Kind.LOG, Kind.DIAGNOSTIC):
        return " ".join(filter(None, (probe.source, *Mention.parse(probe.text))))
    return probe.text or probe.source


def _outcome(command: Command, evidence: Evidence) -> str:
    outcome = next((it for it in evidence.of("outcomes") if it.command == command), None)
    if outcome is None:
        return "the bag holds no word from the gate on it"
    return "the gate let it pass" if outcome.executed else f"it was not performed: {outcome.reason}"
