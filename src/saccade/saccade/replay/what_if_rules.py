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
from saccade_core.rules import RuleFile, RuleTable, check_sources, parse_table, where

REFLEXES = "rule_executor"


class WhatIfRules:
    """Called with each recorded input of the reflexes, it gives what they are fed instead."""

    def __init__(self, bag: Bag, files: tuple[RuleFile, ...], warn: Callable[[str], None]) -> None:
        self._files = files
        table = parse_table(files)
        sources, recorded = bag.sources, _always_read(bag)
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


def _always_read(bag: Bag) -> set[ProbeKey]:
    """The probes that were read from the run's start to its end."""
    always: set[ProbeKey] | None = None
    ready = False
    for entry in bag.entries({"run", "demands"}):
        if entry.topic == "run":
            ready = entry.payload.phase is not Phase.STARTING
        elif entry.meta.node == REFLEXES:
            keys = {probe.key for probe in entry.payload.probes}
            always = keys & always if ready and always is not None else keys
    return always or set()
