"""Takes each sample to its feed and its gauges, and each probe to what serves it."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Protocol

from saccade.capture.clock import CaptureClock
from saccade.capture.feed import Feed
from saccade.capture.hangs import Hangs
from saccade.capture.interruptions import Interruptions
from saccade.capture.pose_track import PoseTrack
from saccade.capture.recording_clock import RecordingClock
from saccade.capture.schedule import EPSILON_S
from saccade.capture.silences import Silences
from saccade.capture.topic_gauges import TopicGauges
from saccade.graph.messages import Circumstances, Readings
from saccade.settings import Settings
from saccade_core.attention.events import Frame
from saccade_core.observations import PICTURE_KINDS, Kind, Probe, Reading, Source, source_of
from saccade_drivers.sensors import Break, Message, Picture, Sample, Sensor


class Host(Protocol):
    """The capture node, or what stands in for it in `find`."""

    settings: Settings

    def send(self, topic: str, payload: object, /) -> object: ...
    def warn(self, text: str, /) -> None: ...
    def post(self, call: Callable[..., object], *arguments: object) -> None: ...


class SampleRouter:
    def __init__(
        self,
        node: Host,
        sensors: Mapping[Source, Sensor],
        clock: CaptureClock,
        hangs: Hangs,
        *,
        restarted: bool = False,
    ) -> None:
        self._restarted = restarted
        self._node, self._now, self._hangs = node, clock.now, hangs
        self._held: list[Reading] = []  # while it hangs
        self._reporting = threading.Lock()
        self._interruptions = Interruptions()
        self.running = False
        self.gauges = TopicGauges(node.settings, self._report, node.warn, tuple(sensors))
        self.gauges.await_start()
        self.feeds = {
            source.name: Feed(
                source, sensor.live, node.settings, self._send, node.warn, clock.stamp_ns
            )
            for source, sensor in sensors.items()
        }
        self.sensors: dict[str, Sensor] = {}  # each once, by the name of its first source
        self._cameras: dict[tuple[str, str], Feed] = {}  # by that name, and by topic
        for source, sensor in sensors.items():
            first = next((name for name, it in self.sensors.items() if it is sensor), source.name)
            self.sensors[first] = sensor
            if first != source.name:
                self._cameras[first, source.topics[0]] = self.feeds[source.name]
        self._sources = {source.name: source for source in sensors}  # as they have turned out
        self._unsure = {it.name for it in sensors if it.topics and it.pictured and not it.width}
        self._planned: tuple[list[Probe], Mapping[Probe, str]] = [], {}
        self._silences = Silences({})
        recordings = [name for name, it in self.sensors.items() if not it.live]
        self.recording_clock = RecordingClock(recordings, node.send)
        self.poses = PoseTrack(node.warn)
        self.pose_topic: str | None = None  # by its full name
        self._breaks: dict[str, Break] = {}  # that a recording is in, by its name

    def _send(self, topic: str, payload: object) -> object:
        """A frame's pose is recorded beside it, for a search to say where something was seen."""
        if topic == "frames" and isinstance(payload, Frame) and (pose := self.poses.at(payload.t)):
            self._node.send("poses", Circumstances(payload.digest, pose=pose))
        return self._node.send(topic, payload)

    @property
    def due(self) -> float:
        """When `keep_up` has something to do, or a line of a topic is owed."""
        reports = (feed.sense_reporter.reports_due for feed in self.feeds.values() if feed.begun)
        return min(self.gauges.due, self.expiry_due, self._silences.due, *reports)

    @property
    def expiry_due(self) -> float:
        return min([self.gauges.expiry_due, *(it.expiry_due for it in self.feeds.values())])

    @property
    def edge_due(self) -> float:
        """When a reading may next cross a threshold, if no sample comes."""
        return min(self.expiry_due, self._silences.due)

    @property
    def has_live_readings(self) -> bool:
        """Of the kind that may queue while this process hangs."""
        return bool(self._planned[1]) or any(it.streams_live for it in self.feeds.values())

    def owes(self, now: float) -> bool:
        return self.due <= now + EPSILON_S or self._silences.ended(now)

    def plan(self, probes: list[Probe], topics: Mapping[Probe, str]) -> None:
        """`topics` has the full name of the topic of each probe that listens to one."""
        self._planned = probes, topics
        self._interruptions.plan(topics)
        sources = tuple(self._sources.values())
        served = {it: source_of(it, sources) for it in probes if it not in topics}
        heard_at = {
            probe: partial(self._heard_at, topics.get(probe, ""), served.get(probe))
            for probe in probes
            if probe.kind is Kind.SILENT
        }
        self._silences = Silences(heard_at)
        for source in sources:
            own = (it for it, by in served.items() if by is source and it not in heard_at)
            self.feeds[source.name].plan(own, self._now())
        if self._restarted:
            self.gauges.disown(self._now())
            for feed in self.feeds.values():
                feed.disown(self._now())

    def _heard_at(self, topic: str, source: Source | None) -> float:
        return self.feeds[source.name].heard_at if source else self.gauges.heard_at.get(topic, 0.0)

    def accept(self, name: str, sample: Sample, t: float) -> bool:
        """On the sensor's thread. Returns whether the slow lane should not wait for its round."""
        if isinstance(sample, Break):
            self._break_off(name, sample)
            return False
        feed, due = self.feeds[name], math.inf
        self.recording_clock.take(name, sample)
        behind_s = 0.0 if sample.t is None else max(0.0, self._now() - t)
        if name in self._unsure:
            self._unsure.discard(name)
            self._node.post(self._settle_type, name, sample)
        if isinstance(sample, Picture) and sample.topic:
            feed = self._cameras.get((name, sample.topic), feed)
        elif isinstance(sample, Message):
            due = self.due
            if not self.sensors[name].live:  # a live topic's gauges do not queue behind its lines
                if sample.topic == self.pose_topic:
                    self.poses.take(sample, t)
                self.gauges.take(sample, t, behind_s)
                self._resume(name, sample, t)
        feed.accept(sample, t, behind_s)
        if isinstance(sample, Message):
            return self.due < due or self._silences.ended(t)
        return feed.has_news()

    def _feeds_of(self, name: str) -> list[Feed]:
        return [self.feeds[name], *(it for (by, _), it in self._cameras.items() if by == name)]

    def _break_off(self, name: str, gap: Break) -> None:
        self._breaks[name] = gap
        self._interruptions.begin(self._sources[name].topics)
        self.gauges.restate(gap.t)
        for feed in self._feeds_of(name):
            feed.accept(gap, gap.t)

    def _resume(self, name: str, message: Message, t: float) -> None:
        """After a break, a periodic topic waits for its next message. The others stand again."""
        known = {message.topic}
        if gap := self._breaks.pop(name, None):
            known |= set(self._sources[name].topics) - gap.periodic
            for feed in self._feeds_of(name):
                if message.topic not in feed.source.topics[:1]:
                    feed.resume(t)
        if self._interruptions.end(known):
            self.gauges.restate(t)

    @contextmanager
    def across_a_gap(self) -> Iterator[None]:
        """The run's clock leaps within this, and no hold may be met by that."""
        recorded = (self._sources[name].topics for name, it in self.sensors.items() if not it.live)
        topics = set(self._planned[1].values()).difference(*recorded)
        self._interruptions.begin(topics)
        self.gauges.restate(self._now())
        yield
        self.gauges.age(self._now())
        self._interruptions.end(topics)
        self.gauges.restate(self._now())

    def _settle_type(self, name: str, first: Sample) -> None:
        """A topic that was not published at the start has shown whether it has pictures."""
        source, sources = self._sources[name], tuple(self._sources.values())
        waiting = [
            it for it in self._planned[0] if it.kind in PICTURE_KINDS and source_of(it, sources)
        ]
        if isinstance(first, Picture):
            self._sources[name] = replace(source, width=first.width, height=first.height)
        elif isinstance(first, Message):
            self._sources[name] = replace(source, kinds=())
            if not all(source_of(it, tuple(self._sources.values())) for it in waiting):
                self._node.warn(
                    f"{source.spec} is a {first.type}: the rules that need pictures wait"
                )
        self.plan(*self._planned)

    def keep_up(self, now: float, *, backlog_over: bool = False) -> None:
        expired = [it for feed in self.feeds.values() for it in feed.expire(now)]
        self.gauges.age(now, expired, backlog_over=backlog_over)
        self._report(self._silences.changes(now), now)

    def catch_up(self, now: float) -> None:
        """After a hang: all that holds now in one observation, and then the log lines that came."""
        self.keep_up(now, backlog_over=True)
        with self._reporting:
            held, self._held = self._held, []
            standing = {it.probe: it for it in held}
            lines = [it for it in held if it.probe.kind is Kind.LOG]
            for readings in filter(None, (standing.values(), lines)):
                self._node.send("readings", Readings(now, tuple(readings)))
            self._hangs.go_on()

    def _report(self, readings: list[Reading], t: float) -> None:
        if readings and self.running:
            readings = self._interruptions.applied(readings)
            with self._reporting:
                if self._hangs.is_hung():
                    self._held += readings
                else:
                    self._node.send("readings", Readings(t, tuple(readings)))
