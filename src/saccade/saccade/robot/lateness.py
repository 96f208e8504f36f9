"""Tells the messages that have waited in a queue, without two hosts' clocks having to agree."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

LATE_AFTER_S = 0.5
CAUGHT_UP_S = 0.1  # once messages are late, they are until their lag is down to this
DRIFT = 5e-4  # of one clock against another, at most
STEADY_WITHIN_S, STEADY_FOR_S = 0.25, 2.0


class Delay(NamedTuple):
    since_sent_s: float  # by the two hosts' clocks
    since_received_s: float = 0.0  # a process that is stopped receives nothing until it wakes


def subscribe_stamped(
    ros: Any, kind: Any, topic: str, hear: Callable[[Any, Delay], None], qos: Any, **options: Any
) -> Any:
    def take(message: Any, info: dict[str, Any]) -> None:
        now_ns = time.time_ns()
        sent_ns, received_ns = (
            info["source_timestamp"] or now_ns,
            info["received_timestamp"] or now_ns,
        )
        hear(message, Delay((now_ns - sent_ns) / 1e9, (now_ns - received_ns) / 1e9))

    return subscribe_with_info(ros, kind, topic, take, qos, **options)


def subscribe_with_info(
    ros: Any, kind: Any, topic: str, hear: Callable[[Any, Any], None], qos: Any, **options: Any
) -> Any:
    """`hear` also gets what DDS knows of the message."""

    def take(*taken: Any) -> None:
        hear(*(taken if len(taken) == 2 else taken[0]))

    subscription = ros.create_subscription(kind, topic, take, qos, **options)
    # Jazzy's EventsExecutor passes the two as one tuple, so no signature can ask for both.
    subscription._callback_type = subscription.CallbackType.WithMessageInfo
    return subscription


class Lateness:
    """A message's lag is its delay, less the least delay that its publisher has shown."""

    def __init__(self, max_age_s: float = LATE_AFTER_S) -> None:
        self._late_after_s = min(LATE_AFTER_S, max_age_s)
        self._caught_up_s = min(CAUGHT_UP_S, max_age_s)
        self._offsets_s: deque[float] = deque()  # one for each publisher whose clock differs
        self._heard_at = 0.0
        self._behind = False
        self._steady: tuple[float, float] | None = None  # a late delay, and since when it has held

    def is_late(self, delay: Delay, now: float, publishers: int = 1, *, hung: bool = False) -> bool:
        """`hung`: this process has just woken, so the message has waited whatever its delay."""
        delay_s, waited_s = delay
        drift_s, self._heard_at = DRIFT * (now - self._heard_at), now
        offsets_s = self._offsets_s = deque(
            (it + drift_s for it in self._offsets_s), max(publishers, 1)
        )
        if hung:
            if not offsets_s:
                offsets_s.append(0.0)
            self._behind = True
            return True
        known_s = max((it for it in offsets_s if it <= delay_s + self._late_after_s), default=None)
        if known_s is None:
            offsets_s.append(known_s := delay_s)
        elif delay_s < known_s:
            offsets_s[offsets_s.index(known_s)] = delay_s
        lag_s = delay_s - known_s
        self._behind = lag_s > (self._caught_up_s if self._behind else self._late_after_s)
        if waited_s > self._caught_up_s:  # a queue that stays full has a steady delay too
            self._steady = None
        elif self._behind and self._is_steady(delay_s, now):
            self._behind, self._steady = False, None
            if lag_s > self._late_after_s:
                offsets_s.append(delay_s)
        elif not self._behind and publishers <= 1:
            self._steady = None
        return self._behind

    def _is_steady(self, delay_s: float, now: float) -> bool:
        """A delay that stays, with no queue here, is a clock that was set back."""
        if not self._steady or abs(delay_s - self._steady[0]) > STEADY_WITHIN_S:
            self._steady = delay_s, now
        return now - self._steady[1] >= STEADY_FOR_S
