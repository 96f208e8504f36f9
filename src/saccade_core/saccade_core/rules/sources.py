"""Checks a table against the sensors that are open."""

from collections.abc import Iterator
from dataclasses import replace

from saccade_core.commands import Origin
from saccade_core.errors import BadInput, quoted, shortened
from saccade_core.mqtt_probes import is_mqtt
from saccade_core.objects import Counted
from saccade_core.observations import (
    PICTURE_KINDS,
    SENSOR_NAMES,
    SOUND_KINDS,
    Kind,
    Probe,
    Source,
    source_of,
    topic_of,
)
from saccade_core.rules.definitions import Gauge, Place, Rule, Table
from saccade_core.topic_probes import FieldTest, is_empty, parse_field

_USUAL_SENSOR = {
    **dict.fromkeys(PICTURE_KINDS, "screen"),
    **dict.fromkeys(SOUND_KINDS, "mic"),
    Kind.APP: "app",
    Kind.KEY: "key",
    Kind.PAD: "pad",
    Kind.NOTE: "midi",
    Kind.SILENT: "screen",
}


def check_sources(table: Table, sources: tuple[Source, ...]) -> list[str]:
    """Warnings for rules that no sensor serves. A region off its picture raises `BadInput`."""
    check_slices(table)
    warnings = []
    for rule in table.enabled_rules:
        if rule.guards and rule.origin is Origin.LEARNED:
            continue  # Reflect retires one that no longer fits, and nothing waits for it
        for gauge in _gauges_of(rule):
            try:
                _check_region(gauge, sources)
            except BadInput as error:
                if rule.origin is not Origin.LEARNED:
                    raise
                # It was learned on another picture, and the user has done nothing wrong.
                warnings.append(f"{error} (the learned rule {rule.name} waits)")
            if _needs_a_sensor(gauge.probe) and not source_of(gauge.probe, sources):
                place = next((c.place for c in rule.conditions if c.gauge is gauge), gauge.place)
                warnings.append(_unserved(place, rule, gauge, sources))
    # A gauge that only disabled rules use is as good as disabled itself.
    used = {gauge.name for rule in table.rules for gauge in rule.gauges}
    for gauge in table.gauges:
        if gauge.name not in used:
            _check_region(gauge, sources)
    return list(dict.fromkeys(warnings))


def check_slices(table: Table) -> None:
    """Apart from parsing, so that a bag whose table has an empty slice can still be replayed."""
    for gauge in (it for it in table.gauges if it.probe.kind is Kind.TOPIC):
        if is_mqtt(gauge.probe.source):
            continue
        field = FieldTest.parse(gauge.probe.text).field
        if any(isinstance(step, slice) and is_empty(step) for step in parse_field(field).steps):
            raise gauge.region_place.error(
                f"field = {quoted(field)} has an empty slice: it must start before it ends, as in "
                "[150:211], or wrap round from a negative start, as in [-30:30]"
            )


def where(table: Table, probe: Probe) -> str:
    """`FILE:LINE` of the gauge, event or action that asks for a probe; empty if none does."""
    rules = (*table.enabled_rules, *table.rules)
    gauges = (*(gauge for rule in rules for gauge in _gauges_of(rule)), *table.gauges)
    return next((str(gauge.place) for gauge in gauges if gauge.probe.key == probe.key), "")


def _gauges_of(rule: Rule) -> Iterator[Gauge]:
    yield from rule.measured
    place = rule.action.place
    yield from (Gauge("its action", probe, place, place) for probe in rule.action.probes)


def _needs_a_sensor(probe: Probe) -> bool:
    if probe.is_bare_silence:
        return probe.source.rstrip("_0123456789") in SENSOR_NAMES
    return probe.kind in _USUAL_SENSOR and not topic_of(probe)


def _check_region(gauge: Gauge, sources: tuple[Source, ...]) -> None:
    region, source = gauge.probe.region, source_of(gauge.probe, sources)
    if source and (topic := topic_of(gauge.probe)) and not source.is_called(topic):
        return  # a bag carries that topic, but has the pictures of another
    if region and source and source.width and not region.fits(source.width, source.height):
        raise gauge.region_place.error(
            f"region = {list(region)} is off the {source.width}x{source.height} picture of "
            f"{source.name}: x + width and y + height must stay within it"
        )
    if gauge.probe.kind is Kind.COUNT and source and source.width:
        for x, y in Counted.parse(gauge.probe.text).polygon:
            if x > source.width or y > source.height:
                raise gauge.region_place.error(
                    f"the polygon's corner [{x}, {y}] is off the {source.width}x{source.height} "
                    f"picture of {source.name}"
                )


def _unserved(place: Place, rule: Rule, gauge: Gauge, sources: tuple[Source, ...]) -> str:
    probe = gauge.probe
    spec = f"topic:{probe.source}" if probe.source.startswith(("/", "~/")) else probe.source
    advice = f"add --sensor {shortened(spec) or _USUAL_SENSOR[probe.kind]}"
    if able := source_of(replace(probe, source=""), sources):
        advice += f", or write source = {quoted(able.name)}"
    return f"{place}: rule {rule.name} waits, as no open sensor serves {gauge.name}: {advice}"
