"""Detects, follows and counts objects, with the default detector or the user's YOLO."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from saccade_core.errors import Unavailable
from saccade_core.objects import (
    COCO_CLASSES,
    Counted,
    Detection,
    Polygon,
    Tracked,
    class_named,
    is_a,
    is_inside,
    require_class,
)
from saccade_core.observations import Kind, Probe, Reading, Region
from saccade_drivers import extras
from saccade_drivers.networks.store import converted, is_converted
from saccade_drivers.perceivers.detr_model import DETR, RECIPE, DetrModel
from saccade_drivers.perceivers.yolo_model import Tensor, open_model
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

if TYPE_CHECKING:
    from saccade_drivers.perceivers.tracking import Tracks

MOST_DETECTIONS = 300
KEPT_SHARE = 0.6  # of the confidence that an object needs to be counted, for it to stay counted
MOST_VIEWS = 32  # rules come and go, and their regions with them
EPSILON_S = 1e-3


class Model(Protocol):
    @property
    def engine(self) -> str: ...

    @property
    def names(self) -> dict[int, str]: ...

    def find(self, pixels: Pixels, confidence: float) -> Tensor:
        """A row each: left, top, right and bottom as shares of the picture, confidence, class."""


def class_names(settings: VisionSettings) -> tuple[str, ...]:
    """Those of the default detector need no download."""
    return tuple(open_model(settings).names.values()) if settings.yolo_model else COCO_CLASSES


def fetch(settings: VisionSettings) -> None:
    """Downloads and converts the default detector, if it is the one in use. Loads nothing."""
    if not settings.yolo_model:
        converted(DETR, RECIPE)


@dataclass(frozen=True)
class Sight:
    """The objects in one picture, in the light of the pictures before it."""

    followed: Mapping[Tracked, float]  # with the confidence in this picture alone
    classes: tuple[str, ...]
    confidence: float  # the default

    @property
    def objects(self) -> tuple[Tracked, ...]:
        return tuple(it for it in self.followed if it.confidence >= self.confidence)

    def count(
        self,
        name: str,
        region: Region | None = None,
        polygon: Polygon = (),
        confidence: float = 0.0,
    ) -> tuple[Tracked, ...]:
        wanted, least = require_class(name, self.classes), confidence or self.confidence
        return tuple(
            it
            for it in self.followed
            if is_a(it.name, wanted, self.classes)
            and it.confidence >= least
            and is_inside(it.box, region, polygon)
        )

    def is_settled(self, name: str, confidence: float = 0.0) -> bool:
        """If not, more looks at the same picture will change the count of that class."""
        wanted, least = require_class(name, self.classes), confidence or self.confidence
        return all(
            (it.confidence >= least) == (alone >= least)
            for it, alone in self.followed.items()
            if is_a(it.name, wanted, self.classes)
        )


@dataclass
class _View:
    """What was last seen in one region of one source."""

    tracks: "Tracks"
    t: float
    pixels: Pixels
    least: float
    found: list[Detection]


class ObjectDetector:
    """Serves `Kind.OBJECT` and `Kind.COUNT`."""

    def __init__(self, settings: VisionSettings) -> None:
        extras.provide("vision" if settings.yolo_model else "local")
        try:
            from saccade_drivers.perceivers.tracking import Tracks  # it brings SciPy
        except ImportError as error:
            raise Unavailable(f"objects cannot be tracked: {extras.explained(error)}") from error
        self._new_tracks = Tracks
        own = bool(settings.yolo_model)
        self._model: Model = open_model(settings) if own else DetrModel(settings)
        self._confidence = settings.yolo_confidence if own else settings.detector_confidence
        self._period_s = 0.0 if own else 1 / settings.detector_fps
        self._classes = tuple(self._model.names.values())
        self._views: dict[tuple[str, Region], _View] = {}

    @staticmethod
    def to_fetch(settings: VisionSettings) -> str:
        """What opening it must first download or convert; empty if nothing."""
        ready = settings.yolo_model or is_converted(DETR, RECIPE)
        return "" if ready else f"the detector {DETR.name}"

    @property
    def engine(self) -> str:
        return self._model.engine

    def prepare(self, probe: Probe) -> None:
        require_class(Counted.parse(probe.text).name, self._classes)

    def read(self, pixels: Pixels, region: Region, probes: Sequence[Probe]) -> list[Reading]:
        """Of a picture on its own."""
        self._views.pop(("", region), None)
        return self.read_at(0.0, "", pixels, region, probes)[0]

    def read_at(
        self, t: float, source: str, pixels: Pixels, region: Region, probes: Sequence[Probe]
    ) -> tuple[list[Reading], Sight | None]:
        """Nothing if it comes too soon after the last. Each box is that of the surest object."""
        view = self._views.get((source, region))
        if view and 0 <= t - view.t < self._period_s - EPSILON_S:
            return [], None
        least = min((probe.level for probe in probes if probe.level), default=0.0)
        sight = self.look(t, source, pixels, region, least)
        readings = []
        for probe in probes:
            name, polygon = Counted.parse(probe.text)
            if probe.kind is Kind.COUNT:
                counted = sight.count(name, probe.region, polygon, probe.level)
                readings.append(Reading(probe.key, float(len(counted))))
                continue
            # A reflex does not wait for the next picture to confirm this one.
            wanted, level = class_named(name, self._classes), probe.level or self._confidence
            found = (it for it in self._views[source, region].found if it.confidence >= level)
            box = next((it.box for it in found if is_a(it.name, wanted, self._classes)), None)
            readings.append(Reading(probe.key, float(box is not None), box))
        return readings, sight

    def look(
        self, t: float, source: str, pixels: Pixels, region: Region, least: float = 0.0
    ) -> Sight:
        """`least` is the lowest confidence that the sight will be asked for."""
        least = min(least or math.inf, self._confidence) * KEPT_SHARE
        view = self._views.pop((source, region), None)
        if view and view.least == least and np.array_equal(view.pixels, pixels):
            found = view.found
        else:
            found = self.detect(pixels, region, least)
        tracks = view.tracks if view and t >= view.t else self._new_tracks()
        self._views[source, region] = _View(tracks, t, pixels.copy(), least, found)
        if len(self._views) > MOST_VIEWS:
            del self._views[next(iter(self._views))]
        return Sight(tracks.update(t, found, pixels, region), self._classes, self._confidence)

    def look_once(self, pixels: Pixels, region: Region, least: float = 0.0) -> Sight:
        """At a picture on its own, which leaves the sources' tracks as they are."""
        self._views.pop(("", region), None)
        return self.look(0.0, "", pixels, region, least)

    def forget(self) -> None:
        """The next picture has nothing to do with those before it."""
        self._views.clear()

    def detect(self, pixels: Pixels, region: Region, confidence: float = 0.0) -> list[Detection]:
        """All objects in one picture, the surest first. A confidence of 0 is the default."""
        rows = self._model.find(pixels, confidence or self._confidence)
        rows = rows[np.argsort(-rows[:, 4], kind="stable")[:MOST_DETECTIONS]]
        size = np.array([region.width, region.height] * 2)
        corners = (rows[:, :4] * size).clip(0, size).round().astype(int)
        return [
            Detection(
                self._model.names[int(row[5])],
                float(row[4]),
                Region(region.x + left, region.y + top, right - left, bottom - top),
            )
            for row, (left, top, right, bottom) in zip(rows, corners.tolist(), strict=True)
            if left < right and top < bottom
        ]
