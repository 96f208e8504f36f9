"""The functions whose values depend on the past: windows, `age` and `known`.

A reading stands until the next. So each can tell what it will be at any later time, if no reading
comes before then.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import copysign, inf, isnan, nan

ROUNDING_S = 1e-6  # times are sums of floats, and travel as whole nanoseconds
START_UP_S = 2.0  # for a gauge's first message, before its absence counts
SLOTS = 1000  # of a window: changes that fall within one are merged
_HUGE = 1e18  # a driver's stand-in for infinity, which would swamp a running sum

Value = Callable[[float], float]  # at a time
Corners = Sequence[float]  # each value of some stretch of time lies between two of these
ANYTHING = (-inf, 0.0, inf, nan)


class GaugeHistory:
    def update(self, t: float) -> None:
        """Called when it is new, and whenever one of its readings has changed."""
        raise NotImplementedError

    def at(self, t: float) -> float:
        raise NotImplementedError

    def between(self, first_t: float, last_t: float) -> Corners:
        """As it stands, for one that moves only one way."""
        return self.at(first_t), self.at(last_t)

    def rests(self, t: float) -> bool:
        """Whether it is sure not to change any more by itself."""
        return False


class Known(GaugeHistory):
    def __init__(self, source: Value, gauges: Sequence[Value]) -> None:
        self._source, self._awaited = source, gauges
        self._until_t = inf

    def update(self, t: float) -> None:
        if self._awaited:
            self._awaited = [it for it in self._awaited if isnan(it(t))]
            self._until_t = min(self._until_t, t + START_UP_S - ROUNDING_S)

    def at(self, t: float) -> float:
        return 1.0 if not isnan(self._source(t)) else 0.0 if self.rests(t) else nan

    def rests(self, t: float) -> bool:
        return not self._awaited or t >= self._until_t


class Age(GaugeHistory):
    def __init__(self, heard: Value) -> None:
        self._heard, self._heard_t = heard, nan
        self._awaited_until_t = -inf

    def update(self, t: float) -> None:
        before, self._heard_t = self._heard_t, self._heard(t)
        if self._heard_t != before:
            self._awaited_until_t = t + START_UP_S - ROUNDING_S if self._heard_t == -inf else -inf

    def at(self, t: float) -> float:
        age_s = t - self._heard_t
        return nan if t < self._awaited_until_t else 0.0 if age_s < 0 else age_s


class SlidingWindow(GaugeHistory):
    """It is unknown until it has filled, and an unknown value empties it."""

    def __init__(self, source: Value, window_s: float) -> None:
        self._source, self._window_s, self._slot_s = source, window_s, window_s / SLOTS
        self._last = nan
        self._empty()

    def update(self, t: float) -> None:
        if (value := self._source(t)) == self._last:
            return
        if isnan(value):
            self._empty()
        else:
            self._take(t, value)
            if self._times[len(self._times) // 2] < t - self._window_s:
                self._drop(self._oldest(t))
        self._last = value

    def at(self, t: float) -> float:
        return self._at(t) if t >= self._full_t else nan

    def _empty(self) -> None:
        self._times: list[float] = []  # from which each value stood
        self._values: list[float] = []
        self._full_t = inf

    def _take(self, t: float, value: float) -> None:
        if not self._times:
            self._full_t = t + self._window_s - ROUNDING_S
        elif self._merges(t):
            del self._times[-1], self._values[-1]
        self._times.append(t)
        self._values.append(value)

    def _merges(self, t: float) -> bool:
        """Whether a value of that time takes the place of the last."""
        times = self._times
        return t == times[-1] or (len(times) > 1 and t - times[-2] < self._slot_s)

    def _drop(self, count: int) -> None:
        del self._times[:count], self._values[:count]

    def _oldest(self, t: float) -> int:
        """The place of the value that stood when the window began."""
        return max(bisect_right(self._times, t - self._window_s + ROUNDING_S) - 1, 0)

    def _at(self, t: float) -> float:
        raise NotImplementedError


class Frequency(SlidingWindow):
    """Its source counts messages. It fills from the first, as a publisher takes time to find.

    A plain count would rise with each message and fall between two, and so cross a threshold many
    times while a topic slows down. This is taken at each message, and falls when the next is late.
    """

    _awaited_until_t = -inf
    _last_hz = _expected = 0.0

    def _take(self, t: float, value: float) -> None:
        begins = not value > self._last  # the count is new, or its capture is
        if begins or t < self._awaited_until_t:
            self._empty()
        super()._take(t, value)
        self._awaited_until_t = t + max(START_UP_S, self._window_s) - ROUNDING_S if begins else -inf
        self._full_t = max(self._full_t, self._awaited_until_t)
        span_s = min(t - self._times[0], self._window_s)
        self._last_hz = self._count(t) / span_s if span_s else 0.0
        # The most that the next reading should add: those of a thinned topic count several.
        self._expected = 2 * max((b - a for a, b in pairwise(self._values[-4:])), default=1) - 1

    def _count(self, t: float) -> float:
        """In the window. The gap in which that begins counts by the share that lies within."""
        times, values, old = self._times, self._values, self._oldest(t)
        count = values[-1] - values[old]
        if count and (gap_s := times[old + 1] - times[old]) <= self._window_s:
            gone = max(t - self._window_s - times[old], 0.0) / gap_s
            count -= gone * (values[old + 1] - values[old])
        return count

    def _at(self, t: float) -> float:
        count = self._count(t)
        hz = min(self._last_hz, (count + self._expected) / self._window_s) if count else 0.0
        return round(hz, 6)  # or an exact 10 Hz could be less than 10


class Rate(SlidingWindow):
    def _at(self, t: float) -> float:
        """Between evenly spaced readings it goes by their own times, or it would jitter."""
        times, old = self._times, self._oldest(t)
        span_s, gaps = times[-1] - times[old], len(times) - 1 - old
        even = gaps > 1 and max(times[old + 1] - times[old], t - times[-1]) <= min(
            1.5 * span_s / gaps, self._window_s
        )
        return (self._values[-1] - self._values[old]) / (span_s if even else self._window_s)

    def between(self, first_t: float, last_t: float) -> Corners:
        if first_t < self._full_t:
            return super().between(first_t, last_t)
        first, last = self._oldest(first_t), self._oldest(last_t)
        if first == last:
            return super().between(first_t, last_t)
        olds, end_t, window_s = self._values[first : last + 1], self._times[-1], self._window_s
        spans = [
            min(max(end_t - self._times[it], window_s / 2), 2 * window_s) for it in (first, last)
        ]
        changes = self._values[-1] - min(olds), self._values[-1] - max(olds)
        return [change / span_s for change in changes for span_s in (*spans, window_s)]


class Mean(SlidingWindow):
    """Each value counts for as long as it stood."""

    def _empty(self) -> None:
        super()._empty()
        self._totals: list[float] = []  # the integral up to each of the times
        self._infinite: dict[float, float] = {}  # each infinity, and until when it stood
        self._least, self._greatest = inf, -inf  # of the values that it holds

    def _take(self, t: float, value: float) -> None:
        if self._infinite:
            self._infinite = {it: min(until_t, t) for it, until_t in self._infinite.items()}
        if abs(value) > _HUGE:
            self._infinite[copysign(inf, value)], value = inf, 0.0
        times, totals = self._times, self._totals
        total = self._total(-1, t) if times else 0.0
        if times and self._merges(t):
            del totals[-1]
            if t > times[-1]:
                self._values[-2] = (total - totals[-1]) / (t - times[-2])
        totals.append(total)
        if value < self._least:
            self._least = value
        if value > self._greatest:
            self._greatest = value
        super()._take(t, value)

    def _drop(self, count: int) -> None:
        super()._drop(count)
        self._totals = [it - self._totals[count] for it in self._totals[count:]]
        self._least, self._greatest = min(self._values), max(self._values)

    def limits(self, t: float) -> Corners:
        """Of all that it can become from then on."""
        return ANYTHING if t < self._full_t or self._infinite else (self._least, self._greatest)

    def _total(self, place: int, t: float) -> float:
        return self._totals[place] + self._values[place] * (t - self._times[place])

    def _at(self, t: float) -> float:
        start_t, old = t - self._window_s, self._oldest(t)
        if self._infinite and (within := self._infinities(start_t)):
            return sum(within)
        if old == len(self._times) - 1:
            return self._values[-1]
        return (self._total(-1, t) - self._total(old, start_t)) / self._window_s

    def _infinities(self, start_t: float) -> list[float]:
        return [it for it, until_t in self._infinite.items() if until_t > start_t + ROUNDING_S]

    def between(self, first_t: float, last_t: float) -> Corners:
        ends = super().between(first_t, last_t)
        if first_t < self._full_t:
            return ends
        if self._infinite and self._infinities(first_t - self._window_s):
            return ends if ends[0] == ends[1] else ANYTHING
        olds = self._values[self._oldest(first_t) : self._oldest(last_t) + 1]
        share = min((last_t - first_t) / self._window_s, 1.0)  # of the window that is replaced
        return [
            *ends,
            *(ends[0] + share * (self._values[-1] - it) for it in (min(olds), max(olds))),
        ]


class Lowest(SlidingWindow):
    """It keeps only the values that no later one undercuts. So the oldest is the lowest."""

    def _take(self, t: float, value: float) -> None:
        """Each one's time is when the one before it ended, from which it can be the lowest."""
        times, values, from_t = self._times, self._values, t
        if not times:
            self._full_t = t + self._window_s - ROUNDING_S
        while values and values[-1] >= value:
            from_t = times.pop()
            del values[-1]
        if len(times) > 1 and from_t // self._slot_s == times[-1] // self._slot_s:
            del times[-1], values[-1]
        times.append(from_t)
        values.append(value)

    def _at(self, t: float) -> float:
        return self._values[self._oldest(t)]


class Highest(Lowest):
    def _take(self, t: float, value: float) -> None:
        super()._take(t, -value)

    def _at(self, t: float) -> float:
        return -super()._at(t)


WINDOW_OF: dict[str, type[SlidingWindow]] = {
    "rate": Rate,
    "hz": Frequency,
    "mean": Mean,
    "lowest": Lowest,
    "highest": Highest,
}
