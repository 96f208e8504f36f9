"""A bag or a video, opened as `--sensor` would open it, and the clock that dates its moments."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import pairwise
from operator import itemgetter
from typing import cast

from saccade.bag.storage import Stream
from saccade.capture.recording_clock import SAME_WITHIN_NS
from saccade.capture.sources import sources_of
from saccade.find.recordings import Recording
from saccade.robot.bag_sensor import BagSensor
from saccade.settings import Settings
from saccade_core.observations import Source
from saccade_drivers import extras, registry
from saccade_drivers.sensors import Picture, Sample, Sensor, Sound

Origins = list[tuple[float, int | None]]  # from each time on, the stamp that time 0 would have


class OpenBag:
    def __init__(self, recording: Recording, settings: Settings, *, pictures: bool) -> None:
        homeless = settings.model_copy(update={"home": ""})  # so it unpacks nothing there
        self.bag = BagSensor(str(recording.path), homeless, pictures=pictures)
        self.sensors = sources_of("bag", f"bag:{recording.path}", cast(Sensor, self.bag), settings)
        self.sources = tuple(self.sensors)
        self.topics, self.streams = self.bag.counts, self.bag.streams

    def samples(self, from_ns: Mapping[str, int], *, lines: bool = False) -> Iterator[Sample]:
        """Those of these topics, each from that stamp on."""
        self.bag.narrow(from_ns, lines=lines)
        return self.sensors[self.sources[0]].stream()

    def share(self, t: float) -> float:
        """Of the recording, that has been read by then."""
        return self.bag.share_read

    def stamp_ns(self, t: float) -> int | None:
        return _stamp_ns([*self.bag.origins.items()], t)

    @property
    def goes_back(self) -> bool:
        """Whether its clock does, as far as it has been read."""
        return any(after < before for before, after in pairwise(self.bag.origins.values()))

    def close(self) -> None:
        self.bag.close()


class OpenVideo:
    def __init__(self, recording: Recording, settings: Settings) -> None:
        extras.provide("media")
        from saccade_drivers.sensors.media_tracks import open_media  # FFmpeg is slow to load

        self._path, self._settings = recording.path, settings
        self.sensors = self._open()
        self.close()
        self.sources = tuple(self.sensors)
        self.topics: dict[str, int] = {}
        self.streams: Mapping[str, Stream] = {}
        self._origins: Origins = []
        with open_media(self._path) as container:
            self._length_s = (container.duration or math.inf) / 1e6

    def _open(self) -> dict[Source, Sensor]:
        driver = registry.load("sensor", "file")(str(self._path), self._settings)
        return sources_of("file", f"file:{self._path}", driver, self._settings)

    def samples(self, from_ns: Mapping[str, int], *, lines: bool = False) -> Iterator[Sample]:
        (sensor,) = self._open().values()  # a video's sensor plays only once
        with closing(sensor):
            for sample in sensor.stream():
                if isinstance(sample, Picture | Sound):
                    self._note_clock(sample.t or 0.0, sample.recorded_ns)
                yield sample

    def _note_clock(self, t: float, recorded_ns: int) -> None:
        origin_ns = recorded_ns - round(t * 1e9) if recorded_ns else None
        since_t, before_ns = self._origins[-1] if self._origins else (-math.inf, -math.inf)
        if t > since_t and abs((origin_ns or 0) - (before_ns or 0)) > SAME_WITHIN_NS:
            self._origins.append((t, origin_ns))

    def share(self, t: float) -> float:
        return t / self._length_s

    def stamp_ns(self, t: float) -> int | None:
        return _stamp_ns(self._origins, t)

    def close(self) -> None:
        for sensor in self.sensors.values():
            sensor.close()


Opened = OpenBag | OpenVideo


def _stamp_ns(origins: Origins, t: float) -> int | None:
    if not origins:
        return None
    _, origin_ns = origins[max(0, bisect_right(origins, t, key=itemgetter(0)) - 1)]
    return None if origin_ns is None else origin_ns + round(t * 1e9)
