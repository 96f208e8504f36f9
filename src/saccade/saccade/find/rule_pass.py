"""Runs the rules over one recording, moment by moment as `--lockstep` does, with no ROS."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping

from saccade.bag.black_box_topics import name_of
from saccade.capture.clock import CaptureClock, WallClock
from saccade.capture.hangs import Hangs
from saccade.capture.sample_router import SampleRouter
from saccade.capture.schedule import EPSILON_S, Schedule
from saccade.capture.topic_names import by_topic, written_topics
from saccade.find.offline_graph import OfflineGraph
from saccade.find.opening import Opened
from saccade.find.skimmer import Skimmer
from saccade.graph.messages import WatchStates
from saccade.settings import Settings
from saccade_core.commands import Command
from saccade_core.observations import PICTURE_KINDS, RECOGNISED_KINDS, Kind, Probe, source_of
from saccade_core.rules import RuleFile
from saccade_core.rules.thinning import thresholds
from saccade_drivers.sensors import Alive, Break, Message, Sample

IDLE_TICK_S = 5.0  # where ticks serve only to tell of progress
_EXACTLY_TIMED = (Kind.TOPIC, Kind.NAMED, Kind.SILENT, Kind.LOG)  # no tick changes their readings


class RulePass:
    def __init__(
        self,
        opened: Opened,
        rules: tuple[RuleFile, ...],
        settings: Settings,
        on_command: Callable[[Command], None],
        on_tick: Callable[[float], None],
    ) -> None:
        self._on_tick, self._name = on_tick, opened.sources[0].name
        self._streams = opened.streams
        self._graph = graph = OfflineGraph(settings, opened.sources, rules, on_command)
        self._clock = CaptureClock(WallClock(), lambda: 0)
        self._router = router = SampleRouter(graph, opened.sensors, self._clock, Hangs())
        graph.feeds = router.feeds
        table, probes = graph.reflexes.table, list(graph.reflexes.probes)
        written = written_topics(probes, opened.sources, graph.warn)
        names = {probe: name_of(topic, settings) for probe, topic in written.items()}
        router.gauges.plan(by_topic(names), thresholds(table), 0.0)
        router.plan(probes, names)

        sensed = [it for it in probes if it not in names]
        shown = (source_of(it, opened.sources) for it in sensed if _may_be_of_a_camera(it))
        cameras = {it.topics[0] for it in shown if it and it.topics and it.pictured}
        self.topics = {*names.values(), *cameras}
        self._hears_all = any(it.kind is Kind.SILENT for it in sensed)
        self._takes_frames = any(
            it.kind in RECOGNISED_KINDS or it.text == "glance" for it in sensed
        )
        by_ticks = any(it.kind not in _EXACTLY_TIMED for it in probes)
        self._schedule = (
            Schedule(1 / settings.capture_fps, 0.0)
            if by_ticks
            else Schedule(IDLE_TICK_S, 0.0, IDLE_TICK_S)
        )
        self._skimmers = {} if self._hears_all else self._skimmers_of(by_topic(names), cameras)
        self._verdicts: deque[tuple[float, WatchStates]] = deque()
        self._wake_t: float | None = None
        self._moment_t = math.inf  # whose samples are being taken; infinite between two moments
        self._eventful = False  # one of those has led to something
        self._broken = False  # the last sample was a break

    def _skimmers_of(
        self, probes: Mapping[str, list[Probe]], cameras: set[str]
    ) -> dict[str, Skimmer]:
        rules = self._graph.reflexes.table.enabled_rules
        windowed = {it.probe for rule in rules if rule.window_s for it in rule.measured}
        return {
            topic: Skimmer(self._router.gauges, self._streams[topic], own)
            for topic, own in probes.items()
            if topic in self._streams and topic not in cameras and windowed.isdisjoint(own)
        }

    def run(
        self,
        samples: Iterable[Sample],
        until_t: float = math.inf,
        verdicts: Iterable[tuple[float, WatchStates]] = (),
    ) -> None:
        """`verdicts` are Glance's, for the rules that read a watch."""
        self._verdicts.extend(verdicts)
        self._router.running = True
        self._router.gauges.start(0.0)
        self._settle()
        skimmers, t = self._skimmers, 0.0
        calm_until_t = -math.inf
        for sample in samples:
            if (t := sample.t or 0.0) > self._moment_t:
                self._finish()
                calm_until_t = self._calm_until_t()
            if t >= calm_until_t and self._moment_t == math.inf and t <= until_t:
                for each in skimmers.values():
                    each.renew()
                if t >= (calm_until_t := self._calm_until_t()):
                    calm_until_t = self._advance(t)
            if t < calm_until_t:
                if isinstance(sample, Message) and (skimmer := skimmers.get(sample.topic)):
                    if skimmer.takes(sample, t):
                        continue
                elif self._is_unheeded(sample):
                    continue
            if t > until_t:
                break
            self._accept(sample, t)
            calm_until_t = -math.inf
        self._move_to(min(t, until_t))
        self._eventful = True
        self._finish()
        for warning in self._graph.reflexes.take_warnings():
            self._graph.warn(warning)

    def _is_unheeded(self, sample: Sample) -> bool:
        if self._hears_all or self._broken:
            return False
        return (
            sample.topic not in self.topics
            if isinstance(sample, Message)
            else isinstance(sample, Alive)
        )

    def _accept(self, sample: Sample, t: float) -> None:
        self._move_to(t)
        self._router.accept(self._name, sample, self._moment_t)
        self._eventful |= self._settle() or not isinstance(sample, Message)
        self._broken = isinstance(sample, Break)
        if self._broken:  # each topic's next message makes its gauges known again
            for each in self._skimmers.values():
                each.heard_t = -math.inf
        elif isinstance(sample, Message) and sample.topic in self._skimmers:
            self._skimmers[sample.topic].heard_t = t

    def _move_to(self, t: float) -> None:
        if self._moment_t == math.inf:
            self._advance(t)
        self._moment_t = self._clock.t = max(self._clock.t, t)

    def _advance(self, t: float) -> float:
        """Through all that is due before then. Returns until when it is calm."""
        for skimmer in self._skimmers.values():
            skimmer.catch_up()
        self._settle()
        while (due := min(self._schedule.due, self._router.due)) < t - EPSILON_S:
            self._clock.t, self._eventful = max(self._clock.t, due), True
            self._finish()
        return self._calm_until_t()

    def _calm_until_t(self) -> float:
        """Until then, time alone changes no rule."""
        return min(self._schedule.due, self._router.edge_due) - EPSILON_S

    def _finish(self) -> None:
        """All that follows from the moment."""
        router, schedule, t = self._router, self._schedule, self._clock.t
        eventful, self._eventful, self._moment_t = self._eventful, False, math.inf
        while eventful or schedule.owes(t) or router.owes(t):
            router.keep_up(t)
            for feed in router.feeds.values():
                feed.send_views(t)
            self._settle()
            if schedule.owes(t):
                self._tick(t)
            elif not any(feed.views_wanted() for feed in router.feeds.values()):
                break
            eventful = True

    def _tick(self, t: float) -> None:
        tick, frames = self._schedule.take(t)
        for feed in self._router.feeds.values() if frames and self._takes_frames else ():
            feed.send_frame()
        self._graph.send("ticks", tick)
        while self._verdicts and self._verdicts[0][0] <= t + EPSILON_S:
            self._graph.send("watch_states", self._verdicts.popleft()[1])
        self._settle()
        self._on_tick(t)

    def _settle(self) -> bool:
        if not self._graph.settle():
            return False
        before, self._wake_t = self._wake_t, self._graph.reflexes.due
        if self._wake_t is not None and self._wake_t != before:
            self._schedule.wakes["rule_executor"] = self._wake_t
        return True


def _may_be_of_a_camera(probe: Probe) -> bool:
    return probe.kind in PICTURE_KINDS or probe.kind is Kind.SILENT
