"""The actuator's view of the stop file: it keeps it written, and clears it for no late request."""

import math
import time
from collections.abc import Callable

from saccade.home.stop_file import StopFile
from saccade_core.errors import BadInput

REWRITE_PERIOD_S = 5.0
STALLED_AFTER_S = 2.0  # an idle executor takes a turn each second
BACKLOG_S = 1.0  # after a stall, for the requests that were queued in it
SAME_CLOCK_WITHIN_S = 60.0
LATE = "refused: a stop was asked for after this request. Ask again to clear it"


class StopLatch:
    def __init__(self, file: StopFile, warn: Callable[[str], None]) -> None:
        self.file, self._warn = file, warn
        self._by, self._rewrite_due = "", math.inf
        self._turn_at, self._turn_unix_s = time.monotonic(), time.time()
        self._stalled_from_unix_s, self._backlog_until = math.inf, -math.inf

    def set(self, by: str) -> str:
        """Gives what is wrong with the way it is kept, if anything is."""
        try:
            warning = self.file.set(by)
        except BadInput as error:
            warning = str(error)
        if warning:
            self._warn(warning)
        self.follow(by)
        return warning

    def follow(self, by: str) -> None:
        """From here on, a file that is deleted or could not be written is written again."""
        self._by, self._rewrite_due = by, time.monotonic() + REWRITE_PERIOD_S

    def poll(self, now: float) -> None:
        """At each turn of the executor."""
        if now - self._turn_at > STALLED_AFTER_S:
            self._stalled_from_unix_s, self._backlog_until = self._turn_unix_s, now + BACKLOG_S
        self._turn_at, self._turn_unix_s = now, time.time()
        if now >= self._rewrite_due:
            self.follow(self._by)
            if not self.file.is_in_home:
                self.set(self._by)

    def clear(self, sent_unix_s: float) -> None:
        """`sent_unix_s` is by the sender's clock, which on another host may be anything."""
        self.poll(time.monotonic())
        now_unix_s, asked_at = time.time(), self.file.asked_at
        if 0 <= now_unix_s - sent_unix_s < SAME_CLOCK_WITHIN_S:
            late = sent_unix_s < asked_at <= now_unix_s
        else:
            late = self._turn_at < self._backlog_until and asked_at > self._stalled_from_unix_s
        if late:
            raise BadInput(LATE)
        self.file.clear()
        self._rewrite_due = math.inf
