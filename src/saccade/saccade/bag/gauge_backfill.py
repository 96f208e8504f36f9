"""Measures, on a bag's frames and crops, the pixel gauges that its run did not have."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from saccade.bag.reader import Bag, Entry
from saccade_core.attention.blindness import DOWN, FROZEN
from saccade_core.attention.events import Frame, Shot
from saccade_core.observations import (
    Observation,
    Probe,
    ProbeKey,
    Reading,
    Region,
    Source,
    source_of,
)
from saccade_drivers.perceivers.pixels import PixelGauges


def measure(
    bag: Bag,
    probes: list[Probe],
    sources: tuple[Source, ...],
    glances: Iterable[Shot] = (),
    gap_s: float = 0.0,
) -> Iterator[Observation]:
    """A probe is read from lossless crops where some cover it, and otherwise from whole frames.

    `glances` are the frames that Glance was sent, from which a change since then is measured.
    Of a source's frames, one in `gap_s` is read. While a camera is down, its probes are unknown.
    """
    glanced = {(shot.source, shot.t) for shot in glances}
    gauges = PixelGauges()
    cropped: set[ProbeKey] = set()
    streams = (_with_stalls(bag.entries({topic})) for topic in ("snippets", "frames", "footage"))
    for entry in _thinned(heapq.merge(*streams, key=lambda entry: entry.payload.t), gap_s):
        frame: Frame = entry.payload
        is_crop = entry.topic == "snippets"
        own = {
            probe: source
            for probe in probes
            if (source := source_of(probe, sources)) and source.name == frame.source
        }
        if frame.doubt == DOWN:
            gauges.keep({it.key for it in probes if it not in own})
            yield Observation(frame.t, tuple(Reading(it.key, math.nan) for it in own))
            continue
        shown = {
            probe: part
            for probe, source in own.items()
            if is_crop or probe.key not in cropped
            if (part := _within(probe.region or Region(0, 0, source.width, source.height), frame))
        }
        pixels = cv2.imdecode(np.frombuffer(frame.image, np.uint8), 1) if shown else None
        if pixels is None:
            if fading := gauges.tick(frame.t):  # a region that has come to rest has no more crops
                yield Observation(frame.t, tuple(fading))
            continue
        readings: dict[ProbeKey, Reading] = {it.probe: it for it in gauges.tick(frame.t)}
        for probe, part in shown.items():
            crop = pixels[part.y : part.y + part.height, part.x : part.x + part.width]
            readings[probe.key] = gauges.read(
                frame.t, frame.source, np.asarray(crop, np.uint8), probe
            )
            if is_crop:
                cropped.add(probe.key)
        yield Observation(frame.t, tuple(readings.values()))
        if not is_crop and (frame.source, frame.t) in glanced:
            yield Observation(frame.t, tuple(gauges.glanced(frame.t, frame.source)))


def _with_stalls(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A camera that has stopped counts as down. Its last frame is sent again as frozen, with the
    same header, where one that goes on delivering the very same picture has a new header."""
    last: dict[str, Frame] = {}
    for entry in entries:
        frame: Frame = entry.payload
        before = last.get(frame.source)
        if frame.doubt == FROZEN and (not before or frame.header == before.header):
            frame = before if before and before.t == frame.t else replace(frame, doubt=DOWN)
        last[frame.source] = frame
        yield replace(entry, payload=frame)


def _thinned(entries: Iterable[Entry], gap_s: float) -> Iterator[Entry]:
    """The last of each picture in each step of time, as that one stands until the next."""
    if not gap_s:
        yield from entries
        return
    step, last = 0.0, dict[object, Entry]()
    for entry in entries:
        if entry.payload.t // gap_s > step:
            yield from sorted(last.values(), key=lambda it: it.payload.t)
            step, last = entry.payload.t // gap_s, {}
        last[entry.topic, entry.payload.source, entry.payload.region] = entry
    yield from sorted(last.values(), key=lambda it: it.payload.t)


def _within(region: Region, frame: Frame) -> Region | None:
    """The region in the frame's own pixels, if the frame shows all of it."""
    part = region._replace(x=region.x - frame.region.x, y=region.y - frame.region.y)
    return part if part.fits(frame.region.width, frame.region.height) else None
