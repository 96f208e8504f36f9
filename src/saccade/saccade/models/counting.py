"""Counts for Glance and Focus with one detector, which a process loads once."""

import threading
from collections import OrderedDict
from typing import TYPE_CHECKING

from saccade.models.pictures import decoded
from saccade.settings import Settings
from saccade_core.attention.events import Shot
from saccade_core.observations import Region
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

if TYPE_CHECKING:
    from saccade_drivers.perceivers.objects import ObjectDetector, Sight

SIGHTS_KEPT = 64

_open: dict[str, "SharedDetector"] = {}


def detector_for(settings: Settings) -> "SharedDetector":
    key = repr([getattr(settings, name) for name in VisionSettings.model_fields])
    return _open.setdefault(key, SharedDetector(settings))


class SharedDetector:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.RLock()
        self._detector: ObjectDetector | None = None
        self._sights: OrderedDict[tuple[str, str], Sight] = OrderedDict()

    def load(self) -> "ObjectDetector":
        with self._lock:
            if self._detector is None:
                from saccade_drivers.perceivers.objects import ObjectDetector

                self._detector = ObjectDetector(self._settings)
            return self._detector

    def forget(self) -> None:
        with self._lock:
            self._sights.clear()
            if self._detector:
                self._detector.forget()

    def follow(self, t: float, shot: Shot, image: bytes) -> "Sight":
        """The next picture of a source, in which its objects are followed."""
        with self._lock:
            sight = self.load().look(t, shot.source, *_decoded(image))
            self._sights[shot.source, shot.digest] = sight
            while len(self._sights) > SIGHTS_KEPT:
                self._sights.popitem(last=False)
            return sight

    def recall(self, shot: Shot, image: bytes) -> "Sight":
        """An earlier picture, which must not disturb the tracks."""
        with self._lock:
            known = self._sights.get((shot.source, shot.digest))
            return known or self.load().look_once(*_decoded(image))


def _decoded(image: bytes) -> tuple[Pixels, Region]:
    pixels = decoded(image)
    return pixels, Region(0, 0, pixels.shape[1], pixels.shape[0])
