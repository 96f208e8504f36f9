"""The values that a draft's gauges have now, and whether its trigger holds."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, Protocol

import cv2
import numpy as np

from saccade.editing.last_recording import LastRecording
from saccade.settings import Settings
from saccade.web.plots import plots_of
from saccade.web.routing import Json
from saccade.web.traces import number
from saccade_core.attention.events import Frame
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Observation, Probe, Reading, Region, source_of
from saccade_core.rules import Rule, Table
from saccade_core.rules.expressions import Reference, keys_read, timed_parts, window_s
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.thinning import thresholds
from saccade_core.topic_probes import is_topic
from saccade_drivers import registry
from saccade_drivers.perceivers import pixels as gauges
from saccade_drivers.sensors import Pixels

COLOURFUL = 48  # of 255, between a pixel's highest channel and its lowest
COLOURFUL_SHARE = 0.03
STALE_S = 3.0  # without a request, after which windows start afresh
_OF_PIXELS = (Kind.COLOR, Kind.DARK, Kind.CHANGE, Kind.NUMBER)


class LiveTopics(Protocol):
    """Reads topics that no saved rule does. Only a running agent has one."""

    def read(
        self, probes: Sequence[Probe], marks: Sequence[Reading]
    ) -> tuple[list[Reading], list[str]]:
        """Their latest readings, and what keeps any of them unknown."""

    def topics(self) -> dict[str, str]:
        """Those of the ROS graph, with their types."""


class Previews:
    """With the agent's own perceivers, though on the JPEG frames that the page has."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings, self._clock = settings, clock
        self._values = GaugeValues()

    def read(self, rule: Rule, scene: LastRecording, live_topics: LiveTopics | None) -> Json:
        table = Table(rules=(rule,))
        plots, notes = plots_of(table), list[str]()
        probes = [it.probe for it in rule.measured]
        of_topics = [
            it for it in probes if live_topics and it.kind is Kind.TOPIC and is_topic(it.source)
        ]
        readings = dict(scene.readings)
        if live_topics and of_topics:
            heard, notes = live_topics.read(of_topics, thresholds(table))
            readings |= {it.probe: it for it in heard}
        for gauge in rule.measured:
            source = source_of(gauge.probe, scene.sources)
            frames = scene.frames.get(source.name) if source else None
            if frames and gauge.probe.kind in _OF_PIXELS:
                value = self._measure(gauge.probe, frames, scene.t)
                readings[gauge.probe.key] = Reading(gauge.probe.key, value)
            elif gauge.probe.key not in readings and gauge.probe not in of_topics:
                notes.append(f"{gauge.name} gets its first value once an agent runs this rule")
        if self._clock() > self._values.t + STALE_S:
            self._values = GaugeValues()
        values = self._values
        values.follow((*rule.inputs, *(it.gauge for it in plots)))
        keys = (key for it in rule.inputs for key in keys_read(Reference(it)))
        unknown = {key: Reading(key, math.nan) for key in keys}
        values.observe(Observation(self._clock(), tuple((unknown | readings).values())))
        timed = [part for it in rule.inputs for part in timed_parts(Reference(it))]
        is_known = values.know(rule.trigger)
        if scene.ended_unix_s and any(it.name != "known" for it in timed):
            is_known = False
            notes.append("one recorded moment cannot show what takes time: try it on the past")
        elif not is_known and (longest_s := max(map(window_s, timed), default=0.0)):
            notes.append(f"its window is unknown until it has filled, after {longest_s:g} s")
        return {
            "values": [it.told() | {"value": number(values.of(it.gauge))} for it in plots],
            "holds": values.meet(rule.trigger) if is_known else None,
            "notes": notes,
        }

    def _measure(self, probe: Probe, frames: Sequence[Frame], now: float) -> float:
        pixels = crop(frames[-1], probe.region)
        if probe.kind is Kind.CHANGE:
            then = max(now, frames[-1].t) - (probe.level or 1.0)
            earlier = next((it for it in reversed(frames) if it.t <= then), frames[0])
            before = crop(earlier, probe.region)
            return gauges.changed_share(gauges.thinned(before), gauges.thinned(pixels))
        if probe.kind is Kind.NUMBER:
            region = probe.region or frames[-1].region
            return float(self._reader.read(pixels, region, [probe])[0].value)
        return gauges.measure(pixels, probe)

    @cached_property
    def _reader(self) -> Any:
        return registry.load("perceiver", Kind.NUMBER)(self._settings)


def crop(frame: Frame, region: Region | None) -> Pixels:
    whole = frame.region
    x, y, width, height = region = region or whole
    if min(width, height) < 1 or not region.fits(whole.width, whole.height):
        raise BadInput(
            f"the region should have an area, within the {whole.width}x{whole.height} picture"
        )
    return _decoded(frame.image)[y : y + height, x : x + width].copy()


@lru_cache(maxsize=2)
def _decoded(image: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(image, np.uint8), 1), np.uint8)


def own_colour(pixels: Pixels) -> str:
    """The commonest. A bar or a lamp on a grey ground is what was meant, however low it stands."""
    flat = gauges.thinned(pixels).reshape(-1, 3)
    colourful = flat[np.ptp(flat, axis=1) >= COLOURFUL]
    flat = colourful if len(colourful) >= COLOURFUL_SHARE * len(flat) else flat
    cells = (flat // 32).astype(int) @ [64, 8, 1]
    blue, green, red = np.median(flat[cells == np.bincount(cells).argmax()], axis=0).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"
