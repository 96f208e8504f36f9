"""When the next frame and the next tick are due, in the run's time."""

import math

from saccade_core.attention.events import Tick

EPSILON_S = 1e-6
TICK_PERIOD_S = 0.5


class Schedule:
    def __init__(
        self, frame_period_s: float, start_s: float, tick_period_s: float = TICK_PERIOD_S
    ) -> None:
        self._tick_period_s = min(tick_period_s, frame_period_s)
        self._frame_period_s, self._start_s = frame_period_s, start_s
        self._frame_due = self._tick_due = start_s
        self.wakes: dict[str, float] = {}  # by the node that asked
        self.look = False
        self._t = 0.0

    @property
    def due(self) -> float:
        return min(self._frame_due, self._tick_due, *self.wakes.values())

    def owes(self, now: float) -> bool:
        return self.look or now >= self.due - EPSILON_S

    def take(self, now: float) -> tuple[Tick, bool]:
        """Strike off what is due. Gives the tick, and whether frames go out before it.

        The tick bears the time that it was due, so that jitter cannot make Glance miss a beat.
        """
        look, self.look = self.look, False
        frames = now >= self._frame_due - EPSILON_S
        tick_period_s = self._tick_period_s
        self._frame_due = self._next(now, self._frame_period_s)
        self._tick_due = self._next(now, tick_period_s)
        beats = self._frame_due - self._frame_period_s, self._tick_due - tick_period_s
        woken = [t for t in self.wakes.values() if t <= now + EPSILON_S]
        self.wakes = {node: t for node, t in self.wakes.items() if t not in woken}
        self._t = max(self._t, now if look else min(now, max(*beats, *woken)))
        return Tick(self._t, look), frames or look

    def _next(self, now: float, period_s: float) -> float:
        beats = math.floor((now - self._start_s + EPSILON_S) / period_s)
        return self._start_s + (beats + 1) * period_s
