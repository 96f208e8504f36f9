"""Parses the conditions of a `trigger` or an `expect`: comparisons, events and expressions."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from saccade_core import clx
from saccade_core.errors import BadInput, quoted, suggestion
from saccade_core.observations import PICTURE_KINDS, SENSOR_NAMES, TOPIC_KINDS, Kind, Probe
from saccade_core.rules.definitions import BOX_KINDS, BOX_PLACEHOLDERS, Condition, Gauge
from saccade_core.rules.expressions import Expression, keys_read
from saccade_core.rules.parsing import values
from saccade_core.rules.parsing.document import TomlValue
from saccade_core.rules.parsing.expression import check_is_condition, parse_expression
from saccade_core.rules.parsing.expression_grammar import ExpressionError
from saccade_core.sound_events import AUDIO_EVENTS
from saccade_core.topic_probes import (
    DIAGNOSTIC_LEVELS,
    DIAGNOSTICS_TOPIC,
    LOG_LEVELS,
    LOG_TOPIC,
    Mention,
    is_topic,
)

RULE_KEYS = (
    *("id", "trigger", "action", "hold", "cooldown", "repeat"),
    *("priority", "enabled", "origin", "state", "expect", "confidence", "note", "severity"),
    "proposed_by",
)
WHEN = "when"
_GAUGE_NAME = re.compile(r"\w[\w-]{0,63}")


def _chord(entry: TomlValue) -> str:
    written = values.label(entry)
    try:
        return clx.parse_chord(written)
    except BadInput as error:
        raise entry.error(f"is not a key: {values.cause_of(error)}") from None


def _template(entry: TomlValue) -> str:
    return values.exact_text(entry).replace("\\", "/")


def _silent(entry: TomlValue) -> Probe:
    fields = entry.fields('{ source = "/scan", for = "5s" }', ("source", "for"))
    if "for" not in fields:
        raise entry.error('needs to say how long, as in for = "5s"')
    given = fields.get("source")
    source = values.source(given) if given else ""
    if given and source not in SENSOR_NAMES and is_topic(written := values.text(given)):
        source = written  # it may be a topic, whose case counts
    return Probe(Kind.SILENT, source, level=values.duration_s(fields["for"], least_s=0.001))


def _mention(
    kind: Kind, topic: str, levels: Mapping[str, int], usual: str
) -> Callable[[TomlValue], Probe]:
    """A bare word is the least level, and a table may say more."""

    def read(entry: TomlValue) -> Probe:
        fields = {"level": entry}
        if not isinstance(entry.value, str):
            example = '{ level = "error", name = "motor", contains = "hot" }'
            fields = entry.fields(example, ("level", "name", "contains", "topic"))
        level = values.text(fields["level"]).lower() if "level" in fields else usual
        if (level := "warn" if level == "warning" else level) not in levels:
            advice = f"choose from {', '.join(levels)}"
            if fields["level"] is entry:
                advice += f" (for words, write {{ contains = {quoted(values.text(entry))} }})"
            raise fields["level"].error(f"is no level: {advice}")
        parts = (values.label(fields[key]) if key in fields else "" for key in ("name", "contains"))
        source = values.topic(fields["topic"]) if "topic" in fields else topic
        return Probe(kind, source, text=str(Mention(*parts)), level=float(levels[level]))

    return read


def _naming(kind: Kind, read: Callable[[TomlValue], object]) -> Callable[[TomlValue], Probe]:
    return lambda entry: Probe(kind, text=str(read(entry)))


# In the order of the normal form. The first in a trigger that has a box gives {cx} and {cy}.
EVENTS: Mapping[str, Callable[[TomlValue], Probe]] = {
    "ocr_contains": _naming(Kind.TEXT, values.label),
    "template": _naming(Kind.TEMPLATE, _template),
    "object": _naming(Kind.OBJECT, values.label),
    "voice_keyword": _naming(Kind.KEYWORD, values.text),
    "audio_event": _naming(Kind.SOUND, lambda entry: values.choice(entry, AUDIO_EVENTS)),
    "app": _naming(Kind.APP, values.label),
    "key": _naming(Kind.KEY, _chord),
    "pad": _naming(Kind.PAD, lambda entry: values.choice(entry, sorted(clx.PAD_BUTTONS))),
    "midi_note": _naming(Kind.NOTE, lambda entry: values.whole(entry, 0, 127)),
    "silent": _silent,
    "rosout": _mention(Kind.LOG, LOG_TOPIC, LOG_LEVELS, "debug"),
    "diagnostics": _mention(Kind.DIAGNOSTIC, DIAGNOSTICS_TOPIC, DIAGNOSTIC_LEVELS, "warn"),
}

_SOURCED_KINDS = frozenset(Kind) - TOPIC_KINDS - {Kind.SILENT}
# A key that qualifies events: the kinds that take it, and those in words.
_QUALIFIERS = {
    "region": (BOX_KINDS, "ocr_contains, template or object; a gauge has its own region"),
    "source": (_SOURCED_KINDS, "an event such as ocr_contains; a gauge and silent have their own"),
    "confidence": ({Kind.TEMPLATE, Kind.OBJECT}, "template or object"),
}
_TRIGGER_KEYS = (*EVENTS, *_QUALIFIERS)
_RESERVED = (*_TRIGGER_KEYS, *BOX_PLACEHOLDERS, "within")
# Those of other languages. Taken for another node's gauge, one would keep its rule from firing.
_CONSTANTS = {
    "true": "write 1",
    "false": "write 0",
    "pi": "write 180deg",
    **dict.fromkeys(("inf", "infinity"), "compare with a large number, such as 1e9"),
    **dict.fromkeys(("nan", "none", "null"), "ask known(gauge)"),
}


def check_gauge_name(entry: TomlValue) -> None:
    if entry.key in _RESERVED:
        raise entry.place.error(f"{quoted(entry.key)} is reserved: a gauge needs another name")
    if not _GAUGE_NAME.fullmatch(entry.key):
        cause = f"{quoted(entry.key)} cannot name a gauge: use up to 64 letters, digits, _ and -"
        raise entry.place.error(cause)


def read_conditions(
    fields: Mapping[str, TomlValue], gauges: Mapping[str, Gauge]
) -> tuple[Condition, ...]:
    """In a fixed order, whichever they were written in."""
    names = [key for key in fields if key not in _TRIGGER_KEYS]
    when = []
    if WHEN in fields and not _is_compared(fields[WHEN]):  # a gauge may have that name
        names.remove(WHEN)
        when = [read_when(fields[WHEN], gauges)]
    compared = [each for name in names for each in _comparisons(fields[name], gauges)]
    compared.sort(key=lambda each: (each.gauge.name, each.threshold, each.comparison))
    events = (Condition(event, ">", 0.0, event.place) for event in _events(fields))
    return (*compared, *when, *events)


def read_when(entry: TomlValue, gauges: Mapping[str, Gauge]) -> Condition:
    expression = read_expression(entry, gauges, is_condition=True)
    if not keys_read(expression):
        raise entry.error("reads no gauge, so it can never change")
    return Condition(Gauge.of(expression, entry.place), "!=", 0.0, entry.place)


def read_expression(
    entry: TomlValue, gauges: Mapping[str, Gauge], *, is_condition: bool = False
) -> Expression:
    """A name that no gauge has is taken for one that another node publishes."""
    if type(entry.value) not in (str, int, float):
        raise entry.error('should be an expression in quotes, such as "abs(a - b) > 0.1"')
    if not str(entry.value).strip():
        raise entry.error("is empty")

    def published(name: str, at: int) -> Gauge:
        if name in _CONSTANTS:
            raise ExpressionError(f"there is no {quoted(name)}: {_CONSTANTS[name]}", at)
        if name in _RESERVED or not _GAUGE_NAME.fullmatch(name):
            advice = ": put that event in a table, with when = beside it" * (name in EVENTS)
            raise ExpressionError(f"{quoted(name)} cannot name a gauge{advice}", at)
        place = entry.place_at(at)
        return Gauge(name, Probe(Kind.NAMED, text=name), place, place)

    try:
        expression = parse_expression(str(entry.value), gauges, published)
        if is_condition:
            check_is_condition(expression)
    except ExpressionError as error:
        raise entry.place_at(error.at).error(f"{entry.key}: {error}") from None
    return expression


def _is_compared(entry: TomlValue) -> bool:
    return any(re.match(r"\s*[<>=!\u2260\u2264\u2265]", str(item.value)) for item in entry.items())


def _comparisons(entry: TomlValue, gauges: Mapping[str, Gauge]) -> list[Condition]:
    gauge = gauges.get(entry.key)
    if not gauge:
        _refuse_stray_key(entry)
        check_gauge_name(entry)
        gauge = Gauge(entry.key, Probe(Kind.NAMED, text=entry.key), entry.place, entry.place)
    return [
        Condition(gauge, *values.comparison(item), item.place, "%" in str(item.value))
        for item in entry.items() or [entry]
    ]


def _refuse_stray_key(entry: TomlValue) -> None:
    """An undefined name is a gauge from another node only if it is compared with something."""
    if _is_compared(entry):
        return
    if entry.key in RULE_KEYS:
        raise entry.error("belongs to the rule: move it out of this table")
    if advice := suggestion(entry.key, (*_TRIGGER_KEYS, "within", WHEN)):
        if entry.key == "within":
            raise entry.error("belongs in expect; a trigger that must last takes the rule's hold")
        raise entry.place.error(f"unknown key {quoted(entry.key)}: {advice}")
    if isinstance(entry.value, str) and entry.value[:1].isalpha() and entry.value.lower() != "nan":
        raise entry.error(f'is neither a comparison, as in "<0.3", nor one of {", ".join(EVENTS)}')


def _events(fields: Mapping[str, TomlValue]) -> list[Gauge]:
    probes = {key: read(fields[key]) for key, read in EVENTS.items() if key in fields}
    for qualifier, (kinds, takers) in _QUALIFIERS.items():
        if entry := fields.get(qualifier):
            keys = [key for key, probe in probes.items() if probe.kind in kinds]
            if not keys:
                raise entry.error(f"goes only with {takers}")
            # No sensor gives both pictures and keys, so in such a mix `source` is the pictures'.
            for key in [key for key in keys if probes[key].kind in PICTURE_KINDS] or keys:
                probes[key] = _qualified(probes[key], entry)
    return [_event(fields[key], probe, fields.get("region")) for key, probe in probes.items()]


def _qualified(probe: Probe, entry: TomlValue) -> Probe:
    if entry.key == "region":
        return replace(probe, region=values.region(entry))
    if entry.key == "source":
        return replace(probe, source=values.source(entry))
    return replace(probe, level=values.confidence(entry))


def _event(entry: TomlValue, probe: Probe, region: TomlValue | None) -> Gauge:
    event = Gauge(entry.key, probe, entry.place, (region or entry).place)
    if probe.kind is not Kind.TEMPLATE:
        return event
    written = posixpath.normpath(probe.text)
    folder = "" if written.startswith("~/") else posixpath.dirname(entry.place.path)
    probe = replace(probe, text=posixpath.join(folder, written))
    return replace(event, probe=probe, template=written)
