"""What a range sensor's returns mean to gauges and to models."""

import math

import pytest
from sensor_msgs.msg import LaserEcho, LaserScan, MultiEchoLaserScan, Range
from std_msgs.msg import Float32MultiArray

from saccade.robot.message_fields import FieldReader, NoValue
from saccade.robot.summaries import subjects_of
from saccade_core.errors import BadInput
from saccade_core.rules import RuleFile, check_sources, parse_table
from testbed.robot_bags import both_ways
from testbed.robot_rules import RobotRules, gauge, rule, type_of

INF, NAN = math.inf, math.nan


def scan(*ranges, low=0.12, high=8.0):
    return LaserScan(range_min=low, range_max=high, ranges=ranges)


def sonar(distance, low=0.25, high=4.0):
    return Range(min_range=low, max_range=high, range=distance)


ECHOES = MultiEchoLaserScan(
    range_min=0.12,
    range_max=8.0,
    ranges=[LaserEcho(echoes=it) for it in ([0.0, 2.0], [], [99.0], [INF], [3.0])],
)
RING = scan(1.0, 2.0, 0.5, 0.25, 3.0, 4.0)


@pytest.mark.parametrize(
    ("message", "field", "value"),
    [
        (scan(0.0, 2.0, 0.05, NAN, 3.0), "min(ranges)", 2),
        (scan(0.0, 2.0, 65.0), "max(ranges)", 2),
        (scan(0.0, 2.0, 65.0, 4.0), "mean(ranges)", 3),
        (scan(0.0, 2.0, 65.0), "len(ranges)", 3),
        (scan(0.0, 2.0), "ranges[0]", NAN),
        (scan(0.0, NAN, 9.0, 2.0), "min(ranges[:3])", NAN),
        (scan(0.12, 8.0), "min(ranges)", 0.12),
        (scan(0.12, 8.0), "max(ranges)", 8),
        (scan(INF, 0.0), "min(ranges)", INF),
        (scan(INF, -INF, 2.0), "min(ranges)", 0),
        (scan(INF, -INF, 1.0), "mean(ranges)", 3),
        (scan(0.0, 2.0, low=0.0), "min(ranges)", 2),
        (scan(2.0, 0.3, 0.0, low=0.0, high=0.0), "min(ranges)", 0.3),
        (scan(2.0, 4.0, INF, 0.0, low=0.0, high=0.0), "mean(ranges)", 10 / 3),
        (sonar(1.0), "range", 1),
        (sonar(0.1), "range", NAN),
        (sonar(4.5), "range", NAN),
        (sonar(-INF), "range", 0),
        (sonar(INF), "range", INF),
        (sonar(0.0, low=0.0), "range", 0),
        (ECHOES, "min(ranges.echoes)", 2),
        (ECHOES, "mean(ranges.echoes)", 13 / 3),
        (ECHOES, "ranges[0].echoes[0]", NAN),
        (ECHOES, "min(ranges[-1:0].echoes)", 3),
        (Float32MultiArray(data=[0.0, 2.0]), "min(data)", 0),
        (RING, "min(ranges[-2:2])", 1),
        (RING, "mean(ranges[-2:1])", 8 / 3),
        (RING, "len(ranges[-30:30])", 6),
        (RING, "min(ranges[-3:-1])", 0.25),
        (Float32MultiArray(data=[1.0, 0.0, 2.0]), "mean(data[-1:1])", 1.5),
    ],
)
def test_only_distances_count_and_a_slice_wraps_round(message, field, value):
    found = [FieldReader(field).read(it) for it in both_ways(message)]
    assert found == pytest.approx([value, value], nan_ok=True)


def test_a_brake_that_says_the_distance_fires_at_what_is_too_close():
    rules = RobotRules(gauge("d", "/scan", "min(ranges)") + rule('d = "<0.6"', 'v "{d} m"'))
    rules.hear("/scan", scan(0.0, 3.0), 0)
    rules.hear("/scan", scan(-INF, 3.0), 0.1)
    assert [(it.t, it.clx) for it in rules.commands] == [(0.1, 'v "0 m"')]


def test_models_are_told_only_of_distances():
    message = scan(0.0, 65.0, 1.5, *[3.0] * 357)
    for it in both_ways(message):
        [fields] = subjects_of(it, type_of(message), "").values()
        assert (fields["ranges.min"], fields["ranges.max"]) == (1.5, 3)


@pytest.mark.parametrize("steps", ["[5:5]", "[330:30]", "[-3:-30]", "[:0]"])
def test_a_slice_that_is_always_empty_refuses_the_table(steps):
    text = gauge("d", "/scan", f"min(ranges{steps})") + rule('d = "<1"')
    with pytest.raises(BadInput, match=r"my.toml:3: .* empty slice.*\[-30:30\]"):
        check_sources(parse_table((RuleFile("my.toml", text),)), ())


def test_a_slice_beyond_the_list_is_named():
    with pytest.raises(NoValue, match="the slice is empty: the list has 6 items"):
        FieldReader("min(ranges[150:211])").read(RING)
