"""Runs tripwires in one process, as a live run does: their fit, gauges and rules, and the looks."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

from saccade.graph.messages import Crops
from saccade.learning.tripwires import Tripwires
from saccade_core.attention.events import Attention, Frame, ModelRequest, Percept, Role, Tick
from saccade_core.learning.editing import with_learned
from saccade_core.observations import Kind, Observation, Probe, Reading
from saccade_core.rules import Reflexes, RuleFile, RuleTable, State, parse_table
from saccade_drivers.perceivers.pixels import PixelGauges


class OfflineCapture(Protocol):
    def measure(self, probes: Iterable[Probe]) -> None: ...
    def look(self) -> None: ...


class TripwireLoop:
    """It starts with no rule, as a run on an empty home does, and writes no file."""

    def __init__(self, attention: Attention, capture: OfflineCapture) -> None:
        self._capture = capture
        self._tripwires, self._gauges = Tripwires(), PixelGauges()
        self._reflexes = Reflexes(attention.sources)
        if attention.learning.on:
            self._tripwires.attention = attention
        self._file, self._t = RuleFile("the tripwires", ""), 0.0

    def step(self, event: object) -> RuleTable | None:
        """Takes all that capture and Glance send. Gives the table, if it has changed."""
        match event:
            case Frame():
                self._tripwires.see(event)
            case Crops(t, source, crops):
                pairs = ((crop.pixels, probe) for crop in crops for probe in crop.probes)
                self._observe(t, [self._gauges.read(t, source, *pair) for pair in pairs])
            case Tick(t):
                self._observe(t, self._gauges.tick(t))
            case ModelRequest(t, Role.GLANCE, shots=shots):
                for shot in shots:
                    self._observe(t, self._gauges.glanced(shot.t, shot.source))
            case Percept():
                table = self._refit(event)
                values = {it.watch: math.nan for it in event.verdicts}
                values |= {it: float(it in event.watches) for it in sorted(event.judged)}
                keyed = {Probe(Kind.WATCH, text=it).key: value for it, value in values.items()}
                self._observe(event.t, [Reading(*it) for it in keyed.items()])
                return table
        return None

    def _refit(self, percept: Percept) -> RuleTable | None:
        drafts = [draft for refit in self._tripwires.learn(percept) for draft in refit.drafts]
        if not drafts:
            return None
        for draft in drafts:
            self._file = with_learned(self._file, replace(draft.rules[0], state=State.LIVE), draft)
        table = RuleTable(0, (self._file,))
        self._tripwires.follow(parse_table(table.files))
        self._reflexes.step(table)
        self._capture.measure(it for it in self._reflexes.probes if it.kind is Kind.CHANGE)
        return table

    def _observe(self, t: float, readings: list[Reading]) -> None:
        self._t = max(self._t, t)
        if self._reflexes.step(Observation(self._t, tuple(readings))):
            self._capture.look()
