"""`--since` and `--until`, as people type them."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from saccade_core.errors import BadInput, quoted

EXAMPLES = '"yesterday 14:00", "15:00", "2 hours ago", "monday" or 2026-03-14T09:30'
_DAY = timedelta(days=1)
_CLOCK = re.compile(
    r"(\d{1,2}((:\d\d){1,2}(\.\d+)?( ?[ap]m)?|h\d\d| ?[ap]m)|noon|midnight)"
    r"( ?[a-z]{1,5})?( ?[+-]\d\d?(:?\d\d)?)?(?<!ago)"  # its zone
)
_FINER_THAN_A_DAY = re.compile(r"hour|min|sec|now|noon|midnight|\d ?(h|hrs?|m|s)\b")
_UNIX_TIME = re.compile(r"@?(\d{9,10}(\.\d+)?)")  # as in a log line, and in `ros2 bag info`
# `dateparser` would guess at these, or silently drop a part of them.
_DOUBTFUL = re.compile(
    r"^[\d.]+$|^\d{4}[/.-]\d{1,2}$"  # a bare number, or a month
    r"|(?<![\d/.:-])\d{1,2}[/.-]\d{1,2}(?![\d:]|$| ?(h|min|sec))|^\d{1,2}/\d{1,2}$"  # 03/04
    r"|day,?( at)? [\d.]+$|morning|afternoon|evening|(?<!mid)night"
)


class TimeWindow(NamedTuple):
    """Both ends are in it."""

    since_ns: float = -math.inf
    until_ns: float = math.inf

    @property
    def is_open(self) -> bool:
        return self == TimeWindow()

    def holds(self, ns: int) -> bool:
        return self.since_ns <= ns <= self.until_ns


def parse(since: str | None, until: str | None, now: datetime) -> TimeWindow:
    """`now` is local, and has no zone. Raises `BadInput`."""
    first = None if since is None else _read("--since", since, now)
    last = None if until is None else _read("--until", until, now)
    start, end = _on_its_day(first, time.min), _on_its_day(last, time.max)
    if isinstance(first, time):
        day = end or now
        start = _at(first, day)
        start -= _DAY * (_ns(start) > _ns(day))
    if isinstance(last, time):
        end = _at(last, start or now)
        end += _DAY * bool(start and _ns(end) <= _ns(start))  # a night shift
    window = TimeWindow(_ns(start) if start else -math.inf, _ns(end) if end else math.inf)
    if window.since_ns > window.until_ns:
        raise BadInput(f"--until, {end:%F %T}, comes before --since, {start:%F %T}")
    return window


def _at(clock: time, day: datetime) -> datetime:
    """In the day's zone, unless the clock has its own."""
    day = day.astimezone(clock.tzinfo) if clock.tzinfo else day
    return datetime.combine(day, clock, day.tzinfo)


def _on_its_day(read: datetime | date | time | None, edge: time) -> datetime | None:
    if isinstance(read, datetime):
        return read
    return datetime.combine(read, edge) if isinstance(read, date) else None


def _ns(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6) * 1000


def _read(flag: str, written: str, now: datetime) -> datetime | date | time:
    """A moment, a whole day, or a time on a day that the other end will settle."""
    text = " ".join(written.lower().split())
    found: datetime | date | time | None = None
    if stamp := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(stamp[1]))
    if text == "24:00":
        return time.max
    if _DOUBTFUL.search(text):
        raise BadInput(
            f"{flag} {quoted(written)} could mean several times: write it like {EXAMPLES}"
        )
    with suppress(ValueError):
        found = datetime.fromisoformat(text.upper())
        found = date.fromisoformat(text)
    if found is None and not re.match(r"\d{4}-\d\d-\d\d(t|$)", text):
        found = _in_words(text, now)
    if found is None or not 1 < getattr(found, "year", now.year) < 9999:
        raise BadInput(f"{flag} {quoted(written)} is not understood: write it like {EXAMPLES}")
    return found


def _in_words(text: str, now: datetime) -> datetime | date | time | None:
    from dateparser.date import DateDataParser  # slow to load

    options = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": "past", "RETURN_TIME_AS_PERIOD": True}
    weekday_alone = re.sub(r"^last (?=(mon|tue|wed|thu|fri|sat|sun)(?!th))", "", text)
    found = DateDataParser(["en"], settings=options).get_date_data(weekday_alone)
    moment: datetime | None = found.date_obj
    if moment is None or (found.period in ("month", "year") and not re.search("ago|last", text)):
        return None
    if _CLOCK.fullmatch(text):
        return moment.timetz()
    timed = found.period == "time" or ":" in text or _FINER_THAN_A_DAY.search(text)
    return moment if timed else moment.date()
