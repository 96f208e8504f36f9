"""Backtests a rule on bags."""

import contextlib
import heapq
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from saccade.bag.gauge_backfill import measure
from saccade.bag.reader import Bag
from saccade.learning.presses import presses
from saccade_core import clx
from saccade_core.attention.events import Percept
from saccade_core.commands import Command
from saccade_core.errors import BadInput
from saccade_core.learning.backtest import Backtest, Reference
from saccade_core.observations import (
    PIXEL_KINDS,
    Kind,
    Observation,
    Probe,
    ProbeKey,
    Reading,
    Source,
    source_of,
)
from saccade_core.rules import Rule, Table
from saccade_core.rules.definitions import probes_of
from saccade_core.rules.thinning import thresholds_of

PARTS_READ = 3  # of an hour at most, each


def latest_parts(home: Path) -> list[Path]:
    """The newest files of the home's bags, so that a run of weeks is not read whole."""
    ages = {}
    for path in home.glob("bags/*/*.mcap"):
        with contextlib.suppress(OSError):  # it has just been pruned
            ages[path] = path.stat().st_mtime
    ours = filter(_is_ours, sorted(ages, key=ages.__getitem__, reverse=True))
    return list(itertools.islice(ours, PARTS_READ))[::-1]


def _is_ours(path: Path) -> bool:
    try:
        Bag(path)
    except BadInput:
        return False
    return True


def backtest(
    rule: Rule, table: Table, paths: Iterable[Path], like: tuple[Source, ...] = ()
) -> Backtest:
    """If `like` is given, only recordings of the same sensors count, and bad ones are skipped."""
    result = Backtest(rule, table)
    for path in paths:
        try:
            bag = Bag(path)
            if not like or _served(rule, bag.sources) == _served(rule, like):
                _add(result, bag, path.name if path.is_dir() else path.parent.name)
        except BadInput:
            if not like:
                raise
    result.caveats = list(dict.fromkeys(result.caveats))
    return result


def _served(rule: Rule, sources: tuple[Source, ...]) -> list[object]:
    served = (source_of(probe, sources) for probe in probes_of(rule.inputs))
    return [it and (it.spec, it.width, it.height) for it in served]


def _add(result: Backtest, bag: Bag, name: str) -> None:
    probes = {it.key: it for it in probes_of(result.rule.inputs)}
    arrivals = {it.probe for it in thresholds_of(result.rule.inputs) if it.probe.device}
    commands: list[Command] = []
    percepts: list[Percept] = []
    first_t: dict[ProbeKey, float] = {}
    start_t = None
    for entry in bag.entries({"observations", "commands", "percepts"}):
        if isinstance(seen := entry.payload, Observation):
            start_t = seen.t if start_t is None else start_t
            first_t = {it.probe: seen.t for it in seen.readings if it.probe in probes} | first_t
            arrivals.difference_update(it.probe for it in seen.readings)
        else:
            (commands if isinstance(seen, Command) else percepts).append(seen)
    # A gauge that the run took up late is better measured afresh, from the start.
    late = {key for key in probes if first_t.get(key, float("inf")) > (start_t or 0.0) + 10}
    measured = [it for it in map(probes.__getitem__, sorted(late)) if it.kind in PIXEL_KINDS]
    watches = [it for it in probes.values() if it.kind is Kind.WATCH]
    if measured:
        result.caveats.append("measured on recorded frames, so a change between two is missed")
    if arrivals:
        result.caveats.append(f"{name} does not say when the topic's messages came")
    for probe in probes.values():
        if probe.key not in first_t and probe not in (*measured, *watches):
            result.caveats.append(f"{name} has no {probe.kind} readings for it")

    derived = {it.key for it in (*measured, *watches)}
    recorded = (
        replace(
            it.payload, readings=tuple(r for r in it.payload.readings if r.probe not in derived)
        )
        for it in bag.entries({"observations"})
    )
    glances = [shot for percept in percepts for shot in percept.shots]
    fresh = measure(bag, measured, bag.sources, glances) if measured else iter(())
    merged = heapq.merge(recorded, fresh, _verdicts(percepts, watches), key=lambda it: it.t)
    result.add(name, merged, commands, _references(result, bag, commands, percepts))


def _verdicts(percepts: list[Percept], watches: list[Probe]) -> Iterator[Observation]:
    for percept in percepts if watches else ():
        asked = {question.watch for question in percept.questions}
        known = (it for it in watches if it.text in asked)
        yield Observation(
            percept.t, tuple(Reading(it.key, it.text in percept.watches) for it in known)
        )


def _references(
    result: Backtest, bag: Bag, commands: list[Command], percepts: list[Percept]
) -> Iterator[Reference]:
    rule = result.rule
    if "look" in clx.verbs(rule.action.script):
        pairs = itertools.pairwise(percepts)
        changes = [now.t for before, now in pairs if now.watches != before.watches or now.escalate]
        yield Reference("changes of Glance's verdict", changes, early_s=2.0, late_s=0.5)
        return
    if result.keys:
        pressed = [t for t, key in presses(bag) if key in result.keys]
        yield Reference("your own key presses", pressed, early_s=1.0, late_s=0.25)
    alike = [it.t for it in commands if it.clx == rule.action.text and it.rule != rule.name]
    yield Reference("the same command from elsewhere", alike, early_s=1.0, late_s=1.0)
