"""What capture does with its sensors in any run: frames, ticks, and the slow lane's chores."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from saccade.capture.hangs import Hangs
from saccade.capture.sample_router import SampleRouter
from saccade.capture.schedule import EPSILON_S, Schedule
from saccade.graph.messages import Phase
from saccade.nodes.run_control.phases import RunPhases
from saccade.ros.node import AgentNode
from saccade_core.attention.events import Tick
from saccade_core.observations import Source
from saccade_drivers.sensors import Sensor

SCRIPT_DRAIN_S = 120.0  # a run of one script is there for its answers, which may load a model


class SensorLoop:
    """Runs on a thread of its own. The life cycle's `changed` guards `schedule`."""

    frame_lag_s: ClassVar[float] = 0.0
    drain_s: ClassVar[float | None] = None  # for the last model call and scripts, at the end

    def __init__(
        self, node: AgentNode, sensors: dict[Source, Sensor], phases: RunPhases, hangs: Hangs
    ) -> None:
        self._node, self._phases, self._hangs = node, phases, hangs
        self._clock, self._changed = phases.clock, phases.changed
        restarted = node.node_state.restarted
        self.router = SampleRouter(node, sensors, self._clock, hangs, restarted=restarted)
        self.feeds = self.router.feeds
        self.schedule = Schedule(1 / node.settings.capture_fps, self.frame_lag_s)
        self.stopping = threading.Event()
        self._wake_t = math.inf  # when the thread will wake by itself
        for feed in self.feeds.values():
            feed.heard_at = self._clock.t

    def run(self) -> None:
        phases, router = self._phases, self.router
        phases.await_start(of_recording=any(not it.live for it in router.sensors.values()))
        phases.enter(Phase.RUNNING)
        router.running = True
        router.gauges.start(self._clock.t)
        self._play(self._node.settings.duration or math.inf)
        router.running = False
        phases.enter(Phase.ENDING)
        t = self._clock.t
        self._send_tick(Tick(t, last=True))
        drain_s = SCRIPT_DRAIN_S if self._node.settings.script else self.drain_s
        while not (waiting := phases.settle(drain_s)) and self._owes(t):
            self._chores(t)
        if waiting:
            self._node.warn(f"the run ends while {', '.join(waiting)} still had work in hand")
        phases.enter(Phase.ENDED)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def wake_by(self, t: float) -> None:
        with self._changed:
            if self._clock.flowing and t < self._wake_t:
                self._wake_t = t
                self._changed.notify()

    def clock_moved(self) -> None:
        with self._changed:
            if self._clock.now() >= self._wake_t - EPSILON_S:
                self._changed.notify()

    def _play(self, end_t: float) -> None:
        """Until then, or until the sensors end."""
        raise NotImplementedError

    def _views_wanted(self) -> bool:
        return any(feed.views_wanted() for feed in self.feeds.values())

    def _owes(self, now: float) -> bool:
        return self._views_wanted() or any(it.due <= now for it in self.feeds.values())

    def _chores(self, now: float) -> None:
        self.router.keep_up(now)
        for feed in self.feeds.values():
            self._attempt(feed.send_views, now)
            self._attempt(feed.send_reports, now)
            feed.snippets.send()

    def _attempt(self, crop_and_send: Callable[..., None], *arguments: float) -> None:
        try:
            crop_and_send(*arguments)
        except Exception as error:  # the sensor's own thread finds out too, and reopens it
            self._node.warn(f"a picture could not be read: {error}")

    def _tick(self, now: float) -> None:
        with self._changed:
            if not self.schedule.owes(now):
                return
            tick, frames = self.schedule.take(now)
        for feed in self.feeds.values() if frames else ():
            self._attempt(feed.send_frame)
        if self._node.settings.lockstep:
            self._phases.settle()
        self._send_tick(tick)

    def _send_tick(self, tick: Tick) -> None:
        self._node.send("ticks", replace(tick, stamp_ns=self._clock.stamp_ns(tick.t)))
