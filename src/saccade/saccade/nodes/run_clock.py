"""The run's time as another process can know it, without two clocks having to agree."""

import time
from collections import deque

from saccade.settings import Settings
from saccade.settings.nodes import nodes_of
from saccade_core.attention.events import Tick

TICKS_KEPT = 60


class RunClock:
    """The tick that travelled fastest gives the offset between capture's clock and ours.

    In lockstep and with `use_sim_time`, time stands still between the moments that it is told of.
    """

    def __init__(self, *, lockstep: bool, beside_capture: bool) -> None:
        self.stepped, self._beside_capture = lockstep, beside_capture
        self._offsets: deque[float] = deque(maxlen=TICKS_KEPT)
        self._offset: float | None = None
        self._now = 0.0
        self._origin_ns: int | None = None

    @classmethod
    def of(cls, settings: Settings) -> "RunClock":
        stepped = settings.lockstep or settings.use_sim_time
        return cls(lockstep=stepped, beside_capture="capture" in nodes_of(settings))

    @property
    def is_set(self) -> bool:
        """Until then, `now` cannot tell how old anything is."""
        return self.stepped or self._offset is not None

    def tick(self, tick: Tick) -> None:
        self._origin_ns = tick.stamp_ns - round(tick.t * 1e9)
        # The first has no other to be compared with, and may have queued while this process hung.
        by_stamp = self._beside_capture and not self.is_set
        self._pass(tick.t + by_stamp * max(0.0, (time.time_ns() - tick.stamp_ns) / 1e9))

    def stamp_ns(self, t: float) -> int:
        """`t` on the ROS clock of capture's host. Before the first tick, that is now."""
        if self._origin_ns is None:
            return time.time_ns()
        return max(0, self._origin_ns + round(t * 1e9))

    def _pass(self, t: float) -> None:
        if not self.stepped:
            self._offsets.append(time.monotonic() - t)
            self._offset = min(self._offsets)
        self.reached(t)

    def reached(self, t: float) -> None:
        if self.stepped:
            self._now = max(self._now, t)

    def run_on(self) -> None:
        """The last tick has come: from here, time passes by itself."""
        if self.stepped:
            self.stepped = False
            self._pass(self._now)

    def now(self) -> float:
        if self._offset is not None:
            self._now = max(self._now, time.monotonic() - self._offset)
        return self._now
