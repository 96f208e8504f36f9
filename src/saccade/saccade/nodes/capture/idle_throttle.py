"""While no sample comes, capture does its chores less often, and gives memory back."""

import time

from saccade.capture.schedule import TICK_PERIOD_S
from saccade.ros.worker import return_free_memory

CHORE_PERIOD_S = 0.1  # of snippets and of the silence checks
DOZE_AFTER_S = 1.0


class IdleThrottle:
    def __init__(self) -> None:
        self._sampled_at = time.monotonic()
        self._dozing = self._trimmed = False

    def rouse(self) -> bool:
        """A sample has come. Returns whether that ends a doze."""
        self._sampled_at = time.monotonic()
        dozed, self._dozing = self._dozing, False
        return dozed

    def longest_wait_s(self) -> float:
        self._dozing = time.monotonic() > self._sampled_at + DOZE_AFTER_S
        return TICK_PERIOD_S if self._dozing else CHORE_PERIOD_S

    def tidy(self) -> None:
        """It takes effect once in each doze."""
        if self._dozing and not self._trimmed:
            return_free_memory()
        self._trimmed = self._dozing
