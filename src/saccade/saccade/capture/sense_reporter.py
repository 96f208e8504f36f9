"""What one sensor tells the signal stream."""

import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

from saccade.graph.messages import Scene
from saccade_core.observations import Header, Region, Source
from saccade_core.senses.events import OFF, Report, Sense, SensePlan, Tuning
from saccade_core.senses.reporters import reporter_for
from saccade_drivers.sensors import Picture

PICTURE_SENSES = (Sense.SCREEN, Sense.CAMERA)
SOUND_SENSES = (Sense.VOICE, Sense.AUDIO)


class SenseReporter:
    """Raw input stops here: only what the present mode reports is ever published."""

    def __init__(
        self, source: Source, send: Callable[[str, object], object], warn: Callable[[str], None]
    ) -> None:
        self._source, self._send, self._warn = source, send, warn
        self._lock = threading.Lock()
        reporters = {sense: reporter_for(source.name, Sense(sense)) for sense in source.senses}
        self._reporters = {sense: it for sense, it in reporters.items() if it}
        self._tunings: dict[Sense, Tuning] = {}
        self._queries: list[Tuning] = []
        self._scene: Tuning | None = None
        self._scene_due = 0.0
        self._scenes_out = 0
        self.picture_is_new = False
        self.listening = False

    @property
    def reports_due(self) -> float:
        dues = [reporter.due for reporter in self._reporters.values()]
        return min((due for due in dues if due is not None), default=math.inf)

    @property
    def due(self) -> float:
        if self._queries:
            return -math.inf
        waiting = self._scene and self.picture_is_new and not self._scenes_out
        return min(self.reports_due, self._scene_due if waiting else math.inf)

    def tune(self, plan: SensePlan, t: float) -> None:
        with self._lock:
            for tuning in plan.tunings:
                if tuning.source == self._source.name and tuning != self._tunings.get(tuning.sense):
                    self._retune(tuning, t)
            self._queries += [query for query in plan.queries if query.source == self._source.name]

    def _retune(self, tuning: Tuning, t: float) -> None:
        before = self._tunings.get(tuning.sense)
        self._tunings[tuning.sense] = tuning
        if tuning.sense in self._reporters:
            self._report(self._reporters[tuning.sense].tune(tuning, t))
        elif tuning.sense in PICTURE_SENSES:
            self._scene = tuning if tuning.mode != OFF and tuning.rate_hz else None
            # A rate that the budget lowers must not bring on an extra picture.
            same_look = before is not None and replace(before, rate_hz=tuning.rate_hz) == tuning
            if not (before and same_look and before.rate_hz > tuning.rate_hz):
                self._scene_due, self.picture_is_new = t, True
        on = {sense for sense, it in self._tunings.items() if it.mode != OFF}
        self.listening = bool(on.intersection(SOUND_SENSES))

    def take(self, events: Iterable[object], t: float) -> None:
        with self._lock:
            for event in events:
                for reporter in self._reporters.values():
                    self._report(reporter.take(event, t))

    def described(self) -> None:
        with self._lock:
            self._scenes_out = max(0, self._scenes_out - 1)

    def describe_afresh(self) -> None:
        with self._lock:
            self._scenes_out, self.picture_is_new = 0, True

    def send_due(
        self, t: float, picture: Picture | None, header_of: Callable[[Picture], Header]
    ) -> None:
        with self._lock:
            queries, self._queries = self._queries, []
            for sense, reporter in self._reporters.items():
                if reporter.due is not None and reporter.due <= t + 1e-6:
                    self._report(reporter.poll(t))
                if any(query.sense == sense for query in queries):
                    self._report(reporter.query(t))
            scenes = [(query, True) for query in queries if query.sense in PICTURE_SENSES]
            scene, free = self._scene, not self._scenes_out
            if scene and free and self.picture_is_new and self._scene_due <= t + 1e-6:
                period_s = 1 / scene.rate_hz
                self._scene_due = max(self._scene_due + period_s, t + period_s / 2)
                self.picture_is_new = False
                scenes.append((scene, False))
        for tuning, asked in scenes:
            if picture:
                self._send_scene(t, tuning, asked, picture, header_of(picture))
            elif asked:
                self._warn(f"{self._source.spec} has no picture to answer a query with")

    def _send_scene(
        self, t: float, tuning: Tuning, asked: bool, picture: Picture, header: Header
    ) -> None:
        region = Region(0, 0, picture.width, picture.height)
        if (part := tuning.region) and part.overlaps(region):
            width, height = region.width - part.x, region.height - part.y
            region = Region(part.x, part.y, min(part.width, width), min(part.height, height))
        elif part:
            self._warn(f"the region {list(part)} lies outside {self._source.spec}: all is shown")
        scene = Scene(t, tuning, asked, region, picture.crop(region), header)
        with self._lock:
            self._scenes_out += 1
        self._send("scenes", scene)

    def _report(self, reports: list[Report]) -> None:
        for report in reports:
            self._send("reports", report)
