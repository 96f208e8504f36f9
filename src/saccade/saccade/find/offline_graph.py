"""Stands in for the nodes between capture and the rules: each message is a plain call."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from saccade.capture.feed import Feed
from saccade.capture.observer import Observer
from saccade.capture.recogniser import Recogniser, driver_for
from saccade.graph.messages import Audio, Crops, Demand, Readings
from saccade.settings import Settings
from saccade_core.commands import Command
from saccade_core.errors import DAMAGE, BadInput
from saccade_core.observations import Observation, Probe, Source
from saccade_core.rules import Reflexes, RuleFile, RuleTable

log = logging.getLogger(__name__)


class OfflineGraph:
    """The `Host` of a `SampleRouter`. What it is sent waits for `settle`, as a feed sends while it
    holds its lock."""

    def __init__(
        self,
        settings: Settings,
        sources: tuple[Source, ...],
        rules: tuple[RuleFile, ...],
        on_command: Callable[[Command], None],
    ) -> None:
        self.settings, self._on_command = settings, on_command
        self.feeds: Mapping[str, Feed] = {}
        self.reflexes = Reflexes(sources, describes_all=True)
        self.reflexes.step(RuleTable(1, rules))
        observer = Observer(self._on_observation)
        observer.on_demands(Demand(self.reflexes.probes), "rule_executor", fresh=True)
        self._recognisers: dict[tuple[str, str], Recogniser] = {}
        self._waiting: deque[tuple[Callable[..., object], tuple[object, ...]]] = deque()
        self._observer = observer
        self._readers: dict[str, Callable[[Any], None]] = {
            "readings": observer.on_readings,
            "crops": observer.on_crops,
            "ticks": observer.on_ticks,
            "watch_states": observer.on_watch_states,
            "views": self._on_views,
            "audio": self._on_audio,
        }

    def send(self, topic: str, payload: object) -> None:
        if reader := self._readers.get(topic):
            self._waiting.append((reader, (payload,)))

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        self._waiting.append((call, arguments))

    def warn(self, text: str) -> None:
        log.warning("%s", text)

    def settle(self) -> bool:
        """Whether there was anything to do."""
        busy = bool(self._waiting)
        while self._waiting:
            call, arguments = self._waiting.popleft()
            call(*arguments)
        return busy

    def finish(self) -> None:
        for warning in self.reflexes.take_warnings():
            self.warn(warning)
        if not all(it.reads_all for it in self._recognisers.values()):
            log.warning(
                "a rule's gauge could not be read, so it may have missed incidents", extra=DAMAGE
            )

    def _on_observation(self, topic: str, observation: Observation) -> None:
        for command in self.reflexes.step(observation):
            self._on_command(command)

    def _on_views(self, views: Crops) -> None:
        for crop in views.crops:
            again = False
            for recogniser, probes in self._by_recogniser(views.source, crop.probes).items():
                found = recogniser.read(views, crop, probes)
                self._observer.on_recognitions(Readings(views.t, tuple(found.readings)))
                again |= found.again
            self.feeds[views.source].view_answered(crop.region, again=again)

    def _on_audio(self, audio: Audio) -> None:
        for recogniser, probes in self._by_recogniser(audio.source, audio.probes).items():
            heard = recogniser.hear(audio, probes, False)
            self._observer.on_recognitions(Readings(audio.t, tuple(heard)))

    def _by_recogniser(self, source: str, probes: Iterable[Probe]) -> dict[Recogniser, list[Probe]]:
        chosen = defaultdict(list)
        for probe in probes:
            if (key := driver_for(source, probe)) not in self._recognisers:
                recogniser = Recogniser(probe.kind, self.settings, self.warn)
                recogniser.prepare([probe])
                if recogniser.failure:
                    raise BadInput(f"a rule cannot run: {recogniser.failure}")
                self._recognisers[key] = recogniser
            chosen[self._recognisers[key]].append(probe)
        return chosen
