"""What is drawn on a sensor's picture, in that sensor's pixels."""

from collections.abc import Iterator, Mapping

from saccade.home.examples import place_of
from saccade.web.plots import guarded_by
from saccade.web.routing import Json
from saccade.web.run_state import RunState
from saccade_core.objects import Counted, Polygon
from saccade_core.observations import Kind, ProbeKey, Reading, Region, Source, source_of
from saccade_core.rules import Table
from saccade_core.rules.parsing.triggers import EVENTS

MAX_REGIONS = 100


def marks(run_state: RunState, source: Source) -> list[Json]:
    told = [_mark(it.kind, it.label, it.box) for it in run_state.sightings.items(source.name)]
    watched = [
        _mark("watch", watch.text, watch.region, watch.plan.polygon)
        for watch in run_state.attention.watches
        if (watch.region or watch.plan.polygon) and watch.sensor == source.name
    ]
    gauges = of_rules(run_state.table, source, run_state.run.sources, run_state.traces.readings)
    return [*watched, *gauges, *told]


def of_rules(
    table: Table, source: Source, sources: tuple[Source, ...], readings: Mapping[ProbeKey, Reading]
) -> list[Json]:
    """A tripwire's region is its watch's, and is left out."""

    def each() -> Iterator[Json]:
        read = (it for rule in table.enabled_rules if not guarded_by(rule) for it in rule.measured)
        for gauge in {(it.name, it.probe.key): it for it in read}.values():
            if source_of(probe := gauge.probe, sources) != source:
                continue
            name = (gauge.template or probe.text) if gauge.name in EVENTS else gauge.name
            polygon = Counted.parse(probe.text).polygon if probe.kind is Kind.COUNT else ()
            if probe.region or polygon:
                yield _mark("gauge", name, probe.region, polygon)
            if (reading := readings.get(probe.key)) and reading.box and gauge.name in EVENTS:
                yield _mark("found", name, reading.box)

    return list(each())[:MAX_REGIONS]


def _mark(kind: str, label: str, box: Region | None, polygon: Polygon = ()) -> Json:
    return {"kind": kind, "label": label, "box": place_of(box, polygon), "polygon": polygon or None}
