"""Gives each sensor a thread, and sends frames and ticks as the clock passes their times."""

import math
from functools import partial

from saccade.capture.clock import SimClock
from saccade.capture.demonstration_recorder import NOTICE
from saccade.capture.schedule import EPSILON_S
from saccade.capture.sensor_thread import SensorThread
from saccade.nodes.capture.idle_throttle import IdleThrottle
from saccade.nodes.capture.sensor_loop import SensorLoop
from saccade_core.attention.events import Tick
from saccade_drivers.sensors import Alive, Picture, Sample

RESTATE_PERIOD_S = 10.0
HUNG_POLL_S = 0.02


class RealTimeLoop(SensorLoop):
    frame_lag_s = 0.03  # so that a recording's frame of time t is in before the frames of t go out
    drain_s = 15.0

    def _play(self, end_t: float) -> None:
        node, phases, clock = self._node, self._phases, self._clock
        self._idle = IdleThrottle()
        self._start_clock()
        readers = [
            SensorThread(
                node, self.feeds[name], it, clock.flow, partial(self._accept, name), self.stopping
            )
            for name, it in self.router.sensors.items()
        ]
        threads = [node.spawn(reader.run, clock.t) for reader in readers]
        self._start_demonstration()
        restated_t = clock.t
        while (now := clock.now()) < end_t and not self.stopping.is_set():
            if self._waits_out_a_hang():
                continue
            if now >= self.router.expiry_due - EPSILON_S:  # before anything else of this moment
                self.router.keep_up(now)
            ended = threads and not any(thread.is_alive() for thread in threads)
            # A script that ends at once still gets its queries answered.
            all_begun = all(it.begun for it in self.feeds.values())
            ended = ended or (phases.asked_to_end and all_begun)
            for reader in readers:
                reader.check_age()
            clock.flow.check()
            if now >= restated_t + RESTATE_PERIOD_S:
                restated_t = now
                self._restate(now)
            if newcomers := phases.newcomers():
                for feed in self.feeds.values():
                    feed.forget_sent(newcomers)
                self._restate(now)
            phases.keep_clock(now)
            if self.schedule.look:  # Glance is waiting
                self._tick(now)
            self._chores(now)
            self._tick(now)
            if ended and now >= self.frame_lag_s:
                break
            self._sleep(end_t)
        self.stopping.set()
        self._hangs.watching = False
        clock.halt(end_t)

    def _start_clock(self) -> None:
        self._phases.start_clock()
        t = self._clock.t
        if self._phases.resumed:
            with self._changed:
                self.schedule.take(t)
            self.router.keep_up(t)
        self._send_tick(Tick(t))

    def _start_demonstration(self) -> None:
        if self._node.settings.demonstrate:
            self._node.warn(NOTICE)
        for feed in self.feeds.values():
            if feed.demonstration and feed.source.pictured:
                self._node.spawn(feed.demonstration.record_frames, self.stopping)

    def _waits_out_a_hang(self) -> bool:
        """A tick would let rules repeat on what held before."""
        self._hangs.watching = self.router.has_live_readings
        if not self._hangs.is_hung():
            return False
        if self._hangs.has_caught_up():
            self.router.catch_up(self._clock.now())
        else:
            self.stopping.wait(HUNG_POLL_S)
        return True

    def _restate(self, now: float) -> None:
        self.router.gauges.restate(now)
        for feed in self.feeds.values():
            self._attempt(feed.restate, now)

    def _sleep(self, end_t: float) -> None:
        self._idle.tidy()
        with self._changed:
            if self.schedule.look or self._views_wanted():
                return
            reporters = (feed.due for feed in self.feeds.values())
            self._wake_t = min(self.schedule.due, end_t, self.router.due, *reporters)
            wait_s = self._wake_t - self._clock.now()
            if isinstance(self._clock.flow, SimClock) and wait_s > EPSILON_S:
                wait_s = math.inf  # until `clock_moved`
            self._changed.wait(min(wait_s, self._idle.longest_wait_s()))

    def _accept(self, name: str, sample: Sample, t: float) -> None:
        """On the sensor's thread."""
        streamed = (
            isinstance(sample, Picture) and self.feeds[name].streams_live and not sample.latched
        )
        if streamed and self._hangs.is_hung():
            return  # it may have waited in the camera's buffer, and the next is on its way
        while self._hangs.is_hung() and not self.stopping.wait(HUNG_POLL_S):
            pass
        self.router.recording_clock.start_together(name, sample)
        urgent = self.router.accept(name, sample, t)
        if not isinstance(sample, Alive):
            urgent |= self._idle.on_sample()
        if urgent:
            self.wake()
