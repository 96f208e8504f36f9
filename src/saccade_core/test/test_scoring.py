import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core import scoring
from saccade_core.scoring import Judged, Mark, Period

VISITS = [Period(5, 10), Period(20, 30)]


def marked(alerts_t, outages=(), intervals=VISITS):
    return scoring.mark_periods(scoring.periods_of(intervals, 40, 1), 1, alerts_t, outages)


def outcomes(marks):
    return [mark.outcome.value for mark in marks]


@pytest.mark.parametrize(
    ("successes", "trials", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (0, 20, 0.0, 0.1611), (29, 29, 0.8830, 1.0)],
)
def test_proportions_have_wilsons_interval(successes, trials, low, high):
    expected = (successes / trials, low, high)
    assert scoring.proportion(successes, trials) == pytest.approx(expected, abs=1e-4)


def test_a_median_has_an_interval_from_six_samples_on():
    assert scoring.median([3, 1, 2, 5, 4]) == (3, None, None)
    assert scoring.median([3, 1, 2, 5, 4, 6]) == (3.5, 1, 6)
    assert scoring.median(range(1, 101)) == (50.5, 40, 61)


def test_no_false_alarm_in_a_short_video_proves_little():
    assert scoring.rate(0, 2.0) == pytest.approx((0, 0, 1.92), abs=0.01)


def test_always_speaking_on_69_of_120():
    scores = scoring.score([scoring.mark_case(at < 69, alerted=True) for at in range(120)])
    assert (scores.hits, scores.false_alarms, scores.recall.value) == (69, 51, 1)
    assert scores.f1.value == pytest.approx(138 / 189)
    assert scores.f1.low < scores.f1.value < scores.f1.high


def test_a_failure_is_wrong_whatever_was_expected_and_a_skip_counts_nowhere():
    unanswered = [Mark(e, it) for e in (True, False) for it in (Judged.FAILED, Judged.SKIPPED)]
    scores = scoring.score([*unanswered, Mark(True, Judged.HIT)])
    assert (scores.failed, scores.skipped, scores.quiet, scores.misses) == (2, 2, 0, 0)
    assert (scores.accuracy.value, scores.recall.value) == (1 / 3, 1 / 2)
    assert scores.false_alarm_share is None


def test_a_second_alert_on_one_interval_is_a_false_alarm():
    marks = marked([7, 9, 15])
    assert outcomes(marks) == ["quiet", "hit", "false alarm", "miss", "quiet"]
    scores = scoring.score(marks, 40)
    assert (scores.false_alarms, scores.precision.value) == (2, 1 / 3)
    assert (scores.delay_s.value, scores.false_alarms_per_min.value) == (2, 3)


def test_the_tolerance_reaches_both_ways_and_no_further():
    assert [mark.delay_s for mark in marked([4, 31])] == [None, 0, None, 11, None]
    assert outcomes(marked([3.9, 31.1])) == ["false alarm", "miss", "quiet", "miss", "false alarm"]


def test_an_alert_between_close_intervals_goes_to_the_nearer():
    close = [Period(5, 10), Period(11, 15)]
    assert outcomes(marked([10.2], intervals=close)) == ["quiet", "hit", "miss", "quiet"]
    assert outcomes(marked([10.8], intervals=close)) == ["quiet", "miss", "hit", "quiet"]


def test_silence_during_an_outage_is_a_failure():
    marks = marked([6], [Period(8, math.inf)])
    assert outcomes(marks) == ["quiet", "hit", "failed", "failed", "failed"]


@given(st.sets(st.integers(0, 39)), st.lists(st.floats(0, 40)))
def test_every_alert_is_counted_once(edges, alerts_t):
    edges = sorted(edges)
    intervals = [Period(*pair) for pair in zip(edges[::2], edges[1::2], strict=False)]
    scores = scoring.score(marked(alerts_t, intervals=intervals), 40)
    assert scores.hits + scores.false_alarms == len(alerts_t)
    assert scores.hits + scores.misses == len(intervals)
    for estimate in filter(None, (scores.precision, scores.recall, scores.accuracy, scores.f1)):
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
