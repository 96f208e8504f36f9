"""Opens a video or a sound file, and plays its tracks on one timeline."""

import heapq
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import av
from av.container import InputContainer

from saccade_core.timeline import DATES_NS, Broken, Stamped, play
from saccade_drivers.sensors import Picture, Sample, Sound

_HELD_S = 0.15  # a chunk of sound may end this long before the frame that completes it

_Sample = TypeVar("_Sample", bound=Sample)
_Given = TypeVar("_Given", bound=Sample, covariant=True)


class Track(Protocol[_Given]):
    """It gives its frames with their stamps, and makes samples of them once they have a time."""

    def frames(self) -> Iterator[Stamped[Any]]: ...

    def take(self, frame: Any, t: float) -> Iterable[_Given]: ...

    def break_off(self, t: float) -> Iterable[_Given]: ...

    def end(self) -> Iterable[_Given]: ...


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """FFmpeg gets the bytes alone. A name could be taken for a URL, a pattern or a format."""
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as file:
        # With no protocol allowed, a playlist cannot send FFmpeg to other files or to the network.
        options = {"protocol_whitelist": "none"}
        with av.open(file, "r", container_options=options, metadata_errors="replace") as container:
            yield container


def stamp_ns(frame: av.VideoFrame | av.AudioFrame) -> int | None:
    if frame.pts is None or not frame.time_base:
        return None
    return round(frame.pts * frame.time_base * 10**9)


def play_tracks(path: Path, *tracks: Track[_Sample]) -> Iterator[_Sample]:
    """In order of time. Each track plays to its own end."""
    created_ns = _created_ns(path)
    held: list[tuple[float, int, _Sample]] = []
    arrivals = count()
    origin_ns, jumps = created_ns, 0  # the run's time 0 on the recording's clock, if it has one
    held_s = _HELD_S * (len(tracks) > 1)
    for event in play(str(path), logging.warning, *map(_lane, tracks)):
        track = tracks[event.lane]
        if isinstance(event, Broken):
            samples = track.break_off(event.t)
        elif event.item is None:
            samples = track.end()
        else:
            samples = track.take(event.item, event.t)
            if event.lane == 0 or event.jumps > jumps:
                origin_ns, jumps = 0 if event.jumps else created_ns, event.jumps
                if event.stamp_ns in DATES_NS:
                    origin_ns = event.stamp_ns - round(event.t * 1e9)
        for sample in samples:
            dated = _dated(sample, origin_ns)
            heapq.heappush(held, (sample.t or 0.0, next(arrivals), dated))
        while held and held[0][0] <= event.t - held_s:
            yield heapq.heappop(held)[2]
    while held:
        yield heapq.heappop(held)[2]


def _lane(track: Track[Sample]) -> Iterator[Stamped[Any]]:
    yield from track.frames()
    yield Stamped(None, None)


def _dated(sample: _Sample, origin_ns: int) -> _Sample:
    if origin_ns and isinstance(sample, Picture | Sound):
        dated: Sample = replace(sample, recorded_ns=origin_ns + round((sample.t or 0.0) * 1e9))
        return cast(_Sample, dated)
    return sample


def _created_ns(path: Path) -> int:
    """When the recording began, or 0. A time with no zone could be anywhere's."""
    with open_media(path) as container:
        tags = {name.lower(): value for name, value in container.metadata.items()}
    if "com.android.version" in tags:  # some phones state the start, and some the end
        return 0
    for name in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            created = datetime.fromisoformat(tags[name])
            if created.tzinfo and (ns := round(created.timestamp() * 1e6) * 1000) in DATES_NS:
                return ns
    return 0
