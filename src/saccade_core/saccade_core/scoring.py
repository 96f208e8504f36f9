"""Did it speak at the right time? Outcomes against labels, and scores with 95% intervals."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

CONFIDENCE = 0.95
_Z = statistics.NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Judged(StrEnum):
    HIT = "hit"
    MISS = "miss"
    FALSE_ALARM = "false alarm"
    QUIET = "quiet"  # and rightly so
    FAILED = "failed"  # the model gave no answer, which is never right
    SKIPPED = "skipped"  # the model cannot take such a case, so it counts nowhere


class Period(NamedTuple):
    start_s: float
    end_s: float

    def overlaps(self, other: "Period") -> bool:
        return self.start_s < other.end_s and other.start_s < self.end_s


@dataclass(frozen=True, slots=True)
class Mark:
    """What became of one case, or of one period of a video."""

    expected: bool
    outcome: Judged
    delay_s: float | None = None  # of a hit in a video
    false_alarms_t: tuple[float, ...] = ()  # in a video; a second alert on one interval is one


class Estimate(NamedTuple):
    value: float
    low: float | None  # None: too few samples for an interval
    high: float | None


@dataclass(frozen=True, slots=True)
class Scores:
    """An estimate is None where nothing was there to measure it on."""

    hits: int
    misses: int
    false_alarms: int
    quiet: int
    failed: int
    skipped: int
    precision: Estimate | None
    recall: Estimate | None
    accuracy: Estimate | None
    balanced_accuracy: Estimate | None  # the mean of recall and of the share that is rightly quiet
    f1: Estimate | None
    false_alarm_share: Estimate | None  # of the answered cases or periods that called for quiet
    false_alarms_per_min: Estimate | None
    delay_s: Estimate | None  # the median


def mark_case(expected: bool, alerted: bool) -> Mark:
    if expected:
        return Mark(True, Judged.HIT if alerted else Judged.MISS)
    return Mark(False, Judged.FALSE_ALARM if alerted else Judged.QUIET)


def periods_of(
    intervals: Sequence[Period], length_s: float, tolerance_s: float
) -> list[tuple[Period, bool]]:
    """The intervals and the gaps between them, in order, each with whether it calls for an alert.

    A gap is what the intervals' tolerance leaves, so a short one vanishes.
    """
    before, after = Period(-math.inf, -math.inf), Period(math.inf, math.inf)
    gaps = (
        Period(max(left.end_s + tolerance_s, 0.0), min(right.start_s - tolerance_s, length_s))
        for left, right in pairwise((before, *intervals, after))
    )
    quiet = [(gap, False) for gap in gaps if gap.start_s < gap.end_s]
    return sorted([*quiet, *((interval, True) for interval in intervals)])


def mark_periods(
    periods: Sequence[tuple[Period, bool]],
    tolerance_s: float,
    alerts_t: Iterable[float],
    outages: Sequence[Period] = (),
) -> list[Mark]:
    """An interval's first alert is its hit, and every other alert is a false alarm."""

    def distance(index: int, t: float) -> tuple[bool, float, int]:
        (start_s, end_s), expected = periods[index]
        away_s = max(start_s - t, t - end_s, 0.0)
        return not (expected and away_s <= tolerance_s), away_s, -index

    alerts: list[list[float]] = [[] for _ in periods]
    for t in sorted(alerts_t):
        *_, nearest = min(distance(index, t) for index in range(len(periods)))
        alerts[-nearest].append(t)

    marks = []
    for (period, expected), times in zip(periods, alerts, strict=True):
        if expected and times:
            delay_s = max(times[0] - period.start_s, 0.0)  # if it is early, the label is late
            marks.append(Mark(True, Judged.HIT, delay_s, tuple(times[1:])))
        elif times:
            marks.append(Mark(False, Judged.FALSE_ALARM, None, tuple(times)))
        elif any(period.overlaps(outage) for outage in outages):
            marks.append(Mark(expected, Judged.FAILED))
        else:
            marks.append(mark_case(expected, alerted=False))
    return marks


def score(marks: Sequence[Mark], length_s: float = 0.0) -> Scores:
    """`length_s` is a video's, and 0 for separate cases."""
    counts = Counter(mark.outcome for mark in marks)
    scored = [mark for mark in marks if mark.outcome is not Judged.SKIPPED]
    hits, quiet, alarmed = (counts[it] for it in (Judged.HIT, Judged.QUIET, Judged.FALSE_ALARM))
    wanted = sum(mark.expected for mark in scored)
    false_alarms = sum(len(m.false_alarms_t) or m.outcome is Judged.FALSE_ALARM for m in scored)
    return Scores(
        hits,
        counts[Judged.MISS],
        false_alarms,
        quiet,
        counts[Judged.FAILED],
        counts[Judged.SKIPPED],
        precision=proportion(hits, hits + false_alarms),
        recall=proportion(hits, wanted),
        accuracy=proportion(hits + quiet, len(scored)),
        balanced_accuracy=_mean(proportion(hits, wanted), proportion(quiet, len(scored) - wanted)),
        f1=_f1(proportion(hits, wanted + false_alarms)),
        false_alarm_share=proportion(alarmed, alarmed + quiet),
        false_alarms_per_min=rate(false_alarms, length_s / 60),
        delay_s=median([mark.delay_s for mark in marks if mark.delay_s is not None]),
    )


def proportion(successes: int, trials: int) -> Estimate | None:
    """With Wilson's interval, which stays honest at 0 and at 1."""
    if not trials:
        return None
    centre = successes + _Z**2 / 2
    spread = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (trials + _Z**2) for sign in (-1, 1))
    value = successes / trials
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


def _mean(one: Estimate | None, other: Estimate | None) -> Estimate | None:
    """Of two independent proportions, with Newcombe's interval."""
    if not (one and other):
        return None
    value = (one.value + other.value) / 2
    below = math.hypot(*(it.value - (it.low or 0.0) for it in (one, other))) / 2
    above = math.hypot(*((it.high or 0.0) - it.value for it in (one, other))) / 2
    return Estimate(value, value - below, value + above)


def _f1(overlap: Estimate | None) -> Estimate | None:
    """F1 rises with hits / (hits + errors), which is a proportion, and so takes its interval."""
    return overlap and Estimate(*(2 * (it or 0.0) / (1 + (it or 0.0)) for it in overlap))


def rate(count: int, exposure: float) -> Estimate | None:
    """With the score interval of a Poisson count."""
    if not exposure:
        return None
    centre, spread = count + _Z**2 / 2, _Z * math.sqrt(count + _Z**2 / 4)
    low, high = max(centre - spread, 0.0), centre + spread
    return Estimate(count / exposure, low / exposure, high / exposure)


def median(samples: Sequence[float]) -> Estimate | None:
    """With the sign test's interval, which assumes no distribution and needs six samples."""
    if not samples:
        return None
    ordered, count = sorted(samples), len(samples)
    rank, below = 0, 1
    while below / 2**count <= (1 - CONFIDENCE) / 2:
        rank += 1
        below += math.comb(count, rank)
    low, high = (ordered[rank - 1], ordered[-rank]) if rank else (None, None)
    return Estimate(statistics.median(ordered), low, high)
