"""Reads the pixel gauges, and puts all readings and ticks into one numbered order."""

import math
from collections.abc import Callable, Iterable

from saccade.graph.messages import Crops, Demand, Glanced, Readings, WatchStates
from saccade_core.attention.duplicate_watches import wording_key
from saccade_core.attention.events import Tick
from saccade_core.observations import PICTURE_KINDS, Kind, Observation, ProbeKey, Reading
from saccade_drivers.perceivers.pixels import PixelGauges

RESTATE_PERIOD_S = 5.0  # all readings are sent again, which mends what a slow reader lost


class Observer:
    """What the `perception` node does. `find` runs it without ROS."""

    def __init__(self, send: Callable[[str, Observation], object]) -> None:
        self._send = send
        self._gauges = PixelGauges()
        self._wanted: dict[str, frozenset[ProbeKey]] = {}  # by the node that asks
        self._latest: dict[ProbeKey, Reading] = {}
        self._verdicts: dict[str, float] = {}  # of the watches, by their `wording_key`
        self._unknown_since: dict[ProbeKey, float] = {}  # of probes whose camera has stopped
        self._t = 0.0
        self._restated = -math.inf

    def on_crops(self, crops: Crops) -> None:
        readings = [
            self._gauges.read(crops.t, crops.source, crop.pixels, probe)
            for crop in crops.crops
            for probe in crop.probes
        ]
        self._observe(crops.t, self._current(crops.t, readings))

    def on_recognitions(self, found: Readings) -> None:
        self._observe_each(found.t, self._current(found.t, found.readings))

    def on_readings(self, sensed: Readings) -> None:
        for reading in sensed.readings:
            if math.isnan(reading.value) and reading.probe.kind in PICTURE_KINDS:
                self._unknown_since[reading.probe] = sensed.t
        self._observe_each(sensed.t, sensed.readings)

    def _current(self, t: float, readings: Iterable[Reading]) -> list[Reading]:
        """Less those that a slow perceiver gives of a picture from before its camera stopped."""
        current = [it for it in readings if t >= self._unknown_since.get(it.probe, t)]
        for reading in current:
            self._unknown_since.pop(reading.probe, None)
        return current

    def _known(self, readings: Iterable[Reading]) -> list[Reading]:
        return [it for it in readings if it.probe not in self._unknown_since]

    def _observe_each(self, t: float, readings: Iterable[Reading]) -> None:
        """A word is 1 and then 0 in one breath: each value needs an observation of its own."""
        batch: dict[ProbeKey, Reading] = {}
        for reading in readings:
            if reading.probe in batch:
                self._observe(t, batch.values())
                batch = {}
            batch[reading.probe] = reading
        if batch:
            self._observe(t, batch.values())

    def on_ticks(self, tick: Tick) -> None:
        self._forget_unwanted()
        readings = {reading.probe: reading for reading in self._known(self._gauges.tick(tick.t))}
        if tick.t >= self._restated + RESTATE_PERIOD_S:
            self._restated = tick.t
            readings = self._latest | readings
        self._observe(tick.t, readings.values())

    def on_glanced(self, glanced: Glanced) -> None:
        for shot in glanced.shots:
            if resets := self._known(self._gauges.glanced(shot.t, shot.source)):
                self._observe(glanced.t, resets)

    def on_watch_states(self, states: WatchStates) -> None:
        """A watch that is neither met nor unmet, as it rests or is gone, is unknown."""
        verdicts = {wording_key(it): float(it in states.met) for it in states.met + states.unmet}
        before, self._verdicts = self._verdicts, verdicts
        wanted = frozenset[ProbeKey]().union(*self._wanted.values())
        changed = [
            Reading(key, verdicts.get(words, math.nan))
            for key, words in _watches_among(wanted)
            if before.get(words) != verdicts.get(words)
        ]
        if changed:
            self._observe(self._t, changed)

    def on_demands(self, demand: Demand, node: str, *, fresh: bool) -> None:
        """A node that is `fresh`, as after a restart, knows no reading."""
        before = frozenset[ProbeKey]() if fresh else self._wanted.get(node, frozenset())
        self._wanted[node] = frozenset(probe.key for probe in demand.probes)
        self._forget_unwanted()
        # Capture answers the same demand, and its answer may have got here first.
        new = sorted(self._wanted[node] - before)
        new += [key for key in self._latest if key.device and key.of_device("") in new]
        judged = ((key, self._verdicts.get(words)) for key, words in _watches_among(new))
        standing = self._latest | {key: Reading(key, it) for key, it in judged if it is not None}
        if known := [standing[key] for key in new if key in standing]:
            self._observe(self._t, known)

    def _forget_unwanted(self) -> None:
        wanted = frozenset[ProbeKey]().union(*self._wanted.values())
        self._latest = {key: it for key, it in self._latest.items() if key.of_device("") in wanted}
        self._unknown_since = {key: t for key, t in self._unknown_since.items() if key in wanted}
        self._gauges.keep(wanted)

    def _observe(self, t: float, readings: Iterable[Reading]) -> None:
        self._t = max(self._t, t)
        observation = Observation(self._t, tuple(readings))
        self._send("observations", observation)
        self._latest.update((reading.probe, reading) for reading in observation.readings)
        awaited = self._wanted.get("actuator", frozenset())
        if answers := tuple(it for it in observation.readings if it.probe in awaited):
            self._send("awaited", Observation(self._t, answers))


def _watches_among(keys: Iterable[ProbeKey]) -> list[tuple[ProbeKey, str]]:
    """A gauge may name its watch as a duplicate of it is written."""
    return sorted((key, wording_key(key.text)) for key in keys if key.kind is Kind.WATCH)
