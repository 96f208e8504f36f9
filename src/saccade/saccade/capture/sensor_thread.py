"""Keeps one sensor's samples coming in real time, and says when they stop."""

import contextlib
import threading
import time
from collections.abc import Callable

from saccade.capture.clock import WallClock
from saccade.capture.feed import Feed
from saccade.capture.sources import open_sensor
from saccade.ros.node import AgentNode
from saccade_core.errors import BadInput
from saccade_core.senses.events import Report, Sense
from saccade_drivers.sensors import Alive, Down, Sample, Sensor

STALLED_AFTER_S = 4.0
RETRY_AFTER_S = (0.25, 0.5, 1.0, 2.0)  # the last one repeats


class SensorThread:
    """`run` has a thread of its own. A live sensor that fails is opened again."""

    def __init__(
        self,
        node: AgentNode,
        feed: Feed,
        sensor: Sensor,
        flow: WallClock,
        accept: Callable[[Sample, float], None],
        stopping: threading.Event,
    ) -> None:
        self._node, self._feed, self._sensor = node, feed, sensor
        self._flow, self._now, self._accept, self._stopping = flow, flow.now, accept, stopping
        self._heard_at = time.monotonic()  # a device does not pause with a simulator's clock
        self._down = self._stalled = False
        self._retries = 0

    def run(self, from_t: float) -> None:
        """What a recording holds before `from_t` has been played, by a node that died."""
        while True:
            try:
                self._play(from_t)
            except Exception as error:  # each library has its own way to lose a device
                if not self._sensor.live:
                    raise BadInput(f"{self._feed.source.spec} failed: {error}") from error
                self._go_down(f"failed: {error}", again=bool(self._feed.source.topics))
                if self._feed.source.topics:  # opened afresh, it would have no subscription
                    continue
            else:
                self._close()
                return
            self._close()
            if not self._reopen():
                return

    def check_age(self) -> None:
        """The watchdog: a driver that hangs raises nothing. A topic has one that knows its rate."""
        watched = self._sensor.live and not (self._down or self._feed.source.topics)
        if watched and time.monotonic() - self._heard_at > STALLED_AFTER_S:
            self._stalled = True
            self._go_down(f"has delivered nothing for {STALLED_AFTER_S:g} s")

    def _play(self, from_t: float) -> None:
        for sample in self._sensor.stream():
            if sample.t is not None and sample.t < from_t:
                continue
            while sample.t is not None and (early_s := self._flow.wait_s(sample.t)) > 0:
                if self._stopping.wait(early_s):
                    break
            if self._stopping.is_set():
                return
            if isinstance(sample, Down):
                self._go_down(sample.cause, "it is waited for", again=True)
                continue
            if self._stalled:
                # A still screen would never send its picture again, so it is opened afresh.
                raise TimeoutError("it stalled")
            self._heard_at = time.monotonic()
            self._accept(sample, self._now() if sample.t is None else sample.t)
            if self._down and not isinstance(sample, Alive):
                self._down, self._retries = False, 0
                self._announce("is back")

    def _go_down(
        self, what: str, then: str = "it is being retried", *, again: bool = False
    ) -> None:
        if (self._down and not again) or self._stopping.is_set():
            return
        self._down = True
        self._feed.lost(self._now())
        if self._node.settings.on_sensor_failure == "end":
            self._node.fail(f"{self._feed.source.spec} {what}; on_sensor_failure ends the run")
        else:
            self._announce(f"{what}; {then}")

    def _announce(self, what: str) -> None:
        """The models are told that it is down or back, and only the user is told why."""
        source, self._feed.down = self._feed.source, self._down
        self._node.warn(f"{source.spec} {what}", repeat_after_s=0)
        state = f"{source.name} is {'down' if self._down else 'back'}"
        self._node.send("reports", Report(self._now(), "", Sense.WARN, "WARN", state))

    def _close(self) -> None:
        """A recording that has ended stays open: its last picture may still be asked for."""
        if self._down:
            with contextlib.suppress(Exception):
                self._sensor.close()

    def _reopen(self) -> bool:
        source = self._feed.source
        while not self._stopping.wait(RETRY_AFTER_S[min(self._retries, len(RETRY_AFTER_S) - 1)]):
            self._retries += 1
            with contextlib.suppress(BadInput):
                self._sensor = open_sensor(source.spec, self._node.settings, source.name)
                self._stalled = False
                return True
        return False
