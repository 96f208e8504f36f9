"""Takes a run from its start to its end, in real time or in lockstep."""

import heapq
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from saccade.capture.clock import SimClock, WallClock
from saccade.capture.demonstration_recorder import NOTICE
from saccade.capture.hangs import Hangs
from saccade.capture.sample_router import SampleRouter
from saccade.capture.schedule import EPSILON_S, Schedule
from saccade.capture.sensor_thread import SensorThread
from saccade.graph.messages import Meta, Phase, Run, Status
from saccade.nodes.capture.idle_throttle import IdleThrottle
from saccade.nodes.capture.late_joiners import LateJoiners
from saccade.nodes.capture.liveness import Liveness
from saccade.nodes.capture.quiescence import waiting_for
from saccade.ros.node import AgentNode
from saccade.settings.nodes import nodes_elsewhere
from saccade_core.attention.events import Tick
from saccade_core.observations import Source
from saccade_drivers.sensors import Alive, Message, Picture, Sample, Sensor

FRAME_LAG_S = 0.03  # so that a recording's frame of time t is in before the frames of t go out
RESTATE_PERIOD_S = 10.0
SLOW_START_S = 60.0
OTHER_HOSTS_S = 20.0
RESUME_WITHIN_S = 0.5
KEEP_CLOCK_PERIOD_S = 5.0
HUNG_POLL_S = 0.02
DRAIN_S = 15.0  # for the last model call and scripts, at the end of a real-time run


class RunLoop:
    """Runs on a thread of its own. `changed` guards `agenda` and what nodes have said."""

    def __init__(
        self, node: AgentNode, sensors: dict[Source, Sensor], flow: WallClock, hangs: Hangs
    ) -> None:
        self._node, self._settings, self._flow = node, node.settings, flow
        self._sources = tuple(sensors)
        self.router = SampleRouter(node, sensors, self.now, hangs)
        self._hangs = hangs
        self.feeds = self.router.feeds
        self.changed = threading.Condition()
        lag_s = 0.0 if node.settings.lockstep else FRAME_LAG_S
        self.schedule = Schedule(1 / node.settings.capture_fps, lag_s)
        self._statuses: dict[str, Status] = {}
        self.stopping = threading.Event()
        self.nudge_due = self.asked_to_end = False
        self._flowing = False  # time passes by itself
        self._wake_t = math.inf
        self.liveness = Liveness(nodes_elsewhere(node.settings), node.warn)
        self._late_joiners, self._idle = LateJoiners(), IdleThrottle()
        self.resumed = bool(node.seat.get("clock"))
        self._t, self._kept_t = self._start_t(), -math.inf
        for feed in self.feeds.values():
            feed.heard_at = self._t

    def _start_t(self) -> float:
        """The run's time has gone on while this node was dead."""
        kept = self._node.seat.get("clock")
        return float(kept[0] + time.monotonic() - kept[1]) if kept else 0.0

    def now(self) -> float:
        return self._flow.now() if self._flowing else self._t

    def is_under_way(self) -> bool:
        return self._flowing and not self._late_joiners

    def nudge(self) -> None:
        with self.changed:
            self.nudge_due = False
            self.changed.notify()

    def wake_by(self, t: float) -> None:
        with self.changed:
            if self._flowing and t < self._wake_t:
                self._wake_t = t
                self.changed.notify()

    def clock_moved(self) -> None:
        with self.changed:
            if self.now() >= self._wake_t - EPSILON_S:
                self.changed.notify()

    def run(self) -> None:
        if self.resumed:
            self._settle(RESUME_WITHIN_S)
        else:
            self._await_the_others()
        self._enter(Phase.RUNNING)
        self.router.running = True
        self.router.gauges.start(self._t)
        end = self._settings.duration or math.inf
        if self._settings.lockstep:
            self._step_through(end)
        else:
            self._keep_time(end)
        self.router.running = False
        self._enter(Phase.ENDING)
        patience_s = None if self._settings.lockstep else DRAIN_S
        self._node.send("ticks", Tick(self._t, last=True))
        while not (waiting := self._settle(patience_s)) and self._owes(self._t):
            self._chores(self._t)
        if waiting:
            self._node.warn(f"the run ends while {', '.join(waiting)} still had work in hand")
        self._enter(Phase.ENDED)

    def _await_the_others(self) -> None:
        """A recording would play on unseen, so it waits for other hosts. A live sensor does not."""
        recorded = any(not sensor.live for sensor in self.router.sensors.values())
        with self.changed:
            self.changed.wait_for(lambda: not self.liveness.awaited, OTHER_HOSTS_S * recorded)
        while waiting := self._settle(SLOW_START_S, all_hosts=recorded):
            self._node.warn(f"still waiting for {', '.join(waiting)}: a model may be loading")

    def hear(self, status: Status, meta: Meta) -> None:
        with self.changed:
            self._statuses[meta.node] = status
            if self.liveness.hear(meta.node, meta.epoch) and self._flowing:
                self._late_joiners.add(meta.node)

    def _welcome(self, now: float) -> None:
        with self.changed:
            nodes = self._late_joiners.take_due()
        if nodes:
            for feed in self.feeds.values():
                feed.forget_sent(nodes)
            self._restate(now)

    def _restate(self, now: float) -> None:
        self.router.gauges.restate(now)
        for feed in self.feeds.values():
            self._attempt(feed.restate, now)

    def _enter(self, phase: Phase) -> None:
        self._node.send("run", Run(phase, self._sources))

    def _settle(self, timeout_s: float | None = None, *, all_hosts: bool = True) -> list[str]:
        """Wait until the graph is at rest. Returns the nodes that were not, if time ran out."""
        port = self._node.port

        def waiting() -> list[str]:
            taken = port.taken()  # first: what taking a message made it send then shows as sent
            own = {"capture": Status(False, port.sent(), taken, self._node.seat.late)}
            nodes = port.nodes | (self.liveness.reachable if all_hosts else frozenset())
            epochs = self.liveness.epochs | {"capture": port.epoch}
            return waiting_for(self._statuses | own, nodes, epochs)

        with self.changed:
            self.changed.wait_for(lambda: not waiting(), timeout_s)
            return waiting()

    def _views_wanted(self) -> bool:
        return any(feed.views_wanted() for feed in self.feeds.values())

    def _owes(self, now: float) -> bool:
        return self._views_wanted() or any(it.due <= now for it in self.feeds.values())

    def _chores(self, now: float) -> None:
        self.router.keep_up(now)
        for feed in self.feeds.values():
            self._attempt(feed.send_views, now)
            self._attempt(feed.tell, now)
            feed.send_snippets()

    def _attempt(self, crop_and_send: Callable[..., None], *arguments: float) -> None:
        try:
            crop_and_send(*arguments)
        except Exception as error:  # the sensor's own thread finds out too, and reopens it
            self._node.warn(f"a picture could not be read: {error}")

    def _tick(self, now: float) -> None:
        with self.changed:
            if not self.schedule.owes(now):
                return
            tick, frames = self.schedule.take(now)
        for feed in self.feeds.values() if frames else ():
            self._attempt(feed.send_frame)
        if self._settings.lockstep:
            self._settle()
        self._node.send("ticks", tick)

    def _step_through(self, end: float) -> None:
        def timed(name: str) -> Iterator[tuple[float, str, Sample]]:
            return ((sample.t or 0.0, name, sample) for sample in sensors[name].stream())

        sensors = self.router.sensors
        samples = heapq.merge(*map(timed, sensors), key=lambda item: item[0])
        for t, together in itertools.groupby(samples, key=lambda item: item[0]):
            while (due := min(self.schedule.due, self.router.due)) < min(t, end) - EPSILON_S:
                self._step(due, ())
            if t >= end or self.asked_to_end or self.stopping.is_set():
                self._t = min(t, end)
                return
            self._step(t, together)

    def _step(self, t: float, samples: Iterable[tuple[float, str, Sample]]) -> None:
        """One moment, and all that follows from it, before the next."""
        self._t = max(self._t, t)
        port, eventless = self._node.port, bool(samples)
        for _, name, sample in samples:
            sent = port.sent()
            self.router.accept(name, sample, self._t)
            # Most messages of a fast topic send nothing, and so leave the graph at rest.
            if not isinstance(sample, Message) or port.sent() != sent:
                eventless = False
                self._settle()
        if eventless and not self.schedule.owes(self._t) and not self.router.owes(self._t):
            return
        while True:
            self._chores(self._t)
            self._settle()
            if not (self.schedule.owes(self._t) or self._owes(self._t)):
                return
            self._tick(self._t)
            self._settle()

    def _keep_time(self, end: float) -> None:
        if self.resumed:
            self._t = self._start_t()
            self.schedule.take(self._t)
        self._flow.start(self._t)
        self._flowing = True
        if self.resumed:
            self.router.keep_up(self._t)
        self._node.send("ticks", Tick(self._t))
        node, flow, stopping = self._node, self._flow, self.stopping
        pumps = [
            SensorThread(
                node, self.feeds[name], sensor, flow, partial(self._accept, name), stopping
            )
            for name, sensor in self.router.sensors.items()
        ]
        threads = [self._node.spawn(pump.run, self._t) for pump in pumps]
        if self._settings.demonstrate:
            self._node.warn(NOTICE)
        for feed in self.feeds.values():
            if feed.demonstration and feed.source.pictured:
                self._node.spawn(feed.demonstration.film, self.stopping)
        restated = self._t
        while (now := self.now()) < end and not self.stopping.is_set():
            self._hangs.watching = self.router.has_live_readings
            if self._hangs.is_hung():  # a tick would let rules repeat on what held before
                if self._hangs.has_caught_up():
                    self.router.catch_up(self.now())
                else:
                    self.stopping.wait(HUNG_POLL_S)
                continue
            if now >= self.router.expiry_due - EPSILON_S:  # before anything else of this moment
                self.router.keep_up(now)
            ended = threads and not any(thread.is_alive() for thread in threads)
            # A script that ends at once still gets its queries answered.
            ended = ended or (self.asked_to_end and all(it.begun for it in self.feeds.values()))
            for pump in pumps:
                pump.check_age()
            flow.check()
            if now >= restated + RESTATE_PERIOD_S:
                restated = now
                self._restate(now)
            self._welcome(now)
            if now >= self._kept_t + KEEP_CLOCK_PERIOD_S:
                self._kept_t = now
                node.seat.keep("clock", [now, time.monotonic()])
            if self.schedule.look:  # Glance is waiting
                self._tick(now)
            self._chores(now)
            self._tick(now)
            if ended and now >= FRAME_LAG_S:
                break
            self._idle.tidy()
            with self.changed:
                if not (self.schedule.look or self._views_wanted()):
                    reporters = (feed.due for feed in self.feeds.values())
                    due = self._wake_t = min(self.schedule.due, end, self.router.due, *reporters)
                    wait_s = due - self.now()
                    if isinstance(flow, SimClock) and wait_s > EPSILON_S:
                        wait_s = math.inf  # until `clock_moved`
                    self.changed.wait(min(wait_s, self._idle.longest_wait_s()))
        self.stopping.set()
        self._hangs.watching = False
        self._t, self._flowing = min(self.now(), end), False

    def _accept(self, name: str, sample: Sample, t: float) -> None:
        streamed = (
            isinstance(sample, Picture) and self.feeds[name].streams_live and not sample.latched
        )
        if streamed and self._hangs.is_hung():
            return  # it may have waited in the camera's buffer, and the next is on its way
        while self._hangs.is_hung() and not self.stopping.wait(HUNG_POLL_S):
            pass
        urgent = self.router.accept(name, sample, t)
        if not isinstance(sample, Alive):
            urgent |= self._idle.rouse()
        if urgent:
            self.nudge()
