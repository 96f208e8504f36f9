"""The parts of a run's state that the page and the report both show, as JSON for their scripts."""

import statistics
from collections.abc import Iterator
from typing import Any

from saccade.web import sightings
from saccade.web.run_state import Firings, RunState, guarded_by
from saccade.web.timeline import Row
from saccade_core.attention.lines import cut
from saccade_core.commands import Origin
from saccade_core.observations import Kind, Probe, ProbeKey
from saccade_core.rules import Rule
from saccade_core.rules.definitions import SHARE_KINDS, Condition, Gauge
from saccade_core.rules.describing import trigger_in_words
from saccade_core.rules.parsing.triggers import EVENTS
from saccade_core.senses.events import Signal

Json = dict[str, Any]

MAX_RULES = 200
MAX_PLOTS = 24
LINE_CHARACTERS = 300


def row(told: Row) -> Json:
    names = ("id", "lane", "t", "last_t", "count", "label", "title", "detail", "tone", "marked")
    key = told.clip.key if told.clip and told.escalation else None
    return {name: getattr(told, name) for name in names} | {"thumbnail": key and key.digest}


def opened(told: Row, run_state: RunState) -> Json:
    """A row with all that stands behind it."""
    facts: list[tuple[str, str]] = []
    clip, escalation = told.clip, told.escalation
    if escalation:
        percept = escalation.percept
        facts += [("Watch", escalation.watch)] if escalation.watch else []
        facts += [
            ("Glance saw", percept.summary),
            ("Its score" if escalation.watch else "Salience", f"{escalation.score:.2f}"),
            ("Decided", f"{told.t - percept.t:.1f} s after that glance"),
        ]
        lines = filter(sightings.is_shown, escalation.lines)
        facts += [(line.tag, brief(line)) for line in lines]
    about = row(told) | {"facts": facts, "judged": bool(escalation), "had_clip": bool(clip)}
    source = run_state.source(clip.source) if clip else None
    if not (clip and clip.frames and source):
        return about
    return about | {
        "clip": {
            "source": clip.source,
            "size": [source.width, source.height],
            "region": escalation and escalation.region,
            "key": next(at for at, it in enumerate(clip.frames) if it is clip.key),
            "frames": [{"digest": it.digest, "offset_s": it.t - clip.t} for it in clip.frames],
        }
    }


def brief(line: Signal) -> str:
    return cut(sightings.in_words(line), LINE_CHARACTERS)


def gauges_of(run_state: RunState) -> Iterator[tuple[Gauge, list[Condition]]]:
    """Each that is being measured, with the comparisons that triggers make of it."""
    used: dict[tuple[str, ProbeKey], tuple[Gauge, list[Condition]]] = {}
    for rule in run_state.table.enabled_rules:
        for gauge in rule.measured:
            used.setdefault((gauge.name, gauge.probe.key), (gauge, []))
        for it in (it for condition in rule.trigger for it in condition.comparisons):
            used[it.gauge.name, it.gauge.probe.key][1].append(it)
    return iter(used.values())


def plots(run_state: RunState, since: int) -> Json:
    plotted = [
        (gauge, conditions)
        for gauge, conditions in gauges_of(run_state)
        if gauge.name not in EVENTS and gauge.probe.kind is not Kind.WATCH
    ]
    tripwires = {
        it.gauge.name: watch
        for rule in run_state.table.rules
        if (watch := guarded_by(rule))
        for it in rule.trigger
    }
    plotted.sort(key=lambda it: it[0].name in tripwires)
    shown = [
        {
            "key": f"{gauge.name} {gauge.probe.key}",
            "name": "tripwire" if gauge.name in tripwires else gauge.name,
            "measures": tripwires.get(gauge.name) or _measures(gauge.probe),
            "share": gauge.probe.kind in SHARE_KINDS,
            "limits": sorted({(it.comparison, it.threshold) for it in conditions})[:4],
            "points": run_state.traces[gauge.probe.key].since(since),
        }
        for gauge, conditions in plotted[:MAX_PLOTS]
    ]
    return {"shown": shown, "more": len(plotted) - len(shown)}


def _measures(probe: Probe) -> str:
    return {
        Kind.COLOR: f"share near {probe.text}",
        Kind.DARK: f"share darker than {probe.level:g}",
        Kind.CHANGE: "change since the last glance"
        if probe.text
        else f"change in {probe.level:g} s",
        Kind.NUMBER: "number read",
        Kind.COUNT: f"count of {probe.text}",
        Kind.TAUGHT: f"by examples: {probe.text}",
        Kind.TOPIC: f"{probe.source} {probe.text}",
    }.get(probe.kind, "from another node")


def rules(run_state: RunState) -> Json:
    """Of a very long table, the learned ones and those that have fired."""
    chosen = list(run_state.table.rules)
    if len(chosen) > MAX_RULES:
        chosen.sort(key=lambda it: (it.origin is Origin.USER, it.name not in run_state.firings))
    shown = [
        _rule(rule, run_state.firings.get(rule.name, Firings())) for rule in chosen[:MAX_RULES]
    ]
    return {"shown": shown, "more": len(chosen) - len(shown)}


def _rule(rule: Rule, firings: Firings) -> Json:
    return {
        "name": rule.name,
        "when": trigger_in_words(rule),
        "action": rule.action.text,
        "sends_input": bool(rule.action.devices),
        "learned": rule.origin is Origin.LEARNED,
        "tripwire": bool(guarded_by(rule)),
        "state": rule.state if rule.enabled else "off",
        "note": rule.note,
        "fired": firings.fired,
        "performed": firings.performed,
    }


def models(run_state: RunState) -> list[Json]:
    return [
        {
            "role": role,
            "backend": it.backend,
            "calls": it.calls,
            "failed": it.failed,
            "tokens": it.tokens,
            "error": it.error,
            "median_s": statistics.median(it.latencies_s) if it.latencies_s else None,
            "worst_s": max(it.latencies_s, default=None),
        }
        for role, it in run_state.calls.items()
    ]
