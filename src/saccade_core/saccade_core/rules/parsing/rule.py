"""Parses one `[[rule]]`."""

import re
from collections.abc import Mapping

from saccade_core import clx
from saccade_core.commands import Origin
from saccade_core.rules.definitions import (
    BOX_KINDS,
    BOX_PLACEHOLDERS,
    DEFAULT_WITHIN_S,
    Action,
    Condition,
    Expectation,
    Gauge,
    Rule,
    State,
)
from saccade_core.rules.parsing import values
from saccade_core.rules.parsing.document import TomlValue
from saccade_core.rules.parsing.triggers import EVENTS, RULE_KEYS, read_conditions

SCAN_PREFIX = "scan:"

_LONGEST_ID = 100
_HIGHEST_PRIORITY = 1_000_000
_EXAMPLES = {"trigger": '{ hp = "<0.3" }', "action": '"k left"'}
_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")


def read_rule(entry: TomlValue, position: int, gauges: Mapping[str, Gauge]) -> Rule:
    fields = entry.fields("[[rule]] with a trigger and an action below it", RULE_KEYS)
    trigger = _trigger(fields["trigger"], gauges) if "trigger" in fields else ()
    for key, example in _EXAMPLES.items():
        if key not in fields:
            raise entry.place.error(f"this rule has no {key}: add one, such as {key} = {example}")
    rule_id = _id(fields["id"]) if "id" in fields else ""
    origin = _origin(fields["origin"]) if "origin" in fields else Origin.USER
    return Rule(
        name=rule_id or str(position),
        trigger=trigger,
        action=_action(fields["action"], trigger, gauges),
        id=rule_id,
        hold_s=values.duration_s(fields["hold"]) if "hold" in fields else 0.0,
        cooldown_s=values.duration_s(fields["cooldown"]) if "cooldown" in fields else 0.0,
        repeat_s=values.duration_s(fields["repeat"], least_s=0.001) if "repeat" in fields else 0.0,
        priority=_priority(fields["priority"]) if "priority" in fields else 0,
        enabled=values.flag(fields["enabled"]) if "enabled" in fields else True,
        origin=origin,
        state=_state(fields.get("state"), origin),
        expect=_expectation(fields["expect"], gauges) if "expect" in fields else None,
        confidence=values.share(fields["confidence"]) if "confidence" in fields else None,
        note=_note(fields["note"]) if "note" in fields else "",
    )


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


def _note(entry: TomlValue) -> str:
    if not isinstance(entry.value, str):
        raise entry.error("should be text in quotes")
    return values.one_line(entry.value)


def _trigger(entry: TomlValue, gauges: Mapping[str, Gauge]) -> tuple[Condition, ...]:
    conditions = read_conditions(entry.fields(_EXAMPLES["trigger"]), gauges)
    if not conditions:
        raise entry.error(f"is empty: give it a condition, such as {_EXAMPLES['trigger']}")
    return conditions


def _expectation(entry: TomlValue, gauges: Mapping[str, Gauge]) -> Expectation:
    fields = entry.fields('{ hp = ">0.1", within = "2s" }')
    within = fields.pop("within", None)
    within_s = values.duration_s(within, least_s=0.001) if within else DEFAULT_WITHIN_S
    return Expectation(read_conditions(fields, gauges), within_s)


def _action(
    entry: TomlValue, trigger: tuple[Condition, ...], gauges: Mapping[str, Gauge]
) -> Action:
    if not isinstance(entry.value, str):
        raise entry.error(f"should be CLX in quotes, such as {_EXAMPLES['action']}")
    known = [each.gauge.name for each in trigger if each.gauge.name not in EVENTS]
    if any(each.gauge.probe.kind in BOX_KINDS for each in trigger):
        known += BOX_PLACEHOLDERS

    def in_lower_case(match: re.Match[str]) -> str:
        name = match[1].lower()
        if name in known:
            return f"{{{name}}}"
        if name in BOX_PLACEHOLDERS:
            raise entry.error(f"uses {match[0]}, which needs ocr_contains, template or object")
        if name in gauges:
            raise entry.error(f"uses {match[0]}, but that gauge is not in the trigger")
        return match[0]

    text = _PLACEHOLDER.sub(in_lower_case, entry.value)
    try:
        action = Action.of(clx.parse(text, placeholders=tuple(known)), entry.place)
    except clx.ClxError as error:
        within = f" in its line {error.line}" if "\n" in text.strip() else ""
        raise entry.error(f"is not valid{within}: {error.cause}") from None
    if not action.text:
        raise entry.error(f"does nothing: write a statement, such as {_EXAMPLES['action']}")
    return action
