"""Expressions on topics, through capture's thinning."""

import math
import random

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Vector3
from rcl_interfaces.msg import Log
from sensor_msgs.msg import BatteryState, JointState
from std_msgs.msg import Float64

from saccade_core import clx
from testbed.robot_rules import RobotRules, gauge, rule

X = gauge("x", "/x", "data")
VECTOR = gauge("a", "/v", "x") + gauge("b", "/v", "y")


def when(trigger, action="k a", **keys):
    return rule(f'when = "{trigger}"', action, **keys)


def steady(hz, seconds, value=lambda n: 1.0):
    return [(n / hz, Float64(data=value(n))) for n in range(round(hz * seconds))]


def said(rules):
    return [statement.text for it in rules.commands for statement in clx.parse(it.clx)]


@pytest.mark.parametrize("value", [1.0, math.nan])
def test_hz_and_age_count_messages_whatever_they_hold_and_stay_thinned(value):
    rules = RobotRules(X + when("hz(x, 2s) < 980 or hz(x, 2s) > 1020") + when("age(x) > 1s"))
    rules.play("/x", steady(1000, 3, lambda n: value))
    assert not rules.commands and len(rules.readings) < 3 * 2 * 55
    rules.run_to(10)
    assert [it.t for it in rules.commands] == pytest.approx([3.06, 4.0], abs=0.03)


def test_a_thinned_topic_that_slows_down_fires_once():
    chance = random.Random(0)
    for _ in range(5):
        rules = RobotRules(X + when("hz(x, 2s) < 150"))
        times = (n / 200 + chance.uniform(0, 0.004) for n in range(900) if n < 500 or n % 2)
        rules.play("/x", [(t, Float64()) for t in times])
        assert [it.t for it in rules.commands] == pytest.approx([3.5], abs=0.05)


def test_the_mean_of_a_fast_topic_has_every_value():
    rules = RobotRules(X + when("mean(x, 1s) > 0", 'v "{mean(x, 1s)}"'))
    rules.play("/x", steady(1000, 1.1, lambda n: float(n % 20 == 7)))
    assert said(rules) == ["0.05"]


def test_a_spike_of_one_message_between_two_fields_fires():
    rules = RobotRules(VECTOR + when("abs(a - b) > 0.05"))
    ramp = [Vector3(x=n / 100, y=n / 100 + 0.06 * (n == 107)) for n in range(200)]
    rules.play("/v", [(n / 1000, it) for n, it in enumerate(ramp)])
    assert [it.t for it in rules.commands] == [0.107]


def test_a_comparison_with_a_number_stays_thinned_and_loses_no_spike():
    rules = RobotRules(X + when("abs(x) > 5 and known(x)"))
    rules.play("/x", steady(1000, 1, lambda n: -9.0 if n == 507 else n / 1000))
    assert [it.t for it in rules.commands] == [0.507] and len(rules.readings) < 160


def test_each_message_is_passed_on_once():
    relay = when("x > 0.4", "ros drive {min(a, x)} {b}", repeat="reading")
    rules = RobotRules(gauge("x", "/x", "data", max_age="never") + VECTOR + relay)
    rules.hear("/x", Float64(data=0.5), 0)
    planned = [Vector3(x=0.1 if n < 50 else 1.0, y=float(n // 75)) for n in range(100)]
    rules.play("/v", [(1 + n / 200, it) for n, it in enumerate(planned)])
    rules.gauges.restate(1.5)
    rules.run_to(20)
    expected = ["ros drive 0.1 0"] * 50 + ["ros drive 0.5 0"] * 25 + ["ros drive 0.5 1"] * 25
    assert [it.clx for it in rules.commands] == expected
    assert not rules.reflexes.take_warnings()


def test_the_age_of_a_joint_goes_by_the_messages_that_name_it():
    rules = RobotRules(gauge("elbow", "/j", "effort['elbow']") + when("age(elbow) > 1s"))
    names = ["elbow"] * 10 + ["finger"] * 30
    rules.play("/j", [(n / 10, JointState(name=[it], effort=[1.0])) for n, it in enumerate(names)])
    assert [it.t for it in rules.commands] == pytest.approx([1.9], abs=0.002)


def test_a_battery_takes_its_scale_from_an_expression():
    rules = RobotRules(gauge("charge", "/b", "percentage") + when("mean(charge, 1s) < 20"))
    rules.play(
        "/b", [(t, BatteryState(percentage=it)) for t, it in enumerate([0.5] * 3 + [0.1] * 3)]
    )
    assert [it.t for it in rules.commands] == pytest.approx([3.75], abs=0.002)


def test_each_device_is_named_with_its_latest_message():
    def report(heat):
        motor = DiagnosticStatus(level=b"\x02", name="motor", message=f"{heat} C")
        return DiagnosticArray(status=[motor, DiagnosticStatus(level=b"\x02", name="lidar")])

    rules = RobotRules(rule('diagnostics = "error"', 'v "{Name}: {message}"', hold="1500ms"))
    rules.play("/diagnostics", [(t, report(80 + t)) for t in range(3)])
    assert sorted(said(rules)) == ["lidar: ", "motor: 81 C"]
    assert "diagnostics error: motor: 81 C" in [it.trigger for it in rules.commands]


def test_a_log_line_stays_text():
    rules = RobotRules(rule('rosout = "error"', 'v "{name} says {message}"'))
    rules.hear("/rosout", Log(level=40, name="arm", msg='x\\"; k a\n{name}\x07' + "!" * 99_999), 0)
    (text,) = said(rules)
    assert text.startswith('arm says x\\"; k a {name} !') and len(text) < 600
