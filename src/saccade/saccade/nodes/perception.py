"""Reads the pixel gauges, and puts all readings and ticks into one numbered order."""

import math
from collections.abc import Iterable
from typing import Any

from saccade.graph.messages import Crops, Demand, Findings, Meta
from saccade.ros.node import AgentNode
from saccade_core.attention.events import Attention, ModelRequest, Percept, Role, Tick
from saccade_core.observations import PICTURE_KINDS, Kind, Observation, Probe, Reading
from saccade_core.topic_probes import DEVICE_MARK
from saccade_drivers.perceivers.pixels import PixelGauges

RESTATE_PERIOD_S = 5.0  # all readings are sent again, which mends what a slow reader lost


class Perception(AgentNode):
    name = "perception"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._gauges = PixelGauges()
        self._wanted: dict[str, frozenset[str]] = {}  # probe keys, by the node that asks
        self._latest: dict[str, Reading] = {}
        self._verdicts: dict[str, float] = {}  # by the key of the watch's probe
        self._unknown_since: dict[str, float] = {}  # by the key of a probe whose camera has stopped
        self._t = 0.0
        self._restated = -math.inf

    def on_crops(self, crops: Crops, meta: Meta) -> None:
        readings = [
            self._gauges.read(crops.t, crops.source, crop.pixels, probe)
            for crop in crops.crops
            for probe in crop.probes
        ]
        self._observe(crops.t, self._current(crops.t, readings))

    def on_findings(self, findings: Findings, meta: Meta) -> None:
        self._observe_each(findings.t, self._current(findings.t, findings.readings))

    def on_states(self, states: Findings, meta: Meta) -> None:
        for reading in states.readings:
            if math.isnan(reading.value) and reading.probe.partition("|")[0] in PICTURE_KINDS:
                self._unknown_since[reading.probe] = states.t
        self._observe_each(states.t, states.readings)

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
        batch: dict[str, Reading] = {}
        for reading in readings:
            if reading.probe in batch:
                self._observe(t, batch.values())
                batch = {}
            batch[reading.probe] = reading
        if batch:
            self._observe(t, batch.values())

    def on_ticks(self, tick: Tick, meta: Meta) -> None:
        self._forget_unwanted()
        readings = {reading.probe: reading for reading in self._known(self._gauges.tick(tick.t))}
        if tick.t >= self._restated + RESTATE_PERIOD_S:
            self._restated = tick.t
            readings = self._latest | readings
        self._observe(tick.t, readings.values())

    def on_model_requests(self, request: ModelRequest, meta: Meta) -> None:
        for shot in request.shots if request.role is Role.GLANCE else ():
            if resets := self._known(self._gauges.glanced(shot.t, shot.source)):
                self._observe(request.t, resets)

    def on_percepts(self, percept: Percept, meta: Meta) -> None:
        asked = (question.watch for question in percept.questions)
        self._judged({_watch_key(it): float(it in percept.watches) for it in asked})

    def on_attention(self, attention: Attention, meta: Meta) -> None:
        kept = {_watch_key(watch.name) for watch in attention.watches}
        self._judged({key: value for key, value in self._verdicts.items() if key in kept})

    def _judged(self, verdicts: dict[str, float]) -> None:
        """A watch that was not asked about, as it rests or is gone, is unknown."""
        before, self._verdicts = self._verdicts, verdicts
        wanted = frozenset[str]().union(*self._wanted.values())
        changed = sorted(key for key in wanted if before.get(key) != verdicts.get(key))
        if changed:
            self._observe(self._t, [Reading(key, verdicts.get(key, math.nan)) for key in changed])

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        fresh = meta.number == 1  # a node that was restarted knows no reading
        before = frozenset[str]() if fresh else self._wanted.get(meta.node, frozenset())
        self._wanted[meta.node] = frozenset(probe.key for probe in demand.probes)
        self._forget_unwanted()
        # Capture answers the same demand, and its answer may have got here first.
        new = sorted(self._wanted[meta.node] - before)
        new += [key for key in self._latest if DEVICE_MARK in key and _probe_key(key) in new]
        standing = self._latest | {key: Reading(key, it) for key, it in self._verdicts.items()}
        if known := [standing[key] for key in new if key in standing]:
            self._observe(self._t, known)

    def _forget_unwanted(self) -> None:
        wanted = frozenset[str]().union(*self._wanted.values())
        self._latest = {key: it for key, it in self._latest.items() if _probe_key(key) in wanted}
        self._unknown_since = {key: t for key, t in self._unknown_since.items() if key in wanted}
        self._gauges.keep(wanted)

    def _observe(self, t: float, readings: Iterable[Reading]) -> None:
        self._t = max(self._t, t)
        observation = Observation(self._t, tuple(readings))
        self.send("observations", observation)
        self._latest.update((reading.probe, reading) for reading in observation.readings)
        awaited = self._wanted.get("actuator", frozenset())
        if answers := tuple(it for it in observation.readings if it.probe in awaited):
            self.send("awaited", Observation(self._t, answers))


def _probe_key(key: str) -> str:
    """The reading of one device is wanted for as long as its `diagnostics` probe is."""
    return key.partition(DEVICE_MARK)[0] if key.startswith(Kind.DIAGNOSTIC) else key


def _watch_key(name: str) -> str:
    return Probe(Kind.WATCH, text=name).key


NODE = Perception
