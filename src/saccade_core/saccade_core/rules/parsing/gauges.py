"""Parses the `[gauge.NAME]` tables."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from saccade_core.errors import BadInput, quoted, shortened
from saccade_core.mqtt_probes import MQTT, check_topic, parse_path
from saccade_core.objects import Counted
from saccade_core.observations import Kind, Probe
from saccade_core.rules.definitions import DEFAULT_TOLERANCE, Gauge
from saccade_core.rules.parsing import values
from saccade_core.rules.parsing.document import TomlValue
from saccade_core.rules.parsing.expression import names_in
from saccade_core.rules.parsing.triggers import check_gauge_name, read_expression
from saccade_core.topic_probes import NEAREST, NEVER, FieldTest, normal_field, parse_field

_Fields = Mapping[str, TomlValue]


def _color(fields: _Fields) -> Probe:
    given = fields.get("tolerance")
    tolerance = values.whole(given, 0, 255) if given else DEFAULT_TOLERANCE
    return Probe(Kind.COLOR, text=values.color(fields["color"]), level=float(tolerance))


def _dark(fields: _Fields) -> Probe:
    return Probe(Kind.DARK, level=float(values.whole(fields["dark"], 0, 255)))


def _read(fields: _Fields) -> Probe:
    values.choice(fields["read"], ["number"])
    return Probe(Kind.NUMBER)


def _count(fields: _Fields) -> Probe:
    corners, least = fields.get("polygon"), fields.get("confidence")
    if corners and "region" in fields:
        raise corners.error("does not go with region: keep one of them")
    counted = Counted(values.label(fields["count"]), values.polygon(corners) if corners else ())
    return Probe(Kind.COUNT, text=str(counted), level=values.confidence(least) if least else 0.0)


def _change(fields: _Fields) -> Probe:
    entry = fields["change"]
    if isinstance(entry.value, str) and entry.value.strip().isalpha():
        if values.text(entry).lower() != "glance":
            raise entry.error('should be "glance" or a duration such as "1s"')
        return Probe(Kind.CHANGE, text="glance")
    return Probe(Kind.CHANGE, level=values.duration_s(entry, least_s=0.001))


def _topic(fields: _Fields) -> Probe:
    topic, field = values.topic(fields["topic"]), fields.get("field")
    if not field:
        raise fields["topic"].error('needs a field beside it, such as field = "percentage"')
    written = normal_field(values.text(field))
    try:
        function, _, scope = parse_field(written)
    except BadInput as error:
        raise field.error(str(error)) from None
    if "region" in fields and (function != NEAREST or scope):
        raise fields["region"].error('is for a depth image, with field = "nearest()"')
    text = _tested(written, fields, function)
    return Probe(Kind.TOPIC, source=topic, text=text, level=_max_age_s(fields))


def _mqtt(fields: _Fields) -> Probe:
    topic, field = values.exact_text(fields["mqtt"]), fields.get("field")
    path = values.exact_text(field) if field else ""
    for key, check, written in (("mqtt", check_topic, topic), ("field", parse_path, path)):
        try:
            check(written)
        except BadInput as error:
            raise fields[key].error(str(error)) from None
    return Probe(Kind.TOPIC, MQTT + topic, text=_tested(path, fields), level=_max_age_s(fields))


def _tested(field: str, fields: _Fields, function: str = "") -> str:
    tests = [fields[key] for key in ("equals", "contains") if key in fields]
    if len(tests) > 1 or (tests and function):
        raise tests[-1].error(f"does not go with {function or tests[0].key}")
    test = (tests[0].key, values.label(tests[0])) if tests else ()
    return str(FieldTest(field, *test))


def _max_age_s(fields: _Fields) -> float:
    if not (entry := fields.get("max_age")):
        return 0.0
    if isinstance(entry.value, str) and entry.value.strip().lower() == "never":
        return NEVER
    if str(entry.value).strip().isalpha() or entry.value in (0, "0"):
        raise entry.error('should be a duration such as "2s", or "never" to keep the last value')
    return values.duration_s(entry, least_s=0.001)


def _taught(fields: _Fields) -> Probe:
    return Probe(Kind.TAUGHT, text=" ".join(values.exact_text(fields["taught"]).split()))


def _watch(fields: _Fields) -> Probe:
    return Probe(Kind.WATCH, text=" ".join(values.exact_text(fields["watch"]).split()))


# The key that says what to measure: how to read it, and the keys that may stand beside it.
_MEASURES: Mapping[str, tuple[Callable[[_Fields], Probe], tuple[str, ...]]] = {
    "color": (_color, ("region", "source", "tolerance")),
    "dark": (_dark, ("region", "source")),
    "read": (_read, ("region", "source")),
    "count": (_count, ("region", "polygon", "source", "confidence")),
    "change": (_change, ("region", "source")),
    "topic": (_topic, ("field", "equals", "contains", "max_age", "region")),
    "mqtt": (_mqtt, ("field", "equals", "contains", "max_age")),
    "watch": (_watch, ()),
    "taught": (_taught, ("region", "source")),
}
_EXPR = "expr"
_KEYS = (
    *_MEASURES,
    _EXPR,
    *dict.fromkeys(key for _, beside in _MEASURES.values() for key in beside),
)


def read_gauges(entries: list[TomlValue]) -> dict[str, Gauge]:
    gauges: dict[str, Gauge] = {}
    for entry in _in_order(entries):
        gauge = _read_gauge(entry, gauges)
        first = gauges.setdefault(gauge.name, gauge)
        if first != gauge:
            cause = f"gauge {quoted(gauge.name)} is defined differently at {first.place}"
            raise gauge.place.error(f"{cause}: rename one of them")
    return gauges


def _in_order(entries: list[TomlValue]) -> list[TomlValue]:
    """Each `expr` gauge after those that it reads."""
    exprs = {it.key: expr for it in entries if (expr := _fields(it).get(_EXPR))}
    names = {it.key for it in entries}
    read = {name: names_in(str(expr.value), names) for name, expr in exprs.items()}
    sorter = TopologicalSorter({name: [it for _, it in found] for name, found in read.items()})
    try:
        rank = {name: n for n, name in enumerate(sorter.static_order(), 1) if name in exprs}
    except CycleError as error:
        name, following, *rest = reversed(error.args[1])
        at = next(at for at, it in read[name] if it == following)
        chain = shortened(" needs ".join((name, following, *rest)), 200)
        raise exprs[name].place_at(at).error(f"a gauge cannot depend on itself: {chain}") from None
    return sorted(entries, key=lambda it: rank.get(it.key, 0))


def _fields(entry: TomlValue) -> dict[str, TomlValue]:
    if not isinstance(entry.value, dict):
        raise entry.error("is outside any gauge: put a line such as [gauge.hp] above it")
    check_gauge_name(entry)
    return entry.fields("[gauge.hp]", _KEYS)


def _read_gauge(entry: TomlValue, gauges: Mapping[str, Gauge]) -> Gauge:
    fields = _fields(entry)
    if expr := fields.pop(_EXPR, None):
        for field in fields.values():
            raise field.error(f"does not go with {_EXPR}, which takes nothing more")
        return Gauge.of(read_expression(expr, gauges), entry.place, entry.key)
    if fields.keys() == {"max_age"}:  # of a gauge that another node publishes
        probe = Probe(Kind.NAMED, text=entry.key, level=_max_age_s(fields))
        return Gauge(entry.key, probe, entry.place, entry.place)
    measure = next((key for key in fields if key in _MEASURES), None)
    if not measure:
        keys = ", ".join((*_MEASURES, _EXPR))
        raise entry.place.error(
            f"gauge {quoted(entry.key)} measures nothing: give it one of {keys}"
        )
    read, beside = _MEASURES[measure]
    for key, field in fields.items():
        if key != measure and key not in beside:
            taken = ", ".join(beside) or "nothing more"
            raise field.error(f"does not go with {measure}, which takes {taken}")
    probe = read(fields)
    if "region" in fields:
        probe = replace(probe, region=values.region(fields["region"]))
    if "source" in fields:
        probe = replace(probe, source=values.source(fields["source"]))
    part = fields.get("region") or fields.get("polygon") or fields.get("field") or entry
    return Gauge(entry.key, probe, entry.place, part.place)
