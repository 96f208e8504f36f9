"""Measures pixel gauges on a frame. Each is one or two OpenCV calls, as a reflex waits for it."""

import math
from collections import deque
from collections.abc import Collection
from functools import lru_cache

import cv2
import numpy as np

from saccade_core.observations import Kind, Probe, ProbeKey, Reading, Region
from saccade_drivers.sensors import Pixels

CHANGED_BY = 25  # of 255, in any channel: above a camera's noise and a codec's
CHANGE_PIXELS = 1 << 16  # a larger region is compared on an even grid of about this many
HISTORY_STEPS = 20  # the past is kept to a twentieth of a change gauge's period
GLANCE_REACH_S = 2.0  # how far back a glanced frame may lie


def matching(pixels: Pixels, probe: Probe) -> Pixels:
    """Not zero at the pixels that a color, dark or dark_count probe counts."""
    if probe.kind is Kind.COLOR:
        mask = cv2.inRange(pixels, *_colour_range(probe.text, probe.level))
    else:
        brightness = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        _, mask = cv2.threshold(brightness, math.ceil(probe.level) - 1, 1, cv2.THRESH_BINARY_INV)
    return np.asarray(mask, np.uint8)


def measure(pixels: Pixels, probe: Probe) -> float:
    """The value of a color, dark or dark_count probe."""
    mask = matching(pixels, probe)
    count = cv2.countNonZero(mask)
    return float(count) if probe.kind is Kind.DARK_COUNT else count / mask.size


@lru_cache(maxsize=4096)
def _colour_range(colour: str, tolerance: float) -> tuple[Pixels, Pixels]:
    middle = np.array(list(bytes.fromhex(colour[1:]))[::-1])
    low, high = np.clip([middle - int(tolerance), middle + int(tolerance)], 0, 255).astype(np.uint8)
    return low, high


def is_slow(probe: Probe, region: Region) -> bool:
    """Whether it is read only at the capture rate. What Glance cannot be shown needs no look."""
    since_glance = probe.kind is Kind.CHANGE and probe.text == "glance"
    return since_glance and region.width * region.height > CHANGE_PIXELS


def thinned(pixels: Pixels, region: Region | None = None) -> Pixels:
    """The pixels that a `change` gauge compares, as a copy. Thinning them again changes nothing."""
    if region:
        pixels = pixels[region.y : region.y + region.height, region.x : region.x + region.width]
    height, width, _ = pixels.shape
    stride = math.ceil(math.sqrt(height * width / CHANGE_PIXELS))
    while -(-height // stride) * -(-width // stride) > CHANGE_PIXELS:
        stride += 1
    return pixels[::stride, ::stride].copy()


def changed_share(before: Pixels, now: Pixels) -> float:
    same = cv2.inRange(cv2.absdiff(before, now), np.zeros(3), np.full(3, float(CHANGED_BY)))
    return 1 - cv2.countNonZero(same) / same.size


class _ChangeGauge:
    """How much a region differs from some time ago, or from when Glance last saw it."""

    def __init__(self, probe: Probe, source: str) -> None:
        self.source = source
        self.since_glance = probe.text == "glance"
        self._reach_s = GLANCE_REACH_S if self.since_glance else probe.level
        self._history: deque[tuple[float, Pixels]] = deque()
        self._glanced: Pixels | None = None

    def add(self, t: float, pixels: Pixels) -> None:
        sample = thinned(pixels)
        history = self._history
        if not history or history[-1][1].shape != sample.shape:
            history.clear()
            self._glanced = sample
        if len(history) > 1 and history[-1][0] - history[-2][0] < self._reach_s / HISTORY_STEPS:
            history.pop()
        history.append((t, sample))
        while len(history) > 1 and history[1][0] <= t - self._reach_s:
            history.popleft()

    def glanced(self, t: float) -> None:
        self._glanced = self._at(t)

    def value(self, t: float) -> float:
        before = self._glanced if self.since_glance else self._at(t - self._reach_s)
        now = self._history[-1][1]
        return 0.0 if before is None or before is now else changed_share(before, now)

    def _at(self, t: float) -> Pixels:
        earlier = (pixels for when, pixels in reversed(self._history) if when <= t + 1e-6)
        return next(earlier, self._history[0][1])


class PixelGauges:
    """Reads all pixel probes, and keeps the past that `change` gauges compare with."""

    def __init__(self) -> None:
        self._changes: dict[ProbeKey, _ChangeGauge] = {}

    def read(self, t: float, source: str, pixels: Pixels, probe: Probe) -> Reading:
        if probe.kind is not Kind.CHANGE:
            return Reading(probe.key, measure(pixels, probe))
        if probe.key not in self._changes:
            self._changes[probe.key] = _ChangeGauge(probe, source)
        change = self._changes[probe.key]
        change.add(t, pixels)
        return Reading(probe.key, change.value(t))

    def tick(self, t: float) -> list[Reading]:
        """The gauges that move with time alone."""
        return [Reading(key, change.value(t)) for key, change in self._changes.items()]

    def glanced(self, t: float, source: str) -> list[Reading]:
        """Glance was sent that source's frame of time `t`: the gauges that start again from 0."""
        readings = []
        for key, change in self._changes.items():
            if change.since_glance and change.source == source:
                change.glanced(t)
                readings.append(Reading(key, 0.0))
        return readings

    def keep(self, keys: Collection[ProbeKey]) -> None:
        self._changes = {key: change for key, change in self._changes.items() if key in keys}
