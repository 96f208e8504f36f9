"""Puts the watches to one recording, through the plans and the cores that `eval` uses."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import itemgetter

from saccade.evaluation.offline_runner import OfflineRunner, Take
from saccade.evaluation.playback import Playback
from saccade.find.lead_in import Stretch
from saccade.find.opening import Opened
from saccade.find.query import Finding
from saccade.graph.messages import WatchStates
from saccade.models.watch_plans import planned
from saccade.settings import Settings
from saccade_core.attention.events import Role, Watch
from saccade_core.carryover import NamedNumber
from saccade_core.errors import DAMAGE
from saccade_core.incidents import Severity
from saccade_core.observations import Region, Source
from saccade_drivers.sensors import Message, Picture, Sample

SETTLE_S = 15.0  # before `--since`, for a watch that is already met to open its incident

log = logging.getLogger(__name__)


class WatchPass:
    """Each camera is watched by itself. A model that reads gets the other topics with the first."""

    def __init__(self, opened: Opened, settings: Settings) -> None:
        self._opened, self._runner = opened, OfflineRunner(settings)
        self._watches = tuple(planned(Watch(it), settings) for it in settings.watch)
        self.lead_in_s = SETTLE_S + max(it.plan.lasting_s for it in self._watches)
        self.findings: list[Finding] = []
        self._judged: list[tuple[float, str, dict[str, bool]]] = []  # by time, source and watch

    def run(self, stretch: Stretch, on_time: Callable[[float], None]) -> None:
        runner = self._runner
        for source in self._opened.sources:
            attention = replace(runner.briefed(source), watches=self._watches)
            camera = source.topics[0] if source.topics and source.pictured else ""
            if obstacle := runner.obstacle(Role.GLANCE, attention):
                log.warning("%s is not watched, as %s", camera or "it", obstacle, extra=DAMAGE)
                continue
            confirms = Role.FOCUS in runner.callers and not runner.obstacle(Role.FOCUS, attention)
            view = _View(source, self._samples(source, camera, stretch, on_time))
            player = Playback(source, view, runner.settings, read=runner.reads)
            take = runner.take(attention, player.inputs(stretch.until_t), "", player)
            if take.failures:
                count, error = len(take.failures), take.failures[0].error
                log.warning("%d model calls failed: %s", count, error, extra=DAMAGE)
            found = _confirmed(take) if confirms else _opened(take)
            self.findings += (replace(it, camera=camera) for it in found)
            for percept in take.percepts:
                met = {it: it in percept.watches for it in percept.judged}
                self._judged.append((percept.t, source.name, met))

    def _samples(
        self, source: Source, camera: str, stretch: Stretch, on_time: Callable[[float], None]
    ) -> Iterator[Sample]:
        lines = self._runner.reads and source is self._opened.sources[0]
        topics = source.topics if lines else [camera]
        for sample in self._opened.samples(stretch.of(topics), lines=lines):
            on_time(t := sample.t or 0.0)
            is_other = isinstance(sample, Picture) and sample.topic != camera
            is_early = t < stretch.since_t - self.lead_in_s and not getattr(sample, "latched", 0)
            if not (is_other or is_early or (isinstance(sample, Message) and not sample.events)):
                yield sample

    def verdicts(self) -> Iterator[tuple[float, WatchStates]]:
        """A watch is met while it is on any camera."""
        latest = {}
        for t, source, judged in sorted(self._judged, key=itemgetter(0)):
            latest[source] = judged
            met = {name for it in latest.values() for name in it if it[name]}
            unmet = {name for it in latest.values() for name in it} - met
            yield t, WatchStates(tuple(sorted(met)), tuple(sorted(unmet)))


class _View:
    """One source's samples, as the sensor that `Playback` takes."""

    live = False

    def __init__(self, source: Source, samples: Iterator[Sample]) -> None:
        self.kinds, self._samples = frozenset(source.kinds), samples
        self.bounds = Region(0, 0, source.width, source.height) if source.width else None

    def stream(self) -> Iterator[Sample]:
        return self._samples

    def close(self) -> None:
        """The recording is closed by whoever opened it."""


def _confirmed(take: Take) -> Iterator[Finding]:
    for it in take.utterances:
        yield Finding(it.seen_t, it.text, it.severity, it.values, watch=it.watch)


def _opened(take: Take) -> Iterator[Finding]:
    for percept in take.percepts:
        for it in (it for it in percept.verdicts if it.watch in percept.opened):
            score = (NamedNumber("score", it.score),)
            text = percept.summary or it.watch
            yield Finding(percept.t, text, Severity.WARNING, score, watch=it.watch)
