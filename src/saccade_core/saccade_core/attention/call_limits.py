"""When a role may call its model: back-off after failures, the rate limit and the daily cap."""

import math
from collections import deque

from saccade_core.attention.events import EARLY_S, ModelReply, Today, Traits

MAX_BACK_OFF_S = 30.0
MAX_RETRY_AFTER_S = 3600.0  # a mistaken header must not blind the agent for good
CAP_REACHED = "the daily token cap is reached"


class CallLimits:
    def __init__(self) -> None:
        self.traits = Traits()
        self.today = Today()
        self.failures = 0  # in a row
        self._calls: deque[float] = deque()
        self._retry_t = self._barred_until_t = -math.inf

    @property
    def capped(self) -> bool:
        return 0 < self.traits.daily_tokens <= self.today.spent_tokens

    def permits(self, now: float) -> bool:
        """Whether the user's limits and the provider's own word allow a call."""
        while self._calls and now - self._calls[0] >= 60:
            self._calls.popleft()
        limited = 0 < self.traits.calls_per_minute <= len(self._calls)
        return not (limited or self.capped or now < self._barred_until_t)

    def backing_off(self, now: float) -> bool:
        return now < self._retry_t - EARLY_S

    def called(self, now: float) -> None:
        self._calls.append(now)

    def replied(self, reply: ModelReply, now: float) -> None:
        now = max(now, reply.received_t)
        if not reply.error:
            self.failures, self._retry_t = 0, -math.inf
            return
        self._retry_t = now + min(2.0 ** min(self.failures, 8), MAX_BACK_OFF_S)
        self._barred_until_t = now + min(reply.retry_after_s, MAX_RETRY_AFTER_S)
        self.failures += 1
