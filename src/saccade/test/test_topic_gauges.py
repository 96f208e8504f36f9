import math
import random
from types import SimpleNamespace

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Pose, PoseArray
from hypothesis import given
from hypothesis import strategies as st
from rcl_interfaces.msg import Log
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Bool, Byte, String

from saccade.capture.clock import SimClock
from saccade.capture.gauge_throttle import GaugeThrottle
from saccade.robot.message_fields import FieldReader, NoValue, header_of
from saccade.robot.summaries import subjects_of
from saccade_core.observations import NO_HEADER
from testbed.robot_bags import both_ways
from testbed.robot_rules import RobotRules, gauge, rule, type_of

SCAN = LaserScan(ranges=[math.nan, 4.0, math.inf, 0.5, 2.0])
SCAN.header.stamp.sec, SCAN.header.stamp.nanosec = 3, 500_000_000
POSES = PoseArray(poses=[Pose(), Pose()])
POSES.poses[1].position.z = 7.0


@pytest.mark.parametrize(
    ("message", "field", "value"),
    [
        (SCAN, "ranges[-1]", 2),
        (SCAN, "min(ranges)", 0.5),
        (SCAN, "max(ranges[3:])", 2),
        (SCAN, "mean(ranges[3:5])", 1.25),
        (SCAN, "len(intensities)", 0),
        (SCAN, "header.stamp", 3.5),
        (POSES, "poses[1].position.z", 7),
        (POSES, "max(poses.position.z)", 7),
        (Bool(data=True), "data", 1),
        (Byte(data=b"\x03"), "data", 3),
        (String(data="Auto  Mode"), "data equals auto mode", 1),
        (String(data="Auto Mode"), "data equals auto", 0),
        (String(data="Auto Mode"), "data contains MODE", 1),
    ],
)
def test_any_field_is_a_number(message, field, value):
    assert [FieldReader(field).read(it) for it in both_ways(message)] == [value, value]


@pytest.mark.parametrize(
    ("message", "field", "advice"),
    [
        (BatteryState(), "voltge", 'did you mean "voltage"'),
        (BatteryState(), "location", "add equals"),
        (BatteryState(), "voltage equals 3", "not text"),
        (BatteryState(), "header", "add one of stamp, frame_id"),
        (BatteryState(), "voltage[0]", "only a list"),
        (BatteryState(), "voltage.real", "nothing can have"),
        (BatteryState(), "__class__", "there is no __class__"),
        (SCAN, "ranges", r"min\(ranges\)"),
        (SCAN, "ranges[9]", "shorter"),
        (POSES, "min(poses)", "no numbers"),
    ],
)
def test_a_field_without_a_number_says_what_to_write(message, field, advice):
    for it in both_ways(message):
        with pytest.raises(NoValue, match=advice):
            FieldReader(field).read(it)


def test_a_summary_is_short_whatever_the_message():
    scan = LaserScan(range_max=12.0, ranges=[math.inf, 0.5, *[3.0] * 998])
    for it in both_ways(scan):
        [fields] = subjects_of(it, type_of(scan), "").values()
        shown = {path: value for path, value in fields.items() if value}
        assert shown == {"range_max": 12, "ranges.len": 1000, "ranges.min": 0.5, "ranges.max": 3}
    [fields] = subjects_of(PoseArray(poses=[Pose()] * 500), "", "").values()
    assert (fields["poses.len"], len(fields)) == (500, 22)


values = st.sampled_from([-1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, math.nan])


@given(st.lists(st.tuples(values, values), max_size=60))
def test_thinning_changes_no_firing(pairs):
    table = gauge("a", "/b", "voltage") + gauge("b", "/b", "current")
    triggers = ['a = ">2"', 'a = "==1"', 'a = "!=1", b = "<=0"', 'a = "<1", b = [">0", "<2"]']
    table += "".join(rule(trigger, "p ls {a} 0") for trigger in triggers)
    fired = []
    for rate_hz in (50, 1e6):
        rules = RobotRules(table, topic_gauge_hz=rate_hz)
        for ms, (a, b) in enumerate(pairs):
            rules.hear("/b", BatteryState(voltage=a, current=b), ms / 1000)
        fired.append(rules.commands)
    assert fired[0] == fired[1]


def test_a_fast_topic_is_thinned_to_its_extremes():
    throttle, noise, sent = GaugeThrottle(0.02), random.Random(1), []
    for ms in range(1000):
        rows = throttle.take(ms / 1000, {"a": {505: 9.0, 506: -9.0}.get(ms, noise.random())})
        sent += [reading.value for row in rows for reading in row]
    assert len(sent) <= 151
    assert sent.index(9.0) + 1 == sent.index(-9.0)
    assert throttle.take(1.0, {"a": 0.25})[-1][0].value == 0.25
    assert throttle.take(1.001, {"a": 0.75}) == []
    assert throttle.due == pytest.approx(1.02)


def test_a_gauge_that_is_written_later_reads_the_last_message():
    rules = RobotRules(gauge("a", "/b", "voltage") + rule('a = "<0"'))
    rules.hear("/b", BatteryState(voltage=5.0, current=1.0), 0)
    rules.load(
        gauge("c", "/b", "current")
        + gauge("d", "/b", "curent")
        + rule('c = ">0"')
        + rule('d = ">0"')
    )
    assert rules.fired == ["1"]
    rules.hear("/b", BatteryState(), 1)
    assert [('"curent"' in it and '"current"' in it) for it in rules.warnings] == [True]


def test_each_log_line_that_matches_fires():
    rules = RobotRules(
        rule('rosout = "error"') + rule('rosout = { name = "NAV", contains = "no path" }')
    )
    for t, (level, name, text) in enumerate(
        [
            (40, "arm", "stuck"),
            (50, "arm", "stuck"),
            (30, "arm", "no path"),
            (20, "nav.a", "No  path!"),
        ]
    ):
        rules.hear("/rosout", Log(level=level, name=name, msg=text), t)
    assert rules.fired == ["1", "1", "2"]


def test_a_diagnostic_holds_across_the_messages_of_others_until_it_is_mended_or_forgotten():
    rules = RobotRules(rule('diagnostics = { level = "error", name = "motor" }'), run_id="own")

    def report(t, name, level, hardware_id=""):
        status = DiagnosticStatus(level=level, name=name, hardware_id=hardware_id)
        rules.hear("/diagnostics", DiagnosticArray(status=[status]), t)
        return len(rules.fired)

    assert report(0, "left motor", DiagnosticStatus.WARN) == 0
    assert report(1, "/motor_agent/capture", DiagnosticStatus.ERROR, "own") == 0
    assert rules.gauges.heard_at == {"/diagnostics": 0}
    assert report(2, "left motor", DiagnosticStatus.ERROR) == 1
    assert report(3, "lidar", DiagnosticStatus.OK) == 1
    assert report(4, "left motor", DiagnosticStatus.ERROR) == 1
    assert report(5, "left motor", DiagnosticStatus.OK) == 1
    assert report(6, "left motor", DiagnosticStatus.STALE) == 2
    rules.gauges.age(40)
    assert report(41, "right motor", DiagnosticStatus.ERROR) == 3


def test_sim_time_starts_at_0_and_never_goes_back():
    warnings, seen = [], []
    flow = SimClock(warnings.append)
    flow.on_clock(99 * 10**9)
    flow.on_clock(100 * 10**9)
    flow.start()
    for seconds in (101, 101, 103, 50, 51, 0, 7, 8, 10**9, 10**9 + 1):
        flow.on_clock(seconds * 10**9)
        seen.append(flow.now())
    assert seen == [1, 1, 3, 3, 4, 4, 4, 5, 5, 6]
    assert [it.split(";")[0] for it in warnings] == [
        "/clock jumped back",
        "/clock jumped far ahead",
    ]


@pytest.mark.parametrize(
    ("stamp", "frame_id"), [(1.5, "base"), (SimpleNamespace(sec=1, nanosec=0), 0x123)]
)
def test_a_header_of_another_type_is_no_header(stamp, frame_id):
    message = SimpleNamespace(header=SimpleNamespace(stamp=stamp, frame_id=frame_id))
    assert header_of(message) == NO_HEADER
