"""Keeps the gauges of topics unknown through a gap or a jump, so that no hold runs across it."""

import math
from collections.abc import Collection, Mapping

from saccade_core.observations import Kind, Probe, ProbeKey, Reading


class Interruptions:
    """A gauge with a `max_age` is left to it: the user has said how long its value lasts."""

    def __init__(self) -> None:
        self._topics: dict[ProbeKey, str] = {}
        self._unknown: frozenset[str] = frozenset()  # replaced whole, as other threads read it

    def plan(self, topics: Mapping[Probe, str]) -> None:
        self._topics = {
            probe.key: topic
            for probe, topic in topics.items()
            if probe.kind is Kind.DIAGNOSTIC
            or (probe.kind in (Kind.TOPIC, Kind.NAMED) and not probe.level)
        }

    def begin(self, topics: Collection[str]) -> None:
        self._unknown |= frozenset(topics)

    def end(self, topics: Collection[str]) -> bool:
        """Whether any of them had been unknown."""
        if self._unknown.isdisjoint(topics):
            return False
        self._unknown -= frozenset(topics)
        return True

    def applied(self, readings: list[Reading]) -> list[Reading]:
        if not (unknown := self._unknown):
            return readings
        return [
            Reading(it.probe, math.nan)
            if self._topics.get(it.probe.of_device("")) in unknown
            else it
            for it in readings
        ]
