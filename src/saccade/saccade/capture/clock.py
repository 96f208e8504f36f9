"""How the run's time passes, where it is not stepped: by the machine's clock, or by `/clock`."""

import math
import time
from collections.abc import Callable

STILL_AFTER_S = 4.0  # of the machine's time
LONGEST_STEP_S = 60.0  # a longer one is another recording or a seek, and no time that has passed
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
    """The sum of the steps forward of `/clock`, so it starts at 0 and never goes back."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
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

    def hear(self, clock_ns: int) -> None:
        """To ROS, 0 is a clock that has not been set."""
        before, self._clock_ns = self._clock_ns, clock_ns
        if not before or not (step_ns := clock_ns - before):
            return
        if not 0 < step_ns <= LONGEST_STEP_S * 1e9:
            way = "back" if step_ns < 0 else "far ahead"
            self._warn(f"/clock jumped {way}; the run's time goes on from where it was")
            return
        self._passed_ns += step_ns
        self._moved_at = time.monotonic()
        if self._still:
            self._still = False
            self._warn("/clock runs, and the run's time with it")

    def check(self) -> None:
        if not self._still and time.monotonic() - self._moved_at > STILL_AFTER_S:
            self._still = True
            cause = "/clock has stopped" if self._clock_ns else "nothing has come on /clock"
            self._warn(f"{cause}, so with use_sim_time the run's time stands still")
