"""Passes on the gauges of a fast topic at a bounded rate, and yet loses no edge of any rule."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from saccade.capture.schedule import EPSILON_S
from saccade_core.observations import ProbeKey, Reading

Row = list[Reading]  # readings that hold together
Heard = Sequence[tuple[float, tuple[float, ...]]]  # the time and the values of some messages


class GaugeThrottle:
    """A value that meets or crosses a threshold goes at once, with the rest of its message.

    Of the others in a period, the least, the greatest and the last go, so that the recording
    still shows a spike to a rule that is written later. Expressions may need some sooner.
    """

    def __init__(self, period_s: float) -> None:
        self.thresholds: Mapping[ProbeKey, Sequence[float]] = {}  # sorted, by probe
        self.patience: Mapping[ProbeKey, float] = {}  # seconds that a change may wait, if less
        self._mentions: Mapping[ProbeKey, str] = {}
        self._period_s = period_s
        self._courses: dict[
            ProbeKey, list[float]
        ] = {}  # the value that went last, then those that wait
        self._sent_t = -math.inf
        self.due = math.inf

    def take(self, t: float, values: Mapping[ProbeKey, float]) -> list[Row]:
        is_due = t >= self._sent_t + self._period_s or 0 in map(self.patience.get, values)
        if is_due and self.due == math.inf:  # nothing waits, and nothing of these has to
            if row := self.overwrite(values):
                self._sent_t = t
            return [row] if row else []
        urgent = False
        fresh = [Reading(key, value) for key, value in values.items() if key not in self._courses]
        for key, value in values.items():
            course = self._courses.setdefault(key, [value])
            if not _same(value, course[-1]):
                wait_s = min(self.patience.get(key, math.inf), self._period_s)
                urgent |= not wait_s or self._side(key, value) != self._side(key, course[-1])
                self._courses[key] = _turns([*course, value])
                self.due = min(self.due, self._sent_t + wait_s)
        if not (urgent or fresh or t >= self.due - EPSILON_S):
            return []
        *rows, last = self.flush(t) or [[]]
        return [*rows, last + fresh] if last or fresh else []

    def bands(self, keys: Sequence[ProbeKey]) -> tuple[list[float], list[float]]:
        """For each gauge, the least and the greatest value that would cross no threshold now."""
        lows, highs = [], []
        for key in keys:
            low = high = value = self._courses.get(key, [math.nan])[-1]
            marks = self.thresholds.get(key, ())
            if not (math.isnan(value) or value in marks):
                above = bisect_left(marks, value)
                low = math.nextafter(marks[above - 1], math.inf) if above else -math.inf
                high = math.nextafter(marks[above], -math.inf) if above < len(marks) else math.inf
            lows.append(low)
            highs.append(high)
        return lows, highs

    def pass_over(self, keys: Sequence[ProbeKey], heard: Heard) -> Row:
        """Ends as `take` would on each message, with a `flush` whenever one was due. The values are
        within their `bands`, and of all that would have gone only the last goes."""
        last = tuple(self._courses[key][-1] for key in keys)
        sent_t, due, shown, flushed = self._sent_t, self.due, None, 0
        for index, (t, values) in enumerate(heard):
            if due < t - EPSILON_S:
                sent_t, due, shown, flushed = due, math.inf, last, index
            if values != last:
                due, last = sent_t + self._period_s, values
            if t >= due - EPSILON_S:
                sent_t, due, shown, flushed = t, math.inf, last, index + 1
        row = (
            [] if shown is None else self.overwrite(dict(zip(keys, map(float, shown), strict=True)))
        )
        if waiting := [values for _, values in heard[flushed:]]:
            for key, column in zip(keys, zip(*waiting, strict=True), strict=True):
                self._courses[key] = _turns([*self._courses[key], *map(float, column)])
        self._sent_t, self.due = sent_t, due
        return row

    def flush(self, t: float) -> list[Row]:
        """What waits. The last row has the last value of each gauge that changed."""
        rows = [
            [Reading(key, it[-back]) for key, it in self._courses.items() if len(it) > back]
            for back in (3, 2, 1)
        ]
        self._courses = {key: course[-1:] for key, course in self._courses.items()}
        self._sent_t, self.due = t, math.inf
        return [row for row in rows if row]

    def overwrite(self, values: Mapping[ProbeKey, float]) -> Row:
        """Those that are news, at once. What waited of them is dropped, as it is no longer true."""
        news = [
            Reading(key, value)
            for key, value in values.items()
            if key not in self._courses or not _same(value, self._courses[key][0])
        ]
        self._courses.update((key, [value]) for key, value in values.items())
        return news

    def mention(self, values: Mapping[ProbeKey, float], mentions: Mapping[ProbeKey, str]) -> Row:
        """As `overwrite`, where other words are news too."""
        news = {it.probe for it in self.overwrite(values)}
        news.update(key for key, words in mentions.items() if words != self._mentions.get(key))
        self._mentions = mentions
        return [self._reading(key) for key in values if key in news]

    def standing(self) -> Row:
        return [self._reading(key) for key in self._courses]

    def _reading(self, key: ProbeKey) -> Reading:
        return Reading(key, self._courses[key][0], mention=self._mentions.get(key, ""))

    def keep(self, wanted: Callable[[ProbeKey], bool]) -> None:
        self._courses = {key: course for key, course in self._courses.items() if wanted(key)}

    def _side(self, key: ProbeKey, value: float) -> int:
        marks = self.thresholds.get(key, ())
        return -1 if math.isnan(value) else bisect_left(marks, value) + bisect_right(marks, value)


def _same(one: float, other: float) -> bool:
    return one == other or (math.isnan(one) and math.isnan(other))


def _turns(course: list[float]) -> list[float]:
    """The first, the least, the greatest and the last, in their order."""
    kept = course
    if len(course) > 2:
        extremes = course.index(min(course)), course.index(max(course))
        kept = [course[place] for place in sorted({0, *extremes, len(course) - 1})]
    return kept[:1] + [value for before, value in pairwise(kept) if not _same(before, value)]
