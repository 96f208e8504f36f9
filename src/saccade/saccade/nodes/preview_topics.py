"""Reads the topic gauges of a rule that is being written on the page, for its preview."""

import math
import threading
import time
from collections.abc import Sequence
from typing import Any

from saccade.capture.topic_gauges import TopicGauges
from saccade.capture.topic_names import by_topic, written_topics
from saccade.robot.subscriptions import Subscriptions
from saccade.settings import Settings
from saccade_core.observations import Probe, ProbeKey, Reading, Source
from saccade_drivers.sensors import Message

WANTED_FOR_S = 3.0  # after a page last asked
NOTES_KEPT = 4

_Plan = tuple[tuple[Probe, ...], tuple[Reading, ...]]


class PreviewTopics:
    """With capture's own parts. `read` and `topics` are for the server's threads."""

    is_sensor = False

    def __init__(self, ros: Any, settings: Settings, sources: tuple[Source, ...]) -> None:
        self._ros, self._sources = ros, sources
        self._own = f"/{settings.namespace}/"
        self._subscriptions = Subscriptions(ros, settings, time.monotonic, lambda: False)
        self._gauges = TopicGauges(settings, self._report, self._note, sources)
        self._lock = threading.Lock()
        self._wanted: _Plan = ((), ())
        self._planned: _Plan = ((), ())
        self._asked_at = -math.inf
        self._subscribed: set[str] = set()
        self._readings: dict[ProbeKey, Reading] = {}
        self._notes: dict[str, str] = {}

    def read(
        self, probes: Sequence[Probe], marks: Sequence[Reading]
    ) -> tuple[list[Reading], list[str]]:
        with self._lock:
            self._wanted, self._asked_at = (tuple(probes), tuple(marks)), time.monotonic()
            if self._wanted != self._planned:
                return [], []
            return list(self._readings.values()), list(self._notes.values())[-NOTES_KEPT:]

    def topics(self) -> dict[str, str]:
        found = self._ros.get_topic_names_and_types()
        return {name: kinds[0] for name, kinds in found if not name.startswith(self._own)}

    def work(self) -> None:
        now = time.monotonic()
        wanted = self._wanted if now < self._asked_at + WANTED_FOR_S else ((), ())
        if wanted != self._planned:
            with self._lock:
                self._planned, self._readings, self._notes = wanted, {}, {}
            self._plan(*wanted, now)
        if self._subscribed:
            self._subscriptions.look_up()
            self._gauges.age(now)

    def _plan(self, probes: Sequence[Probe], marks: Sequence[Reading], now: float) -> None:
        topics = written_topics(probes, self._sources, self._note)
        names = {probe: self._subscriptions.resolved(topic) for probe, topic in topics.items()}
        self._gauges.plan(by_topic(names), marks, now)
        written = {names[probe]: topic for probe, topic in topics.items()}
        for name in self._subscribed - written.keys():
            self._subscriptions.remove(name, self)
        for name in written.keys() - self._subscribed:
            self._subscriptions.add(written[name], self)
        self._subscribed = set(written)

    def on_message(self, message: Message) -> None:
        self._gauges.take(message, time.monotonic())

    def on_problem(self, topic: str, cause: str) -> None:
        with self._lock:
            self._notes.pop(topic, None)
            if cause:
                self._notes[topic] = f"{topic} {cause}"

    def _report(self, readings: list[Reading], t: float) -> None:
        with self._lock:
            self._readings.update((it.probe, it) for it in readings)

    def _note(self, text: str) -> None:
        with self._lock:
            self._notes[text] = text
