"""Carries alerts to one speaker: on a thread of its own, in order, again until they arrive."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date

from saccade_drivers.speakers import Alert, NotDelivered, Refused, Speaker, Withheld
from saccade_drivers.speakers.outbox import Outbox
from saccade_drivers.speakers.turn_taking import TurnTaking

_QUOTED_CHARACTERS = 60


@dataclass(frozen=True)
class DeliveryLimits:
    max_age_s: float
    max_waiting: int = 100
    max_on_disk: int = 0  # beyond those, which wait in the outbox alone, without their snapshots
    max_refusals: int = 3
    first_retry_s: float = 1.0
    longest_retry_s: float = 60.0
    late_s: float = 30.0
    adopt_every_s: float = 5.0
    stuck_s: float = 300.0  # longer than any speech, and than any built-in speaker's timeout


@dataclass(eq=False)
class _Waiting:
    alert: Alert
    fresh: bool  # of this run, and no attempt has failed since it came
    announced: bool = False
    refusals: int = 0


class Delivery:
    """With no outbox, an alert has one attempt."""

    def __init__(
        self,
        name: str,
        speaker: Speaker,
        room: TurnTaking,
        outbox: Outbox | None,
        limits: DeliveryLimits,
        warn: Callable[[str], None],
    ) -> None:
        self._name, self._speaker, self._room = name, speaker, room
        self._outbox, self._limits, self._warn = outbox, limits, warn
        self._changed = threading.Condition()  # guards all below, and the outbox
        self._waiting: list[_Waiting] = []
        self._in_hand: _Waiting | None = None
        self._stuck_at = time.monotonic() + limits.stuck_s  # `start` may hang too
        self._counts: Counter[str] = Counter()
        self._cause = ""  # of the last failure
        self._pause_s = 0.0
        self._retry_at = self._barred_until = self._adopt_at = 0.0
        self._on_disk = 0
        self._closed = False
        self._thread = threading.Thread(target=self._run, name=f"{name} speaker", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        with self._changed:
            self._notice_if_stuck()
            return any(waiting.fresh for waiting in self._waiting)

    def health(self) -> dict[str, object]:
        with self._changed:
            self._notice_if_stuck()
            counts = {what: self._counts[what] for what in ("delivered", "given up")}
            waiting = len(self._waiting) + self._on_disk
            figures = {**counts, "waiting": waiting, "failing": bool(self._cause)}
        return {f"{self._name} {what}": figure for what, figure in figures.items()}

    def submit(self, alert: Alert) -> None:
        with self._changed:
            if self._closed or self._leave_on_disk(alert):
                return
            try:
                if self._outbox:
                    self._outbox.put(alert)
            except OSError as error:
                self._warn(f"alerts will not survive a restart: {error.filename}: {error.strerror}")
            self._waiting.append(_Waiting(alert, fresh=True))
            if len(self._waiting) > self._limits.max_waiting:
                oldest = next(it for it in self._waiting if it is not self._in_hand)
                self._give_up(oldest, f"{self._limits.max_waiting} others are waiting")
            if time.monotonic() < self._barred_until:
                self._postpone()
            else:
                self._retry_at = 0.0  # news is worth a try, however long the pause has grown
            self._changed.notify()

    def _leave_on_disk(self, alert: Alert) -> bool:
        full = self._on_disk or len(self._waiting) >= self._limits.max_waiting
        if not (self._outbox and full and self._on_disk < self._limits.max_on_disk):
            return False
        try:
            self._outbox.put(replace(alert, snapshot=b""))
        except OSError:
            return False
        self._outbox.release(alert)
        self._on_disk += 1
        return True

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._release(it for it in self._waiting if it is not self._in_hand)
            self._changed.notify()
        if close := getattr(self._speaker, "close", None):
            close()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _notice_if_stuck(self) -> None:
        """Its own thread cannot, and the end of a run would wait for ever."""
        if time.monotonic() > self._stuck_at:
            self._cause = f"it has hung for {self._limits.stuck_s:g} s, and may need a restart"
            self._postpone()

    def _run(self) -> None:
        try:
            if start := getattr(self._speaker, "start", None):
                start(self._room)
        except Exception as error:  # `say` may yet succeed
            with self._changed:
                if not self._closed:
                    self._warn(f"the {self._name} speaker did not start: {error}")
        while waiting := self._next():
            failure = self._attempt(waiting.alert)
            with self._changed:
                self._in_hand = None
                self._settle(waiting, failure)
                kept = [it.alert for it in self._waiting] if failure else []
            for alert in kept:
                if self._outbox:
                    self._outbox.flush(alert)

    def _next(self) -> _Waiting | None:
        with self._changed:
            self._stuck_at = math.inf
            while not self._closed:
                now = time.monotonic()
                if now >= self._adopt_at or (self._on_disk and not self._waiting):
                    self._adopt_at = now + self._limits.adopt_every_s
                    self._adopt()
                for waiting in list(self._waiting):
                    if time.time() - waiting.alert.due_s > self._limits.max_age_s:
                        self._give_up(waiting, "it is older than outbox_max_age_s")
                if self._waiting and now >= self._retry_at:
                    self._in_hand, self._stuck_at = self._waiting[0], now + self._limits.stuck_s
                    return self._in_hand
                wake_at = min(self._adopt_at, self._retry_at) if self._waiting else self._adopt_at
                self._changed.wait(wake_at - now)
        return None

    def _adopt(self) -> None:
        if self._outbox and (room := self._limits.max_waiting - len(self._waiting)) > 0:
            orphans = self._outbox.adopt(room)
            # With no room to spare, there may be more than this run has left there.
            more = len(orphans) == room and self._limits.max_on_disk
            self._on_disk = max(1, self._on_disk - room) if more else 0
            if orphans:
                self._waiting += [_Waiting(alert, fresh=False) for alert in orphans]
                self._waiting.sort(key=lambda waiting: waiting.alert.due_s)

    def _attempt(self, alert: Alert) -> Exception | None:
        if time.time() - alert.due_s > self._limits.late_s:
            alert = replace(alert, text=f"First due {_when(alert)}: {alert.text}", late=True)
        try:
            self._speaker.say(alert)
        except Exception as error:  # a speaker may be anyone's
            return error
        return None

    def _settle(self, waiting: _Waiting, failure: Exception | None) -> None:
        if failure is None:
            self._cause, self._pause_s = "", 0.0
            self._drop(waiting, "delivered")
            return
        if self._closed:
            self._release([waiting])
            return
        cause = str(failure) or type(failure).__name__
        waiting.refusals += isinstance(failure, Refused)
        hopeless = isinstance(failure, Withheld) or waiting.refusals >= self._limits.max_refusals
        if hopeless or not self._outbox:
            self._give_up(waiting, cause)
            return
        limits, now = self._limits, time.monotonic()
        self._cause = cause
        self._pause_s = min(max(2 * self._pause_s, limits.first_retry_s), limits.longest_retry_s)
        self._barred_until = now + (
            failure.retry_after_s if isinstance(failure, NotDelivered) else 0
        )
        self._retry_at = max(now + self._pause_s, self._barred_until)
        self._postpone()

    def _postpone(self) -> None:
        for waiting in self._waiting:
            if not waiting.announced:
                self._warn(
                    f"the {self._name} speaker will try {_quoted(waiting.alert)} again: "
                    f"{self._cause}"
                )
            waiting.fresh, waiting.announced = False, True

    def _give_up(self, waiting: _Waiting, cause: str) -> None:
        self._warn(f"the {self._name} speaker gave up {_quoted(waiting.alert)}: {cause}")
        self._drop(waiting, "given up")

    def _drop(self, waiting: _Waiting, count: str) -> None:
        self._waiting.remove(waiting)
        self._counts[count] += 1
        if self._outbox:
            self._outbox.remove(waiting.alert)

    def _release(self, left: Iterable[_Waiting]) -> None:
        for waiting in list(left):
            self._waiting.remove(waiting)
            if self._outbox:
                self._outbox.release(waiting.alert)


def _when(alert: Alert) -> str:
    day = "" if alert.due.date() == date.today() else f"on {alert.due:%B} {alert.due.day} "
    return f"{day}at {alert.due:%H:%M}"


def _quoted(alert: Alert) -> str:
    more = "..." if len(alert.text) > _QUOTED_CHARACTERS else ""
    return f'"{alert.text[:_QUOTED_CHARACTERS]}{more}"'
