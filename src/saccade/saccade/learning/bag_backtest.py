"""Backtests a rule on bags."""

import contextlib
import heapq
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from saccade.bag.gauge_backfill import measure
from saccade.bag.reader import Bag
from saccade.graph.messages import Demand
from saccade.learning.presses import presses
from saccade_core import clx
from saccade_core.attention.duplicate_watches import wording_key
from saccade_core.attention.events import Percept
from saccade_core.commands import Command
from saccade_core.errors import BadInput
from saccade_core.learning.backtest import Backtest, ExpectedFirings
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
from saccade_core.rules.thinning import EVERY_CHANGE, thresholds, thresholds_of

PARTS_READ = 3  # of an hour at most, each
MISSED = "missed"  # the last word of a caveat about what lies between two readings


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
                add_bag(result, bag, path.name if path.is_dir() else path.parent.name)
        except BadInput:
            if not like:
                raise
    result.caveats = list(dict.fromkeys(result.caveats))
    return result


def _served(rule: Rule, sources: tuple[Source, ...]) -> list[object]:
    served = (source_of(probe, sources) for probe in probes_of(rule.inputs))
    return [it and (it.spec, it.width, it.height) for it in served]


def add_bag(result: Backtest, bag: Bag, name: str, gap_s: float = 0.0) -> list[Command]:
    """Gives the recorded commands. A gauge that must be measured is read once in `gap_s`."""
    probes = {it.key: it for it in probes_of(result.rule.inputs)}
    arrivals = {it.probe for it in thresholds_of(result.rule.inputs) if it.probe.device}
    commands: list[Command] = []
    percepts: list[Percept] = []
    first_t: dict[ProbeKey, float] = {}
    start_t = None
    needs = {it for it in thresholds(Table(rules=(result.rule,))) if not it.probe.device}
    thinned: set[ProbeKey] = set()
    for entry in bag.entries({"observations", "commands", "percepts", "demands"}):
        if isinstance(seen := entry.payload, Observation):
            start_t = seen.t if start_t is None else start_t
            first_t = {it.probe: seen.t for it in seen.readings if it.probe in probes} | first_t
            arrivals.difference_update(it.probe for it in seen.readings)
        elif isinstance(seen, Demand):
            read, marks = {it.key for it in seen.probes}, set(seen.thresholds)
            coarse = (it.probe for it in needs - marks if it.probe in read)
            thinned.update(it for it in coarse if Reading(it, EVERY_CHANGE) not in marks)
        else:
            (commands if isinstance(seen, Command) else percepts).append(seen)
    # A gauge that the run took up late is better measured afresh, from the start.
    late = {key for key in probes if first_t.get(key, float("inf")) > (start_t or 0.0) + 10}
    measured = [it for it in map(probes.__getitem__, sorted(late)) if it.kind in PIXEL_KINDS]
    watches = [it for it in probes.values() if it.kind is Kind.WATCH]
    if measured:
        frames = f"a recorded frame every {gap_s:g} s" if gap_s else "recorded frames"
        result.caveats.append(f"measured on {frames}, so a change between two is {MISSED}")
    if thinned:
        result.caveats.append(
            f"a fast topic was recorded thinned, so a brief spike may be {MISSED}"
        )
    if arrivals:
        result.caveats.append(f"{name} does not say when the topic's messages came")
    for probe in probes.values():
        if probe.key not in first_t and probe not in (*measured, *watches):
            result.caveats.append(f"{name} has no {probe.kind} readings for it")

    derived = {it.key for it in (*measured, *watches)}
    recorded = _recorded(bag, probes.keys() - derived, derived)
    glances = [shot for percept in percepts for shot in percept.shots]
    fresh = measure(bag, measured, bag.sources, glances, gap_s) if measured else iter(())
    merged = heapq.merge(recorded, fresh, _verdicts(percepts, watches), key=lambda it: it.t)
    result.add(name, merged, commands, _references(result, bag, commands, percepts))
    return commands


def _recorded(bag: Bag, needed: set[ProbeKey], unwanted: set[ProbeKey]) -> Iterator[Observation]:
    """A gauge that the run stopped reading is unknown from then on, and not its last value."""
    demands: dict[str, set[ProbeKey]] = {}
    dropped, t = set[ProbeKey](), 0.0
    for entry in bag.entries({"observations", "demands"}):
        if isinstance(seen := entry.payload, Observation):
            t = seen.t
            kept = (it for it in seen.readings if it.probe not in unwanted)
            yield replace(seen, readings=tuple(it for it in kept if it.probe not in dropped))
            continue
        before = set[ProbeKey]().union(*demands.values())
        demands[entry.meta.node] = {it.key for it in seen.probes} & needed
        dropped = (dropped | before).difference(*demands.values())
        if ended := dropped & before:
            yield Observation(t, tuple(Reading(key, math.nan) for key in ended))


def _verdicts(percepts: list[Percept], watches: list[Probe]) -> Iterator[Observation]:
    for percept in percepts if watches else ():
        met = {
            wording_key(it.watch): float(it.watch in percept.watches) for it in percept.questions
        }
        met |= {wording_key(it.watch): math.nan for it in percept.verdicts if it.unknown}
        known = ((it.key, met.get(wording_key(it.text))) for it in watches)
        yield Observation(percept.t, tuple(Reading(key, it) for key, it in known if it is not None))


def _references(
    result: Backtest, bag: Bag, commands: list[Command], percepts: list[Percept]
) -> Iterator[ExpectedFirings]:
    rule = result.rule
    if "look" in clx.verbs(rule.action.script):
        pairs = itertools.pairwise(percepts)
        changes = [now.t for before, now in pairs if now.watches != before.watches or now.escalate]
        yield ExpectedFirings("changes of Glance's verdict", changes, early_s=2.0, late_s=0.5)
        return
    if result.keys:
        pressed = [t for t, key in presses(bag) if key in result.keys]
        yield ExpectedFirings("your own key presses", pressed, early_s=1.0, late_s=0.25)
    alike = [it.t for it in commands if it.clx == rule.action.text and it.rule != rule.name]
    yield ExpectedFirings("the same command from elsewhere", alike, early_s=1.0, late_s=1.0)
