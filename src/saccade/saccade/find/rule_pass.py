"""Runs the rules over one recording, moment by moment as `--lockstep` does, with no ROS."""

import math
from collections import deque
from collections.abc import Callable, Iterable

from saccade.bag.black_box_topics import name_of
from saccade.capture.clock import CaptureClock, WallClock
from saccade.capture.freshness import LEAST_AGE_S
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
from saccade_core.rules.definitions import Rule
from saccade_core.rules.expressions import timed_parts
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
        timed = {
            it.probe for rule in table.enabled_rules if _is_timed(rule) for it in rule.measured
        }
        self._skimmers: dict[str, Skimmer] = {}
        self._throttles = []  # of the other topics: a window tells when each reading was passed on
        for topic, own in by_topic(names).items():
            throttle = router.gauges.meter(topic).throttle
            if self._hears_all or topic in cameras or throttle.patience or timed.intersection(own):
                self._throttles.append(throttle)
            elif topic in opened.streams:
                self._skimmers[topic] = Skimmer(router.gauges, opened.streams[topic], own)
        self._verdicts: deque[tuple[float, WatchStates]] = deque()
        self._wake_t: float | None = None
        self._moment_t = math.inf  # whose samples are being taken; infinite between two moments
        self._eventful = False  # one of those has led to something
        self._broken = False  # the last sample was a break
        self._heard: set[str] = set()  # the topics that have had a message since the last break
        self._quiet_until_t = -math.inf  # before then, time alone changes no rule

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
        t = 0.0
        for sample in samples:
            if (t := sample.t or 0.0) > self._moment_t:
                self._finish()
            if t > until_t:
                break
            if isinstance(sample, Message) and (skimmer := self._skimmers.get(sample.topic)):
                if self._is_quiet(t) and skimmer.takes(sample, t):
                    continue
            elif self._is_unheeded(sample) and self._is_quiet(t):
                continue
            self._accept(sample, t)
        self._move_to(min(t, until_t))
        self._eventful = True
        self._finish()
        self._graph.finish()

    def _is_unheeded(self, sample: Sample) -> bool:
        if self._hears_all or self._broken:
            return False
        return (
            sample.topic not in self.topics
            if isinstance(sample, Message)
            else isinstance(sample, Alive)
        )

    def _is_quiet(self, t: float) -> bool:
        """Whether nothing is due by then, so that a sample may be passed over."""
        if t >= self._quiet_until_t and self._moment_t == math.inf:
            for skimmer in self._skimmers.values():
                skimmer.renew()
            if t >= (due := self._next_change_t()):
                self._advance(t)
                due = self._next_change_t()
            # What is passed over may show that its topic is periodic, and so bring an expiry on.
            self._quiet_until_t = min(due, t + LEAST_AGE_S - EPSILON_S)
        return t < self._quiet_until_t

    def _next_change_t(self) -> float:
        flushes = (it.due for it in self._throttles)
        return min(self._schedule.due, self._router.edge_due, *flushes) - EPSILON_S

    def _accept(self, sample: Sample, t: float) -> None:
        self._move_to(t)
        self._quiet_until_t = -math.inf
        if isinstance(sample, Message) and sample.topic in self._heard and not self._hears_all:
            self._router.gauges.take(sample, self._moment_t)  # all that the router would do with it
        else:
            self._router.accept(self._name, sample, self._moment_t)
        self._eventful |= self._settle() or not isinstance(sample, Message)
        self._broken = isinstance(sample, Break)
        if self._broken:  # each topic's next message makes its gauges known again
            self._heard.clear()
            for each in self._skimmers.values():
                each.heard_t = -math.inf
        elif isinstance(sample, Message):
            self._heard.add(sample.topic)
            if skimmer := self._skimmers.get(sample.topic):
                skimmer.heard_t = t

    def _move_to(self, t: float) -> None:
        if self._moment_t == math.inf:
            self._advance(t)
        self._moment_t = self._clock.t = max(self._clock.t, t)

    def _advance(self, t: float) -> None:
        """Through all that is due before then."""
        for skimmer in self._skimmers.values():
            skimmer.catch_up()
        self._settle()
        while (due := min(self._schedule.due, self._router.due)) < t - EPSILON_S:
            self._clock.t, self._eventful = max(self._clock.t, due), True
            self._finish()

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


def _is_timed(rule: Rule) -> bool:
    """Whether it has a window or an age, whose value depends on when the rule is judged."""
    parts = (part for it in rule.conditions for part in timed_parts(it.expression))
    return bool(rule.window_s) or any(it.name != "known" for it in parts)


def _may_be_of_a_camera(probe: Probe) -> bool:
    return probe.kind in PICTURE_KINDS or probe.kind is Kind.SILENT
