"""Tells the still spells of a screen recording or a slide show from the dropouts of a camera."""

from collections import deque
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median_low

import av

from saccade_core.timeline import LEAST_GAP_NS, LONGEST_PAUSE_NS, SECOND_NS
from saccade_drivers.sensors.media_tracks import open_media

_AROUND = 1000  # frames that are looked at, on each side of a pause
_SLIDE_NS = SECOND_NS * 55 // 100  # a usual interval that is longer than a camera's


class StillSpells:
    """A screen recorder writes a frame only when something has changed: its pauses are no gaps."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamps: deque[int] = deque(maxlen=_AROUND)
        self._interval_ns = self._length_ns = self._frames = self._changes = 0
        self._found = False

    def add(self, ns: int, length_ns: int, track: int) -> None:
        """The next frame's stamp and stated length, and the index of its track."""
        if self._stamps:
            before_ns, self._interval_ns = self._interval_ns, ns - self._stamps[-1]
            if before_ns and not before_ns / 1.5 <= self._interval_ns <= before_ns * 1.5:
                self._changes += 1
            if _is_pause(self._interval_ns) and not self.occur:
                with suppress(av.FFmpegError):  # the decoder meets the same damage, and tells
                    self._found = self._is_still(self._stamps[-1], ns, track)
        self._stamps.append(ns)
        self._length_ns, self._frames = length_ns, self._frames + 1

    @property
    def occur(self) -> bool:
        """A camera's rate changes too, but only as it drops a frame now and then."""
        return self._found or self._changes > max(5, self._frames / 10)

    def _is_still(self, start_ns: int, end_ns: int, track: int) -> bool:
        later: list[int] = []
        sound: list[int] = []
        with open_media(self._path) as container:
            # MP4 stretches a frame over any gap that follows it, so its lengths say nothing.
            if "matroska" in container.format.name and self._length_ns >= 0.9 * (end_ns - start_ns):
                return True
            with suppress(av.FFmpegError):
                container.seek(start_ns // 1000)
            for packet in container.demux(container.streams[track], *container.streams.audio[:1]):
                if packet.pts is None or not packet.time_base:
                    continue
                ns = round(packet.pts * packet.time_base * SECOND_NS)
                if packet.stream.index != track:
                    sound.append(ns)
                elif ns > start_ns:
                    later.append(ns)
                if len(later) >= _AROUND:
                    break
        margin_ns = (end_ns - start_ns) // 4
        heard = any(start_ns + margin_ns < it < end_ns - margin_ns for it in sound)
        if sound and not heard and min(sound) < end_ns <= max(sound):
            return False  # the sound dropped out too
        intervals = [b - a for a, b in pairwise([*self._stamps, *sorted({end_ns, *later})])]
        if median_low(intervals) > _SLIDE_NS:
            return True
        pauses = list(filter(_is_pause, intervals))
        moving_ns = sum(it for it in intervals if 0 < it <= LEAST_GAP_NS)
        return len(pauses) >= (2 if heard else 3) and len(pauses) * median_low(pauses) > moving_ns


def _is_pause(interval_ns: int) -> bool:
    return LEAST_GAP_NS < interval_ns <= LONGEST_PAUSE_NS
