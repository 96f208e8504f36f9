"""Puts other rules in place of the recorded ones, and measures what only they ask for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from saccade.bag.reader import Bag, Entry
from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Phase
from saccade.replay.comparison import Comparison
from saccade.replay.core_replay import UNMATCHED_S, Emit, is_input
from saccade_core.commands import Command, Origin
from saccade_core.observations import PIXEL_KINDS, Observation, Probe, ProbeKey, source_of
from saccade_core.rules import Reflexes, RuleFile, RuleTable, check_sources, parse_table, where
from saccade_core.rules.expressions import timed_parts
from saccade_core.rules.thinning import EVERY_CHANGE, thresholds

REFLEXES = "rule_executor"
OWN_TICK_S = 0.05  # a recorded observation that follows a check this closely serves for it


class WhatIfRules:
    """Called with each recorded input of the reflexes, it gives what they are fed instead."""

    def __init__(self, bag: Bag, files: tuple[RuleFile, ...], warn: Callable[[str], None]) -> None:
        self._files = files
        table = parse_table(files)
        sources, (recorded, unthinned) = bag.sources, _always_read(bag)
        for warning in (*table.warnings, *check_sources(table, sources)):
            warn(warning)

        new = [probe for probe in table.probes if probe.key not in recorded]
        measured = [p for p in new if p.kind in PIXEL_KINDS and source_of(p, sources)]
        for probe in measured:
            warn(
                f"{where(table, probe)}: this gauge was not recorded, so it is measured on the "
                "bag's frames and crops: a change that fell between two of them is missed"
            )
        # A rule that can never fire would otherwise pass for one that changes nothing.
        self.lacks = [
            f"{where(table, probe)}: the bag lacks {probe.kind} readings for this rule"
            for probe in new
            if probe not in measured
        ]
        wanted = thresholds(table)
        for probe in (it for it in table.probes if it.key in recorded):
            needs = [it for it in wanted if it.probe.of_device("") == probe.key]
            if any(it.probe not in recorded for it in needs if it.probe.device):
                cause = "the bag does not say when this gauge's messages came"
                self.lacks.append(f"{where(table, probe)}: {cause}")
            elif probe.key not in unthinned and any(it.value == EVERY_CHANGE for it in needs):
                warn(f"{where(table, probe)}: if this topic was fast, the bag has it thinned")
        timed = any(timed_parts(it.expression) for rule in table.rules for it in rule.trigger)
        self._clock = Reflexes() if timed else None  # it says when the other rules need a tick
        for lack in self.lacks:
            warn(lack)
        self._judges_learned = any(rule.origin is Origin.LEARNED for rule in table.rules)
        self._warn, self._told = warn, False
        self._measured_keys = {probe.key for probe in measured}
        self._measurements = _measure(bag, measured)
        self._next = next(self._measurements, None)
        self._t = 0.0

    def leaves_out(self, recorded: object) -> bool:
        """What the run learned is no difference from a file that holds only the user's rules."""
        learned = isinstance(recorded, Command) and recorded.origin is Origin.LEARNED
        if learned and not (self._judges_learned or self._told):
            self._told = True
            self._warn("the run's learned rules are left out, as the other rules hold none")
        return learned and not self._judges_learned

    def __call__(self, recorded: object) -> Iterator[object]:
        for event in self._events(recorded):
            if self._clock and isinstance(event, Observation | RuleTable):
                until_t = event.t - OWN_TICK_S if isinstance(event, Observation) else -math.inf
                while (due := self._clock.next_check) < until_t:
                    self._clock.step(tick := Observation(due))
                    yield tick
                self._clock.step(event)
            yield event

    def _events(self, recorded: object) -> Iterator[object]:
        if isinstance(recorded, RuleTable):
            yield replace(recorded, files=self._files)
        elif isinstance(recorded, Observation):
            while self._next and self._next.t <= recorded.t:
                self._t = max(self._t, self._next.t)
                yield Observation(self._t, self._next.readings)
                self._next = next(self._measurements, None)
            self._t = recorded.t
            kept = (it for it in recorded.readings if it.probe not in self._measured_keys)
            yield Observation(recorded.t, tuple(kept))
        else:
            yield recorded


class ColdStart:
    """Past a gap, the state of the recorded reflexes is lost. So the recorded rules and the other
    ones both start afresh there, and what differs is the rules' doing alone."""

    def __init__(self, other: WhatIfRules, emit: Emit) -> None:
        self._other, self._emit = other, emit
        self._cores = DECIDERS[REFLEXES].core(), DECIDERS[REFLEXES].core()
        self.comparisons = {"commands": Comparison("commands", exact=False)}

    def take(self, entry: Entry) -> None:
        if is_input(REFLEXES, entry):
            comparison = self.comparisons["commands"]
            recorded = self._cores[0].step(entry.payload)
            comparison.recorded.extend(it for it in recorded if not self._other.leaves_out(it))
            for event in self._other(entry.payload):
                for command in self._cores[1].step(event):
                    comparison.replayed.append(command)
                    self._emit("commands", command)
            comparison.settle(getattr(entry.payload, "t", 0.0) - UNMATCHED_S)

    def finish(self) -> None:
        self.comparisons["commands"].settle(math.inf)


def _measure(bag: Bag, probes: list[Probe]) -> Iterator[Observation]:
    if probes:
        from saccade.bag.gauge_backfill import measure  # OpenCV

        yield from measure(bag, probes, bag.sources)


def _always_read(bag: Bag) -> tuple[set[ProbeKey], set[ProbeKey]]:
    """The probes that were read from the run's start to its end, and those left unthinned."""
    always: set[ProbeKey] | None = None
    unthinned: set[ProbeKey] = set()
    ready = False
    for entry in bag.entries({"run", "demands"}):
        if entry.topic == "run":
            ready = entry.payload.phase is not Phase.STARTING
        elif entry.meta.node == REFLEXES:
            marks = entry.payload.thresholds
            keys = {it.key for it in entry.payload.probes} | {it.probe for it in marks}
            always = keys & always if ready and always is not None else keys
            unthinned = {it.probe for it in marks if it.value == EVERY_CHANGE}
    return always or set(), unthinned
