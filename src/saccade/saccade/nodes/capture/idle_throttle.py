"""While no sample comes, capture wakes less often, and gives memory back."""

import time

from saccade.capture.schedule import TICK_PERIOD_S
from saccade.ros.worker import return_free_memory

CHORE_PERIOD_S = 0.1  # of snippets and of the silence checks
IDLE_AFTER_S = 1.0


class IdleThrottle:
    def __init__(self) -> None:
        self._sampled_at = time.monotonic()
        self._idle = self._trimmed = False

    def on_sample(self) -> bool:
        """A sample has come. Returns whether capture was idle until now."""
        self._sampled_at = time.monotonic()
        was_idle, self._idle = self._idle, False
        return was_idle

    def longest_wait_s(self) -> float:
        self._idle = time.monotonic() > self._sampled_at + IDLE_AFTER_S
        return TICK_PERIOD_S if self._idle else CHORE_PERIOD_S

    def tidy(self) -> None:
        """It takes effect once each time capture goes idle."""
        if self._idle and not self._trimmed:
            return_free_memory()
        self._trimmed = self._idle
