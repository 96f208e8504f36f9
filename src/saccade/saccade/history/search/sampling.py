"""Which of a sensor's frames are worth the model's time."""

import math
from typing import Generic, TypeVar

from saccade_drivers.perceivers.likeness import pixels_look_alike
from saccade_drivers.sensors import Pixels

PERIOD_S = 1.0
# A scene that never rests, as a driving robot's, would outrun the agent's share of a core.
BUSY_PERIOD_S = 5.0
BURST = 180  # frames that may come at the faster rate
RESUMED_BURST = 20  # where it is not known what came before

T = TypeVar("T")


class Sampler(Generic[T]):
    """A frame stands until the next, so a screen's last change counts however early it came."""

    def __init__(self, burst: float = BURST) -> None:
        self.standing: T | None = None  # the latest frame, unless it has been taken
        self.skips = True  # unless each frame is a picture in its own right
        self._standing_t = self._due_t = self._looked_t = -math.inf
        self._credit = burst
        self._indexed: Pixels | None = None

    @property
    def has_seen_any(self) -> bool:
        return self.standing is not None or self._indexed is not None

    def offer(self, frame: T, t: float) -> None:
        self.standing, self._standing_t = frame, t

    def take(self, now_t: float) -> T | None:
        """The frame that stood when a look fell due, if that was before `now_t`."""
        if self.standing is None or (self.skips and now_t <= self._due_t):
            return None
        frame, self.standing = self.standing, None
        t = max(self._standing_t, self._due_t) if now_t < math.inf else self._standing_t
        if self._looked_t > -math.inf:
            self._credit = min(BURST, self._credit + max(0, t - self._looked_t) / BUSY_PERIOD_S)
        self._looked_t, self._due_t = t, t + PERIOD_S
        return frame

    def is_new(self, pixels: Pixels) -> bool:
        """Of the frame that was taken, against the last new one: a slow drift adds up."""
        if self._indexed is not None and pixels_look_alike(self._indexed, pixels):
            return False
        self._indexed = pixels
        self._credit -= 1
        self._due_t = self._looked_t + max(PERIOD_S, (1 - self._credit) * BUSY_PERIOD_S)
        return True
