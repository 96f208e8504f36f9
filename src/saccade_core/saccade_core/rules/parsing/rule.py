"""Parses one `[[rule]]`."""

from collections.abc import Mapping

from saccade_core.commands import Origin
from saccade_core.incidents import Severity
from saccade_core.rules.definitions import (
    DEFAULT_WITHIN_S,
    Condition,
    Expectation,
    Gauge,
    Rule,
    State,
)
from saccade_core.rules.parsing import placeholders, values
from saccade_core.rules.parsing.document import TomlValue
from saccade_core.rules.parsing.triggers import RULE_KEYS, read_conditions, read_when

EACH_READING = "reading"
SCAN_PREFIX = "scan:"

_LONGEST_ID = 100
_HIGHEST_PRIORITY = 1_000_000
_EXAMPLES = {"trigger": '{ hp = "<0.3" }', "action": placeholders.EXAMPLE}


def read_rule(entry: TomlValue, position: int, gauges: Mapping[str, Gauge]) -> Rule:
    fields = entry.fields("[[rule]] with a trigger and an action below it", RULE_KEYS)
    trigger = _trigger(fields["trigger"], gauges) if "trigger" in fields else ()
    for key, example in _EXAMPLES.items():
        if key not in fields:
            raise entry.place.error(f"this rule has no {key}: add one, such as {key} = {example}")
    rule_id = _id(fields["id"]) if "id" in fields else ""
    origin = _origin(fields["origin"]) if "origin" in fields else Origin.USER
    repeat_s = _repeat_s(fields["repeat"]) if "repeat" in fields else 0.0
    return Rule(
        name=rule_id or str(position),
        trigger=trigger,
        action=placeholders.read_action(fields["action"], trigger, gauges),
        id=rule_id,
        hold_s=values.duration_s(fields["hold"]) if "hold" in fields else 0.0,
        cooldown_s=values.duration_s(fields["cooldown"]) if "cooldown" in fields else 0.0,
        repeat_s=repeat_s or 0.0,
        priority=_priority(fields["priority"]) if "priority" in fields else 0,
        enabled=values.flag(fields["enabled"]) if "enabled" in fields else True,
        origin=origin,
        state=_state(fields.get("state"), origin),
        expect=_expectation(fields["expect"], gauges) if "expect" in fields else None,
        confidence=values.share(fields["confidence"]) if "confidence" in fields else None,
        note=_note(fields["note"]) if "note" in fields else "",
        repeats_each_reading=repeat_s is None,
        severity=_severity(fields["severity"]) if "severity" in fields else Severity.WARNING,
        proposed_by=_proposer(fields["proposed_by"], origin) if "proposed_by" in fields else "",
    )


def _repeat_s(entry: TomlValue) -> float | None:
    """None for each reading."""
    if not (isinstance(entry.value, str) and entry.value.strip()[:1].isalpha()):
        return values.duration_s(entry, least_s=0.001)
    if values.text(entry).lower() != EACH_READING:
        raise entry.error(f'should be "{EACH_READING}" or a duration such as "1s"')
    return None


def _severity(entry: TomlValue) -> Severity:
    return Severity(values.choice(entry, [it.value for it in Severity]))


def _id(entry: TomlValue) -> str:
    rule_id = values.label(entry)
    if len(rule_id) > _LONGEST_ID:
        raise entry.error(f"is too long: the limit is {_LONGEST_ID} characters")
    if rule_id.startswith(SCAN_PREFIX):
        raise entry.error(f'is reserved: "{SCAN_PREFIX}" marks the rules that `scan` makes')
    return rule_id


def _priority(entry: TomlValue) -> int:
    return values.whole(entry, -_HIGHEST_PRIORITY, _HIGHEST_PRIORITY)


def _origin(entry: TomlValue) -> Origin:
    return Origin(values.choice(entry, (Origin.USER, Origin.LEARNED)))


def _state(entry: TomlValue | None, origin: Origin) -> State:
    if not entry:
        return State.LIVE if origin is Origin.USER else State.SHADOW
    if origin is Origin.USER:
        raise entry.error("is for learned rules: switch your own off with enabled = false")
    return State(values.choice(entry, tuple(State)))


def _proposer(entry: TomlValue, origin: Origin) -> str:
    if origin is Origin.USER:
        raise entry.error("is for learned rules: leave it out of your own")
    return values.label(entry)


def _note(entry: TomlValue) -> str:
    if not isinstance(entry.value, str):
        raise entry.error("should be text in quotes")
    return values.one_line(entry.value)


def _trigger(entry: TomlValue, gauges: Mapping[str, Gauge]) -> tuple[Condition, ...]:
    if isinstance(entry.value, str):
        return (read_when(entry, gauges),)
    fields = entry.fields(_EXAMPLES["trigger"] + ', or one expression, such as "a > 1 and b < 2"')
    conditions = read_conditions(fields, gauges)
    if not conditions:
        raise entry.error(f"is empty: give it a condition, such as {_EXAMPLES['trigger']}")
    return conditions


def _expectation(entry: TomlValue, gauges: Mapping[str, Gauge]) -> Expectation:
    if isinstance(entry.value, str):
        return Expectation((read_when(entry, gauges),))
    fields = entry.fields('{ hp = ">0.1", within = "2s" }')
    within = fields.pop("within", None)
    within_s = values.duration_s(within, least_s=0.001) if within else DEFAULT_WITHIN_S
    return Expectation(read_conditions(fields, gauges), within_s)
