"""A reading that is too old is unknown."""

import itertools
import math
import random

import pytest
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import Log
from saccade_msgs.msg import Gauge
from sensor_msgs.msg import Image, Imu, LaserScan, PointCloud2, Range
from std_msgs.msg import Bool, Float64

from saccade.capture.sources import open_sensors
from saccade.robot.bag_sensor import BagSensor
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.rules import RuleFile, parse_table, render_table
from testbed.robot_bags import plain, write_bag
from testbed.robot_rules import RobotRules, gauge, rule

CLEAR = LaserScan(range_min=0.1, range_max=8.0, ranges=[3.0])
AHEAD = gauge("ahead", "/scan", "min(ranges)")
DRIVE = rule('ahead = ">=0.6"', id="drive", repeat="100ms")


def beats(gap_s, count, start=0.0):
    return [start + n * gap_s for n in range(count)]


def unknown_at(times, message, field, marks=None, **keys):
    rules = RobotRules(gauge("a", "/a", field, **keys) + rule('a = ">=0"'))
    messages = message if isinstance(message, list) else itertools.repeat(message)
    rules.play("/a", zip(times, messages, strict=False), **marks or {})
    rules.run_to(math.inf)
    return rules.unknown_at


def test_a_rule_stops_driving_when_the_lidar_dies_and_goes_on_when_it_is_back():
    rules = RobotRules(AHEAD + DRIVE)
    rules.play("/scan", [(t, CLEAR) for t in (*beats(0.1, 11), 30)])
    assert rules.unknown_at == [1.5]
    assert [round(it.t, 3) for it in rules.commands[-3:]] == [1.3, 1.4, 30]


@pytest.mark.parametrize(
    ("message", "field"),
    [
        (CLEAR, "ranges[0]"),
        (Range(range=1.0), "range"),
        (PointCloud2(), "width"),
        (Image(), "width"),
        (Imu(), "orientation.w"),
        (Odometry(), "twist.twist.linear.x"),
    ],
)
def test_a_sensor_s_stream_is_periodic_from_its_first_message(message, field):
    assert unknown_at([2], message, field) == [2.5]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (beats(0.001, 1001), [1.5]),
        (beats(1, 10), [12]),
        ([*beats(0.1, 10), *beats(0.1, 4, 60)], [1.4, 60.8]),  # an outage is no usual gap
        ([t + n / 1000 for t in beats(1, 8) for n in range(5)], [10.004]),  # in bursts
        ([0], []),
        ([0, 0.1, 0.2, 0.3], []),
        (beats(0.001, 50), []),
        ([0, 3, 3.5, 20, 21, 60, 64, 64.2, 100], []),
    ],
)
def test_any_other_topic_expires_only_if_it_is_periodic(times, expected):
    assert unknown_at(times, Float64(data=1.0), "data") == expected


@pytest.mark.parametrize("seed", range(5))
def test_jitter_neither_hides_a_period_nor_expires_a_reading(seed):
    noise = random.Random(seed)
    times = list(itertools.accumulate(noise.uniform(0.7, 1.3) for _ in range(100)))
    [t] = unknown_at(times, Float64(data=1.0), "data")
    assert 2.1 <= t - times[-1] <= 3.9


def test_a_flag_that_is_sent_only_when_it_changes_keeps_its_value():
    assert unknown_at(beats(1, 20), [Bool(data=n % 2 == 0) for n in range(20)], "data") == []
    assert unknown_at(beats(1, 20), Bool(data=True), "data") == [22]


def test_a_slow_scan_is_unknown_only_until_its_gap_is_known():
    assert unknown_at(beats(2, 5), CLEAR, "ranges[0]") == [0.5, 14]
    assert unknown_at(beats(2, 5), LaserScan(ranges=[3.0], scan_time=2.0), "ranges[0]") == [14]
    assert unknown_at([0, 60], CLEAR, "ranges[0]") == [0.5, 60.5]


def test_a_latched_topic_keeps_its_value_unless_it_is_a_steady_stream():
    latched = {"latched": True}
    assert unknown_at(beats(1, 20), Float64(data=1.0), "data", latched) == []
    assert unknown_at([0], PointCloud2(), "width", latched) == []
    assert unknown_at(beats(0.1, 11), CLEAR, "ranges[0]", latched) == [1.5]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_knows_which_topics_were_latched(tmp_path, storage):
    recorded = [(0, "/map", PointCloud2()), (1, "/points", PointCloud2())]
    bag = write_bag(tmp_path / "bag", recorded, storage, latched=["/map"])
    for path in (bag, *(it for it in bag.iterdir() if it.suffix != ".yaml")):
        sensor = BagSensor(str(path), Settings())
        assert [it.latched for it in sensor.stream()] == [True, False]
        sensor.close()


def test_max_age_has_the_last_word():
    assert unknown_at([1], Float64(), "data", {"latched": True}, max_age="2s") == [3]
    assert unknown_at(beats(0.1, 11), CLEAR, "ranges[0]", max_age="100ms") == [1.1]
    assert unknown_at(beats(0.1, 11), CLEAR, "ranges[0]", max_age="never") == []


def test_max_age_is_in_the_normal_form_and_a_bad_one_says_what_to_write():
    def normal(text):
        return render_table(parse_table((RuleFile("my.toml", text),)))

    text = gauge("a", "/a", "data", Max_Age="0.25 S") + gauge("b", "/a", "data", max_age="Never")
    printed = normal(text + '[gauge.c]\nmax_age = "2s"\n')
    assert [it for it in printed.splitlines() if "max_age" in it] == [
        f'max_age = "{it}"' for it in ("250ms", "never", "2s")
    ]
    assert normal(printed) == printed
    for written, advice in [("2", "needs a unit"), ("inf", '"never"'), ("0", '"never"')]:
        with pytest.raises(BadInput, match=f"my.toml:4: .*{advice}"):
            normal(gauge("a", "/a", "data", max_age=written))


def test_each_gauge_that_another_node_publishes_expires_on_its_own():
    names = ("dead", "alive", "once", "limited")
    table = '[gauge.limited]\nmax_age = "3s"\n' + "".join(rule(f'{it} = ">0"') for it in names)
    rules = RobotRules(table)
    sent = [(0, "once"), (0, "limited"), *((t, "dead") for t in beats(0.1, 11))]
    sent += [(t, "Alive") for t in beats(0.1, 50)]
    rules.play("/gauges", [(t, Gauge(name=name, value=2.0)) for t, name in sorted(sent)])
    unknown = [(round(t, 3), key.text) for t, key, value in rules.readings if math.isnan(value)]
    assert unknown == [(1.5, "dead"), (3, "limited")]


def test_an_expired_message_serves_no_gauge_that_is_written_later():
    rules = RobotRules(AHEAD + rule('ahead = "<0"'))
    rules.play("/scan", [(0, CLEAR)])
    rules.run_to(10)
    rules.load(gauge("far", "/scan", "max(ranges)") + rule('far = ">1"'))
    assert not rules.fired


def test_a_restarted_capture_withdraws_what_the_dead_one_read():
    rules = RobotRules(AHEAD + DRIVE)
    rules.hear("/scan", CLEAR, 0)
    rules.restart_capture(AHEAD + DRIVE, 2)
    rules.run_to(10)
    assert ([it.t for it in rules.commands], rules.unknown_at) == ([0], [2])


def test_after_a_leap_of_the_clock_nothing_repeats_before_all_has_expired():
    rules = RobotRules(
        gauge("a", "/a", "ranges[0]") + gauge("b", "/b", "data") + AHEAD + DRIVE
        + rule('a = "<0", b = "<0"')
    )  # fmt: skip
    for topic in ("/a", "/scan"):
        rules.hear(topic, CLEAR, 0)
    rules.hear("/b", Float64(data=1.0), 5)
    assert [it.t for it in rules.commands] == [0]


def test_a_bag_s_lidar_and_camera_expire_to_the_tick_and_relative_names_resolve(saccade, tmp_path):
    here = f"/{saccade.namespace}"
    recorded = [(t, f"{here}/Scan", CLEAR) for t in beats(0.1, 21)]
    recorded += [(t, f"{here}/camera", plain((208, 32, 32))) for t in (*beats(0.1, 11), 3)]
    recorded.append((3.25, "/end", Bool()))
    table = (
        gauge("ahead", "Scan", "min(ranges)")
        + '[gauge.red]\ncolor = "#d02020"\nsource = "camera"\n[gauge.moves]\nchange = "1s"\n'
        + DRIVE
        + rule('red = ">0.5"', id="red", repeat="200ms")
        + rule('moves = "<0.1"', id="still", repeat="200ms")
        + rule('silent = { source = "Scan", for = "700ms" }', id="blind")
    )
    bag = write_bag(tmp_path / "robot", recorded)
    words = "--rules", saccade.rules(table), "--lockstep", "--glance", "off"
    run = saccade("run", "--sensor", f"bag:{bag}", *words).finish()

    def fired(name):
        return [it["t"] for it in run.events("command") if it["rule"] == name]

    assert fired("drive") == pytest.approx(beats(0.1, 25))
    assert fired("red") == fired("still") == pytest.approx([*beats(0.2, 8), 3, 3.2])
    assert fired("blind") == pytest.approx([2.7])
    assert not run.events("warning")
    saccade.replays(run)


def test_two_sensors_with_one_topic_are_refused(tmp_path):
    def bag(name, topic):
        return f"bag:{write_bag(tmp_path / name, [(0, topic, CLEAR), (0, '/rosout', Log())])}"

    one, two, other = bag("one", "/saccade/scan"), bag("two", "/saccade/scan"), bag("other", "/b")
    for specs in ([one, other, two], [one, "topic:scan"], ["topic:/saccade/scan", two]):
        with pytest.raises(BadInput, match="both have /saccade/scan"):
            open_sensors(Settings(sensor=specs))
    opened = open_sensors(Settings(sensor=[one, other]))
    assert [it.name for it in opened] == ["bag", "bag_2"]
    for sensor in opened.values():
        sensor.close()
