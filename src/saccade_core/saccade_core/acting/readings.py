"""The standing readings of the probes that the actuator wants."""

import math
from collections.abc import Iterable

from saccade_core.observations import Probe, ProbeKey, Reading


class LatestReadings:
    def __init__(self) -> None:
        self.wanted: tuple[Probe, ...] = ()
        self._readings: dict[ProbeKey, Reading] = {}

    def want(self, probes: Iterable[Probe]) -> None:
        """Forgets the others: no one keeps their readings up to date."""
        wanted = tuple(dict.fromkeys(probes))
        if wanted != self.wanted:
            self.wanted = wanted
            self._readings = {probe.key: self.of(probe) for probe in wanted}

    def see(self, readings: Iterable[Reading]) -> bool:
        """Whether any of them was wanted."""
        seen = {reading.probe: reading for reading in readings if reading.probe in self._readings}
        self._readings |= seen
        return bool(seen)

    def of(self, probe: Probe) -> Reading:
        return self._readings.get(probe.key) or Reading(probe.key, math.nan)
