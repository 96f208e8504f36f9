"""The last minute: what was sensed, what was done, and what came of it."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

from saccade_core.attention.lines import cut
from saccade_core.observations import Observation, ProbeKey
from saccade_core.rules import Table

WINDOW_S = 60.0
ENTRIES_KEPT = 120  # of each kind, so that a busy one crowds out no other
ENTRY_CHARACTERS = 300
GAUGE_PERIOD_S = 1.0
GAUGES_KEPT = 40


@dataclass(frozen=True, slots=True)
class MemoryEntry:
    t: float
    kind: str  # signal, percept, command, outcome, utterance or gauges
    text: str


class WorkingMemory:
    def __init__(self) -> None:
        self.changes = 0
        self._entries: defaultdict[str, deque[MemoryEntry]] = defaultdict(
            lambda: deque(maxlen=ENTRIES_KEPT)
        )
        self._names: dict[ProbeKey, str] = {}  # of the gauges, by probe key
        self._values: dict[str, float] = {}
        self._ranges: dict[str, tuple[float, float]] = {}  # since the last entry of gauges
        self._gauges_t = -math.inf

    def add(self, t: float, kind: str, text: str) -> None:
        self.changes += 1
        self._entries[kind].append(MemoryEntry(t, kind, cut(text, ENTRY_CHARACTERS)))

    def follow(self, table: Table) -> None:
        read = {probe.key for probe in table.probes}
        wires = {it.gauge.name for rule in table.rules if rule.guards for it in rule.trigger}
        gauges = [it for it in table.gauges if it.probe.key in read and it.name not in wires]
        self._names = {gauge.probe.key: gauge.name for gauge in gauges[:GAUGES_KEPT]}
        self._values = {k: v for k, v in self._values.items() if k in self._names.values()}

    def observe(self, seen: Observation) -> None:
        """One entry a second gives each gauge's range, so that a short dip still shows."""
        for reading in seen.readings:
            name, value = self._names.get(reading.probe), reading.value
            if name and math.isfinite(value) and self._values.get(name) != value:
                self._values[name] = value
                low, high = self._ranges.get(name, (value, value))
                self._ranges[name] = min(low, value), max(high, value)
        if self._ranges and seen.t >= self._gauges_t + GAUGE_PERIOD_S:
            spans = (
                f"{name}={low:.3g}" + f"..{high:.3g}" * (high > low)
                for name, (low, high) in sorted(self._ranges.items())
            )
            self.add(seen.t, "gauges", " ".join(spans))
            self._gauges_t, self._ranges = seen.t, {}

    def gauges(self) -> str:
        return " ".join(f"{name}={value:.3g}" for name, value in sorted(self._values.items()))

    def entries(self, now: float) -> list[MemoryEntry]:
        kept = (it for kind in self._entries.values() for it in kind if it.t >= now - WINDOW_S)
        return sorted(kept, key=lambda entry: (entry.t, entry.kind))
