"""Finds the moment that a user names, and the parts of the bag that lead up to it."""

import contextlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path
from typing import NamedTuple

from saccade.bag.reader import Bag
from saccade_core.errors import BadInput

FORMS = "seconds (83.5), m:ss (1:23) or a clock time (14:03:22, or 2027-01-04T14:03:22)"
SLACK_S = 1.0  # ticks are all that dates a run, and its last moments may follow the last one
_SECONDS = re.compile(r"(?:t=)?(\d+(?:\.\d*)?|\.\d+) ?s?")
_COLONS = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:\.\d+)?)")


class _Mark(NamedTuple):
    t: float
    unix_s: float


class BagTimes:
    """The run's time against the clock of the machine that recorded it."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        firsts = ((file, next(self._marks(file), None)) for file in bag.files)
        self._starts = {file: mark for file, mark in firsts if mark}
        if not self._starts:
            raise BadInput(f"{bag.path}: its run ended before it was ready, so nothing happened")
        self.first = next(iter(self._starts.values()))
        self.last = max(self._marks([*self._starts][-1]))
        offset_s = next((it.payload.utc_offset_s for it in bag.entries({"today"})), None)
        self._zone: tzinfo = UTC if offset_s is None else timezone(timedelta(seconds=offset_s))

    def find(self, text: str) -> float:
        """The run's time. "14:03" is 14 minutes into it, if it is that long, and else the clock."""
        readings = self._readings(text.strip())
        if not readings:
            raise BadInput(f'"{text}" is no time: write {FORMS}')
        for t in readings:
            if self.first.t - SLACK_S <= t <= self.last.t + SLACK_S:
                return max(t, 0.0)
        span = (f"{it.t:.1f} s ({self.clock(it.t)})" for it in (self.first, self.last))
        raise BadInput(f"{text} is outside the bag, which runs from {' to '.join(span)}")

    def clock(self, t: float) -> str:
        mark = min(self._marks(self._file_at(t, 0)), key=lambda it: abs(it.t - t))
        when = datetime.fromtimestamp(mark.unix_s + t - mark.t, self._zone)
        return when.strftime("%Y-%m-%d %H:%M:%S")

    def leading_to(self, t: float) -> Bag:
        """From the part before its own. Each part starts with the states that stood then."""
        at = self._bag.files.index(self._file_at(t, 0))
        return self._bag.only(self._bag.files[max(0, at - 1) :])

    def _readings(self, text: str) -> list[float]:
        if found := _SECONDS.fullmatch(text):
            return [float(found[1])]
        if found := _COLONS.fullmatch(text):
            hours, minutes, seconds = found.groups()
            elapsed = [3600 * int(hours or 0) + 60 * int(minutes) + float(seconds)]
            clock = self._by_time_of_day(re.sub(r"^(\d):", r"0\1:", text))
            return clock + elapsed if hours else elapsed + clock
        with contextlib.suppress(ValueError, OverflowError):
            when = datetime.fromisoformat(text)
            return [self._at(when if when.tzinfo else when.replace(tzinfo=self._zone))]
        return []

    def _by_time_of_day(self, text: str) -> list[float]:
        """The latest such time, in a run of several days."""
        try:
            wanted = time.fromisoformat(text)
        except ValueError:
            return []
        day = datetime.fromtimestamp(self.last.unix_s + SLACK_S, self._zone).date()
        days = (day, day - timedelta(days=1))
        return [self._at(datetime.combine(it, wanted, self._zone)) for it in days]

    def _at(self, when: datetime) -> float:
        unix_s = when.timestamp()
        mark = min(self._marks(self._file_at(unix_s, 1)), key=lambda it: abs(it.unix_s - unix_s))
        return mark.t + unix_s - mark.unix_s

    def _file_at(self, value: float, scale: int) -> Path:
        at = bisect_right([mark[scale] for mark in self._starts.values()], value)
        return [*self._starts][max(0, at - 1)]

    def _marks(self, file: Path) -> Iterator[_Mark]:
        for message in self._bag.only([file]).messages({"ticks"}):
            yield _Mark(message.decoded().payload.t, message.stored.log_ns / 1e9)
