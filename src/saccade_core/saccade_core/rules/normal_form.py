"""Prints a table as TOML that reads back as the same table, however it was first written."""

import json
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import groupby

from saccade_core.commands import Origin
from saccade_core.incidents import Severity
from saccade_core.mqtt_probes import MQTT, is_mqtt
from saccade_core.objects import Counted, Polygon
from saccade_core.observations import Kind, Probe
from saccade_core.rules.definitions import FORMAT_VERSION, Condition, Gauge, Rule, Table
from saccade_core.rules.parsing.rule import EACH_READING
from saccade_core.rules.parsing.triggers import EVENTS, WHEN
from saccade_core.topic_probes import (
    DIAGNOSTIC_LEVELS,
    DIAGNOSTICS_TOPIC,
    LOG_LEVELS,
    LOG_TOPIC,
    NEVER,
    FieldTest,
    Mention,
)

_Fields = dict[str, object]  # a key whose value is None is left out

_MEASURES: Mapping[Kind, Callable[[Probe], _Fields]] = {
    Kind.COLOR: lambda probe: {"color": probe.text, "tolerance": int(probe.level)},
    Kind.DARK: lambda probe: {"dark": int(probe.level)},
    Kind.NUMBER: lambda probe: {"read": "number"},
    Kind.COUNT: lambda probe: _count(*Counted.parse(probe.text), probe.level),
    Kind.TAUGHT: lambda probe: {"taught": probe.text},
    Kind.CHANGE: lambda probe: {"change": probe.text or _duration(probe.level)},
}
_MENTIONS = {
    Kind.LOG: (LOG_TOPIC, LOG_LEVELS),
    Kind.DIAGNOSTIC: (DIAGNOSTICS_TOPIC, DIAGNOSTIC_LEVELS),
}


def render_table(table: Table) -> str:
    blocks = [f"version = {FORMAT_VERSION}\n"]
    blocks += [_block(f"[gauge.{_key(each.name)}]", _gauge(each.probe)) for each in table.gauges]
    blocks += [_block("[[rule]]", _rule(rule)) for rule in table.rules]
    return "\n".join(blocks)


def _gauge(probe: Probe) -> _Fields:
    if probe.kind is Kind.TOPIC:
        field, test, words = FieldTest.parse(probe.text)
        beside = {test: words or None, "region": probe.region, **_max_age(probe)}
        key = "mqtt" if is_mqtt(probe.source) else "topic"
        return {key: probe.source.removeprefix(MQTT), "field": field or None, **beside}
    if probe.kind is Kind.EXPRESSION:
        return {"expr": probe.text}
    if probe.kind is Kind.NAMED:
        return _max_age(probe)
    if probe.kind is Kind.WATCH:
        return {"watch": probe.text}
    return {"source": probe.source or None, "region": probe.region, **_MEASURES[probe.kind](probe)}


def _count(name: str, polygon: Polygon, confidence: float) -> _Fields:
    return {"count": name, "polygon": polygon or None, "confidence": confidence or None}


def _max_age(probe: Probe) -> _Fields:
    return {"max_age": "never" if probe.level == NEVER else _duration(probe.level)}


def _rule(rule: Rule) -> _Fields:
    expect, trigger = rule.expect, _conditions(rule.trigger)
    return {
        "id": rule.id or None,
        "trigger": trigger if any(it.gauge.name for it in rule.trigger) else trigger[WHEN],
        "action": rule.action.text,
        "hold": _duration(rule.hold_s),
        "cooldown": _duration(rule.cooldown_s),
        "repeat": EACH_READING if rule.repeats_each_reading else _duration(rule.repeat_s),
        "priority": rule.priority or None,
        "severity": None if rule.severity is Severity.WARNING else rule.severity.value,
        "enabled": None if rule.enabled else False,
        "origin": None if rule.origin is Origin.USER else rule.origin.value,
        "state": None if rule.origin is Origin.USER else rule.state.value,
        "proposed_by": rule.proposed_by or None,
        "expect": expect
        and _conditions(expect.conditions) | {"within": _duration(expect.within_s)},
        "confidence": rule.confidence,
        "note": rule.note or None,
    }


def _conditions(conditions: tuple[Condition, ...]) -> _Fields:
    fields: _Fields = {}
    qualifiers: _Fields = {}
    for gauge, group in groupby(conditions, key=lambda condition: condition.gauge):
        probe = gauge.probe
        if not gauge.name:
            fields[WHEN] = probe.text
        elif gauge.name not in EVENTS:
            comparisons = [each.comparison + _number(each.threshold) for each in group]
            fields[gauge.name] = comparisons if len(comparisons) > 1 else comparisons[0]
        elif probe.kind is Kind.SILENT:
            fields[gauge.name] = {"source": probe.source or None, "for": _duration(probe.level)}
        elif probe.kind in _MENTIONS:
            fields[gauge.name] = _mention(probe)
        else:
            fields[gauge.name] = _event(gauge)
            own = {"source": probe.source, "region": probe.region, "confidence": probe.level}
            qualifiers |= {key: value for key, value in own.items() if value}
    return fields | qualifiers


def _mention(probe: Probe) -> _Fields:
    (topic, levels), (name, words) = _MENTIONS[probe.kind], Mention.parse(probe.text)
    return {
        "level": next(word for word, level in levels.items() if level == probe.level),
        "name": name or None,
        "contains": words or None,
        "topic": None if probe.source == topic else probe.source,
    }


def _event(event: Gauge) -> object:
    probe = event.probe
    return int(probe.text) if probe.kind is Kind.NOTE else event.template or probe.text


def _number(number: float) -> str:
    return repr(number).removesuffix(".0")


def _duration(seconds: float) -> str | None:
    if not seconds:
        return None
    amount, unit = Decimal(repr(seconds)), "s"
    if seconds < 1:
        amount, unit = amount * 1000, "ms"
    return f"{amount.normalize():f}{unit}"


def _block(header: str, fields: _Fields) -> str:
    return "".join(f"{line}\n" for line in (header, *_pairs(fields)))


def _pairs(fields: _Fields) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in fields.items() if value is not None]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    # JSON's strings, numbers and arrays are TOML's too, once DEL and its like are escaped.
    return "".join(map(_visible, json.dumps(value, ensure_ascii=False)))


def _visible(character: str) -> str:
    return character if character.isprintable() else f"\\U{ord(character):08x}"
