"""Notices that this process has stood still, while messages and pictures queued."""

import math
import time

HUNG_AFTER_S = 0.75  # the executor has work at least every 0.5 s
CATCH_UP_S = 0.25  # for the middleware to hand over what has queued


class Hangs:
    """After a hang every thread wakes at once, so whichever asks first must be the one to know.

    Take the run's time first and ask then, or a hang may fall between the two.
    """

    def __init__(self) -> None:
        self.watching = False
        self._beat_at = math.inf
        self._woke_at = math.inf

    def beat(self) -> None:
        """On the executor's thread, between any two messages."""
        now = time.monotonic()
        if self.watching and now - self._beat_at > HUNG_AFTER_S:
            self._woke_at = now
        self._beat_at = now

    def is_hung(self) -> bool:
        """It hangs, or has woken and not yet been told to `go_on`."""
        overdue = time.monotonic() - self._beat_at > HUNG_AFTER_S
        return (overdue and self.watching) or self._woke_at < math.inf

    def has_caught_up(self) -> bool:
        now = time.monotonic()
        return now - self._beat_at <= HUNG_AFTER_S and now >= self._woke_at + CATCH_UP_S

    def go_on(self) -> None:
        self._woke_at = math.inf
