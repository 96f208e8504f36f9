"""One slow perceiver: opened when it is first needed, and asked only what it can read."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from saccade.capture.picture_doubts import doubt_about
from saccade.graph.messages import Audio, Crop, Crops
from saccade.settings import Settings
from saccade.settings.sensor_specs import is_called, source_named
from saccade_core.errors import BadInput
from saccade_core.objects import Counted, Tracked
from saccade_core.observations import SOUND_KINDS, Kind, Probe, ProbeKey, Reading, Region
from saccade_drivers import registry
from saccade_drivers.settings.privacy import Mask

WAITING = "the rules that need this wait; the others run"
RETRY_S = 300.0  # a picture perceiver that could not be opened
STALE_S = 2.0  # a view that has waited so long for its perceiver to open


class Recognised(NamedTuple):
    readings: list[Reading]
    again: bool = False  # it wants this view again, even if the picture stands still
    objects: tuple[Tracked, ...] | None = None  # if a detector has looked


def driver_for(source: str, probe: Probe) -> tuple[str, str]:
    """Kinds that one class serves share it. Sound has a past, so each source gets its own."""
    driver = registry.find("perceiver", probe.kind).value
    return driver, source if probe.kind in SOUND_KINDS else ""


class Recogniser:
    def __init__(self, kind: Kind, settings: Settings, warn: Callable[[str], None]) -> None:
        self._kind, self._settings, self._warn = kind, settings, warn
        self._perceiver: Any = None
        self._usable: dict[ProbeKey, bool] = {}
        self.failure = ""  # why the perceiver cannot be opened
        self._has_failed = False  # on some input
        self.fetching = ""  # what it is downloading or converting
        self._opened_at = -math.inf
        self._retry_t: float | None = None

    def prepare(self, probes: Iterable[Probe]) -> None:
        """A new demand tries each probe again: its model or template may be there by now."""
        self._usable.clear()
        self._open()
        self._ready(probes)

    def read(
        self, views: Crops, crop: Crop, probes: list[Probe], came_at: float = math.inf
    ) -> Recognised:
        """`came_at` is when a view of a run in real time arrived, on the monotonic clock."""
        if self.failure:
            self._retry(views.t)
        if not (ready := self._ready(probes)):
            return Recognised([], again=bool(self.failure))
        if self._opened_at - came_at > STALE_S:
            return Recognised([], again=True)
        try:
            if not hasattr(self._perceiver, "read_at"):
                readings = list(self._perceiver.read(crop.pixels, crop.region, ready))
                # Its examples may change while the picture stands still.
                return Recognised(readings, again=self._kind is Kind.TAUGHT)
            readings, sight = self._perceiver.read_at(
                views.t, views.source, crop.pixels, crop.region, ready
            )
        except Exception as error:  # a library that chokes on one input must not end the run
            self._has_failed = True
            self._warn(f"the {self._kind} perceiver failed: {error}")
            return Recognised([Reading(probe.key, math.nan) for probe in ready])
        if sight is None:
            return Recognised(readings, again=True)
        counts = [it for it in ready if it.kind is Kind.COUNT]
        if counts and (doubt := self._doubt_about(views.source, crop)):
            self._warn(f"the picture of {views.source} is {doubt}: a count of none is unknown")
            readings = [
                Reading(it.probe, it.value or math.nan) if it.probe.kind is Kind.COUNT else it
                for it in readings
            ]
        settled = all(sight.is_settled(Counted.parse(it.text).name, it.level) for it in counts)
        return Recognised(readings, not settled, sight.objects)

    def _doubt_about(self, source: str, crop: Crop) -> str:
        if source.startswith("screen"):
            return ""
        camera, (left, top, _, _) = source_named(source, self._settings), crop.region
        masks = [
            Region(x - left, y - top, width, height)
            for mask in map(Mask.parse, self._settings.masks)
            if not mask.sensor or is_called(camera, mask.sensor)
            for x, y, width, height in [mask.region]
        ]
        return doubt_about(crop.pixels, masks)

    def hear(self, audio: Audio, probes: list[Probe], speaking: bool) -> list[Reading]:
        if not (ready := self._ready(probes)):
            return []
        try:
            if speaking and hasattr(self._perceiver, "hear_over_own_voice"):
                return list(self._perceiver.hear_over_own_voice(audio.samples, ready))
            return list(self._perceiver.hear(audio.samples, ready))
        except Exception as error:
            self._has_failed = True
            self._warn(f"the {self._kind} perceiver failed: {error}")
            return []

    def _retry(self, t: float) -> None:
        if self._retry_t is None:
            self._retry_t = t + RETRY_S
        elif t >= self._retry_t:
            self._retry_t = None
            self._open()

    def _ready(self, probes: Iterable[Probe]) -> list[Probe]:
        if self._perceiver is None and not self.failure:  # the input has overtaken its demand
            self._open()
        return [] if self.failure else [probe for probe in probes if self._can_read(probe)]

    def _open(self) -> None:
        try:
            if self._perceiver is None:
                driver = registry.load("perceiver", self._kind)
                if hasattr(driver, "to_fetch") and (model := driver.to_fetch(self._settings)):
                    self.fetching = f"{model} is being fetched, once"
                    self._warn(f"{self.fetching}: the rules that need it wait until then")
                self._perceiver = driver(self._settings)
                self._opened_at = time.monotonic()
            self.failure = ""
        except BadInput as error:
            self.failure = str(error)
        finally:
            self.fetching = ""

    @property
    def reads_all(self) -> bool:
        """Whether it has read each probe in each input. If not, it has warned of the cause."""
        return not self._has_failed and all(self._usable.values())

    def _can_read(self, probe: Probe) -> bool:
        if probe.key not in self._usable:
            try:
                self._perceiver.prepare(probe)
                self._usable[probe.key] = True
            except BadInput as error:
                self._warn(f"{error} ({WAITING})")
                self._usable[probe.key] = False
        return self._usable[probe.key]
