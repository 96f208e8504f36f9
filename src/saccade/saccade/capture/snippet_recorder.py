"""Keeps the pixels that gauges have read, for the bag, within a budget of bytes."""

import threading
from collections import defaultdict
from collections.abc import Callable

import cv2

from saccade.graph.messages import Crop
from saccade_core.attention.events import Frame, digest_of
from saccade_core.observations import Region, Source
from saccade_core.senses.events import Sense
from saccade_drivers.perceivers.stillness import is_noise
from saccade_drivers.sensors import Pixels

MAX_PIXELS = 1 << 17  # a larger region is kept in the whole frames alone
BURST_S = 5.0


class SnippetRecorder:
    """`take` is on the sensor's thread, and `send` on the slow lane's."""

    def __init__(
        self, source: Source, kb_per_s: float, send: Callable[[str, object], object]
    ) -> None:
        self._source, self._bytes_per_s, self._send = source, kb_per_s * 1000, send
        self._lock = threading.Lock()
        self._waiting: dict[Region, list[tuple[float, Pixels]]] = defaultdict(list)
        self._last: dict[Region, Pixels] = {}  # of a camera, whose noise is left out
        self._debt_t = -BURST_S

    def take(self, crop: Crop, t: float) -> None:
        if crop.region.width * crop.region.height <= MAX_PIXELS:
            with self._lock:
                # The first and the latest change: a flash between two batches is still kept.
                self._waiting[crop.region][1:] = [(t, crop.pixels)]

    def send(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, defaultdict(list)
        changes = [(t, region, pixels) for region, kept in waiting.items() for t, pixels in kept]
        for t, region, pixels in sorted(changes, key=lambda change: change[:2]):
            if self._bytes_per_s and self._debt_t <= t:
                last = self._last.get(region)
                if last is not None and is_noise(last, pixels):
                    continue
                if Sense.SCREEN not in self._source.senses:
                    self._last[region] = pixels
                image = cv2.imencode(".png", pixels)[1].tobytes()
                self._debt_t = max(self._debt_t, t - BURST_S) + len(image) / self._bytes_per_s
                self._send("snippets", Frame(t, self._source.name, region, digest_of(image), image))
