"""Finds the moment that a user names, and the parts of the bag that lead up to it."""

import contextlib
import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import pairwise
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


class _Stretch(NamedTuple):
    """Of a recording that was played, between two jumps of its clock."""

    t: float
    end_t: float
    unix_s: float  # at `t`; 0 if the clock was not set


class BagTimes:
    """The run's time against the clock of the recording that it played, and of its machine."""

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
        # A recording may be of another season. Only this machine's zone knows its summer time.
        here = datetime.fromtimestamp(self.first.unix_s, UTC).astimezone().utcoffset()
        is_here = offset_s is None or here == timedelta(seconds=offset_s)
        self._recording_zone = None if is_here else self._zone
        self._stretches = _stretches(bag)

    def find(self, text: str) -> float:
        """The run's time. "14:03" is 14 minutes into it, if it is that long, and else the clock."""
        readings = self._readings(text.strip())
        if not readings:
            raise BadInput(f'"{text}" is no time: write {FORMS}')
        for t in readings:
            if self.first.t - SLACK_S <= t <= self.last.t + SLACK_S:
                return max(t, 0.0)
        span = (f"{it.t:.1f} s ({self.dated(it.t)})" for it in (self.first, self.last))
        jumps = f", with a jump at {self._stretches[1].t:.1f} s" if self._stretches[1:] else ""
        raise BadInput(f"{text} is outside the bag, which runs from {' to '.join(span)}{jumps}")

    def dated(self, t: float) -> str:
        """When it happened. Of a recording with no clock, only when it was played is known."""
        if not self._stretches:
            return self.clock(t)
        at = next((it for it in self._stretches if t < it.end_t), self._stretches[-1])
        if not at.unix_s:
            return f"played {self.clock(t)}"
        when = datetime.fromtimestamp(at.unix_s + t - at.t, self._recording_zone)
        return f"recorded {when:%Y-%m-%d %H:%M:%S}"

    def clock(self, t: float) -> str:
        """That of the machine."""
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
            recorded = self._recorded_at(when.replace(tzinfo=when.tzinfo or self._recording_zone))
            return [*recorded, self._at(when.replace(tzinfo=when.tzinfo or self._zone))]
        return []

    def _by_time_of_day(self, text: str) -> list[float]:
        """The latest such time, in a run of several days."""
        try:
            wanted = time.fromisoformat(text)
        except ValueError:
            return []
        day = datetime.fromtimestamp(self.last.unix_s + SLACK_S, self._zone).date()
        days = (day, day - timedelta(days=1))
        recorded = [
            t
            for day in self._recorded_days()
            for t in self._recorded_at(datetime.combine(day, wanted, self._recording_zone))
        ]
        played = [self._at(datetime.combine(it, wanted, self._zone)) for it in days]
        return sorted(recorded, reverse=True) + played

    def _recorded_days(self) -> set[date]:
        """The last two of each stretch."""
        ends = (it.unix_s + min(it.end_t, self.last.t + SLACK_S) - it.t for it in self._dated)
        days = {datetime.fromtimestamp(it, self._recording_zone).date() for it in ends}
        return days | {it - timedelta(days=1) for it in days}

    def _recorded_at(self, when: datetime) -> list[float]:
        """The latest first, where the clock was set back. A stretch's first second counts whole."""
        found = ((it, it.t + when.timestamp() - it.unix_s) for it in reversed(self._dated))
        return [max(t, it.t) for it, t in found if it.t - SLACK_S < t < it.end_t]

    @property
    def _dated(self) -> list[_Stretch]:
        return [it for it in self._stretches if it.unix_s]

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


def _stretches(bag: Bag) -> list[_Stretch]:
    """Empty for a live run, as the last part shows: each part repeats the latest setting."""
    topics = {"recording_clock"}
    if not any(bag.only(bag.files[-1:]).messages(topics)):
        return []
    stamps_ns = {it.payload.t: it.payload.stamp_ns for it in bag.entries(topics)}
    spans = pairwise([*stamps_ns, math.inf])
    return [_Stretch(t, end_t, stamps_ns[t] / 1e9) for t, end_t in spans]
