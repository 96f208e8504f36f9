"""What is drawn on a sensor's picture, in that sensor's pixels."""

from collections.abc import Iterator

from saccade.web import views
from saccade.web.run_state import RunState, guarded_by
from saccade.web.views import Json
from saccade_core.observations import Region, Source, source_of
from saccade_core.rules.parsing.triggers import EVENTS

MAX_REGIONS = 100


def marks(run_state: RunState, source: Source) -> list[Json]:
    told = [_mark(it.kind, it.label, it.box) for it in run_state.sightings.items(source.name)]
    watched = [
        _mark("watch", watch.text, watch.region)
        for watch in run_state.attention.watches
        if watch.region and watch.sensor == source.name
    ]
    return [*told, *watched, *list(_of_rules(run_state, source))[:MAX_REGIONS]]


def _of_rules(run_state: RunState, source: Source) -> Iterator[Json]:
    rules = run_state.table.rules
    of_tripwires = {it.gauge.name for rule in rules if guarded_by(rule) for it in rule.trigger}
    for gauge, _ in views.gauges_of(run_state):
        probe = gauge.probe
        if source_of(probe, run_state.run.sources) != source or gauge.name in of_tripwires:
            continue  # a tripwire's region is its watch's
        name = (gauge.template or probe.text) if gauge.name in EVENTS else gauge.name
        reading = run_state.readings.get(probe.key)
        if probe.region:
            yield _mark("gauge", name, probe.region)
        if reading and reading.box and gauge.name in EVENTS:
            yield _mark("found", name, reading.box)


def _mark(kind: str, label: str, box: Region) -> Json:
    return {"kind": kind, "label": label, "box": box}
