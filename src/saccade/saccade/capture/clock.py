"""How the run's time passes: in steps, by the machine's clock, or by `/clock`."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from saccade_core.timeline import LEAST_GAP_NS, LONGEST_GAP_NS, StampStep, UsualInterval, step_of

STILL_AFTER_S = 4.0  # of the machine's time
SIM_POLL_S = 0.005


class WallClock:
    def start(self, t: float = 0.0) -> None:
        self._started = time.monotonic() - t

    def now(self) -> float:
        return time.monotonic() - self._started

    def wait_s(self, t: float) -> float:
        """How long to sleep for `t`, in the machine's time, before looking again."""
        return t - self.now()

    def check(self) -> None:
        """Called now and then."""


class SimClock(WallClock):
    """The sum of the steps forward of `/clock`, so it starts at 0 and never goes back.

    Its gaps and jumps are those of `saccade_core.timeline`, but it cannot look ahead.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self.across_a_gap: Callable[[], AbstractContextManager[None]] = nullcontext
        self._beat = UsualInterval()
        self._warned: set[str] = set()
        self._clock_ns = self._passed_ns = self._start_ns = 0
        self._moved_at = math.inf
        self._still = False

    def start(self, t: float = 0.0) -> None:
        self._start_ns, self._moved_at = self._passed_ns - round(t * 1e9), time.monotonic()

    def now(self) -> float:
        return (self._passed_ns - self._start_ns) / 1e9

    def wait_s(self, t: float) -> float:
        # Nobody knows how fast it will go on.
        return min(t - self.now(), SIM_POLL_S * (20 if self._still else 1))

    def on_clock(self, clock_ns: int) -> None:
        """To ROS, 0 is a clock that has not been set."""
        before, self._clock_ns = self._clock_ns, clock_ns
        if not before or not (step_ns := clock_ns - before):
            return
        step = StampStep.PLAIN
        if not 0 < step_ns <= LONGEST_GAP_NS:
            step = StampStep.JUMP
        elif step_ns > LEAST_GAP_NS:
            step = step_of(step_ns, self._beat.usual_ns())
        self._beat.add(clock_ns)
        if step is StampStep.JUMP:
            way = "back" if step_ns < 0 else "far ahead"
            self._warn_once(f"/clock jumped {way}; the run's time goes on from where it was")
            return
        if step is StampStep.GAP:
            self._warn_once("/clock skipped ahead; each hold on a topic starts again")
        with self.across_a_gap() if step is StampStep.GAP else nullcontext():
            self._passed_ns += step_ns
        self._moved_at = time.monotonic()
        if self._still:
            self._still = False
            self._warn("/clock runs, and the run's time with it")

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._warn(text)

    def check(self) -> None:
        if not self._still and time.monotonic() - self._moved_at > STILL_AFTER_S:
            self._still = True
            cause = "/clock has stopped" if self._clock_ns else "nothing has come on /clock"
            self._warn(f"{cause}, so with use_sim_time the run's time stands still")


class CaptureClock:
    """The run's time at its source. It stands at `t` unless it is flowing."""

    def __init__(self, flow: WallClock, ros_now_ns: Callable[[], int], t: float = 0.0) -> None:
        self.flow, self._ros_now_ns = flow, ros_now_ns
        self.t = t
        self.flowing = False
        self._origin_ns = ros_now_ns() - round(t * 1e9)

    def now(self) -> float:
        return self.flow.now() if self.flowing else self.t

    def start_running(self, t: float) -> None:
        self.t = t
        self.flow.start(t)
        self.flowing = True

    def halt(self, at_most_t: float) -> None:
        self.stamp_ns(self.now())
        self.t, self.flowing = min(self.now(), at_most_t), False

    def stamp_ns(self, t: float) -> int:
        """`t` on ROS's clock, which may be set at any time. In steps, it counts from the start."""
        if self.flowing:
            self._origin_ns = self._ros_now_ns() - round(self.now() * 1e9)
        return max(0, self._origin_ns + round(t * 1e9))
