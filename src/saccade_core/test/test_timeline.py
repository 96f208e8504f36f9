"""The one policy for gaps, jumps and stray stamps."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.timeline import Broken, Placed, Stamped, play

YEARS = 55 * 365 * 86400


def tenths(start, count=10):
    return [start + n / 10 for n in range(count)]


def lane(stamps, length_s=0.0, **marks):
    return [Stamped(it, round(it * 1e9), round(length_s * 1e9), **marks) for it in stamps]


def played(*lanes):
    """The times of each lane, those of the breaks, and the warnings."""
    warnings = []
    events = list(play("it", warnings.append, *lanes))
    placed = [it for it in events if isinstance(it, Placed)]
    times = [[round(it.t, 3) for it in placed if it.lane == n] for n in range(len(lanes))]
    return *times, [round(it.t, 3) for it in events if isinstance(it, Broken)], warnings


@pytest.mark.parametrize("start", [YEARS, 100 + 90_000, 100.2, 90, 0])
def test_a_jump_either_way_takes_no_time(start):
    times, breaks, [warning] = played(lane([*tenths(100), *tenths(start)]))
    assert (times, breaks) == (pytest.approx(tenths(0, 20)), [1])
    assert f"jumped {'back' if start < 101 else 'ahead'}" in warning


@pytest.mark.parametrize("start", [100 + 62, 100 + 3600])
def test_a_long_outage_is_played_as_the_longest_gap(start):
    times, breaks, [warning] = played(lane([*tenths(100), *tenths(start)]))
    assert (times, breaks) == (pytest.approx([*tenths(0), *tenths(61)]), [1])
    assert "a gap, cut to 60 s" in warning


@pytest.mark.parametrize("start", [YEARS, 7200])
def test_a_clock_that_is_set_after_the_first_stamps(start):
    times, breaks, [_] = played(lane([0, 0, 0, *tenths(start)]))
    assert (times, breaks) == (pytest.approx([0, 0, 0, *tenths(0.1)]), [0.1])


def test_a_gap_keeps_its_length_and_only_the_first_is_warned_of():
    stamps = [*tenths(0), *tenths(6), *tenths(60)]
    times, breaks, [warning] = played(lane(stamps))
    assert (times, breaks) == (pytest.approx(stamps), [1, 7])
    assert "a gap of 5.1 s at 1.0 s" in warning


@pytest.mark.parametrize("strays", [[0], [YEARS], [103], [0, 0, 0], [5000, 5000.1]])
def test_stray_stamps_are_played_in_their_place(strays):
    after = tenths(101 + len(strays) / 10)
    times, breaks, [warning] = played(lane([*tenths(100), *strays, *after], 0.1))
    assert (times, breaks) == (pytest.approx(tenths(0, 20 + len(strays))), [])
    assert "stray stamp" in warning


@pytest.mark.parametrize(
    "stamps",
    [
        [0, 300, 301, 9000, 9007, 40000, 40100],  # a door
        [600 * n for n in range(9)],  # a logger
        [0, 0.001, 0.002, 0.003, 0.004, 0.005, 0.006, 500],  # a burst is no beat
    ],
)
def test_a_pause_in_what_keeps_no_fast_beat_is_plain_time(stamps):
    assert played(lane(stamps)) == (pytest.approx(stamps), [], [])


def test_a_sensor_that_stops_for_good_leaves_the_others_their_time():
    stamps = [*lane(tenths(0), track="/scan"), *lane([500], track="/door")]
    assert played(stamps) == (pytest.approx([*tenths(0), 500]), [], [])


def test_a_slow_recording_that_starts_again_has_no_strays():
    times, breaks, _ = played(lane([0, 10, 20, 0, 10, 20]))
    assert (times, breaks) == ([0, 10, 20, 20.1, 30.1, 40.1], [20.1])


def test_jitter_is_no_news():
    assert played(lane([0, 0.2, 0.1, 0.3])) == ([0, 0.2, 0.2, 0.3], [], [])


@pytest.mark.parametrize(("start", "at"), [(0, 9), (5000, 69), (YEARS, 9)])
def test_lanes_jump_together_and_keep_their_offset(start, at):
    pictures = lane([*tenths(50, 90), *tenths(start + 0.3)], 0.1)
    sound = lane([*tenths(50), *tenths(start)], 0.1, steady=True)
    seen, heard, _, [_] = played(pictures, sound)
    assert (seen[90:], heard[10:]) == (pytest.approx(tenths(at + 0.3)), pytest.approx(tenths(at)))


def test_a_long_hole_in_one_lane_is_no_jump():
    sound = lane([*tenths(0), *tenths(80)], 0.1, steady=True)
    _, heard, breaks, _ = played(lane(tenths(0, 900), 0.1), sound)
    assert (heard[10:], breaks) == (pytest.approx(tenths(80)), [1])


def test_a_lane_whose_clock_alone_starts_again_falls_into_step():
    def interleaved(stamps):
        return [Stamped(0, round(it * 1e9), 10**8, place=n) for n, it in enumerate(stamps)]

    seen, heard, *_ = played(interleaved(tenths(9, 50)), interleaved(tenths(9) + tenths(0, 40)))
    assert heard[25:] == seen[25:] == pytest.approx(tenths(2.5, 25))


STAMPS = st.lists(st.none() | st.integers(0, 5 * 10**9) | st.integers(-(2**63), 2**63), max_size=30)


@given(st.lists(STAMPS, min_size=1, max_size=3), st.sampled_from([None, True, False]))
def test_whatever_the_stamps_each_item_comes_once_and_time_never_goes_back(lanes, steady):
    stamped = [[Stamped(n, ns, 10**7, "", steady, n) for n, ns in enumerate(it)] for it in lanes]
    warnings = []
    events = list(play("it", warnings.append, *stamped))
    times = [it.t for it in events]
    assert times == sorted(times) and len(warnings) <= 1
    assert max(times, default=0) <= 86401 * sum(map(len, lanes))
    for number, stamps in enumerate(lanes):
        items = [it.item for it in events if isinstance(it, Placed) and it.lane == number]
        assert items == list(range(len(stamps)))
