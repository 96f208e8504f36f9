"""Each device is its own edge, and only this robot's count."""

import math

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import Log

from saccade.robot.own_reports import OwnReports
from saccade.robot.summaries import DIAGNOSTICS, subjects_of
from saccade_core.carryover import Carryover
from testbed.robot_rules import RobotRules, rule

OK, ERROR = DiagnosticStatus.OK, DiagnosticStatus.ERROR
FAULT = 'diagnostics = "error"'


def report(name, level=ERROR, hardware_id=""):
    return DiagnosticArray(
        status=[DiagnosticStatus(level=level, name=name, hardware_id=hardware_id)]
    )


def firings(reports, until=20, **keys):
    rules = RobotRules(rule(FAULT, **keys))
    rules.play("/diagnostics", [(t, report(*it)) for t, *it in reports])
    rules.run_to(until)
    return [round(it.t, 3) for it in rules.commands]


def test_a_second_device_fires_while_the_first_stands():
    reports = [(1, "motor"), (2, "lidar"), (3, "motor"), (4, "lidar", OK), (5, "lidar")]
    assert firings([*reports, (6, "motor", ERROR, "rear")]) == [1, 2, 5, 6]


def test_each_device_has_its_own_hold_cooldown_and_repeat():
    blip = [(1, "motor"), (2, "lidar"), (2.5, "lidar", OK), (4, "imu")]
    assert firings(blip, hold="2s") == [3, 6]
    flapping = [(1, "motor"), (2, "motor", OK), (3, "motor"), (4, "lidar")]
    assert firings(flapping, cooldown="10s") == [1, 4]
    in_turn = [(1, "motor"), (2, "lidar"), (4.5, "motor", OK)]
    assert firings(in_turn, until=9, repeat="3s") == [1, 2, 4, 5, 8]


def test_a_restart_repeats_no_device_and_misses_none():
    before, after = RobotRules(rule(FAULT)), RobotRules(rule(FAULT))
    before.play("/diagnostics", [(1, report("motor")), (2, report("imu"))])
    after.reflexes.step(Carryover.of(before.reflexes.carryover()))
    reports = report("motor"), report("imu", OK), report("lidar"), report("imu")
    after.play("/diagnostics", enumerate(reports, start=3))
    assert [it.t for it in after.commands] == [5, 6]


@pytest.mark.parametrize(
    ("namespace", "name", "hardware_id", "ours"),
    [
        ("robot1/saccade", "/robot2/motor: heat", "", False),
        ("robot1", "/rover/motor", "", False),
        ("robot1", "robot2/motor: heat", "", False),
        ("robot1", "motor: heat", "robot2", False),
        ("fleet/robot1/saccade", "/fleet/robot2/motor", "", False),
        ("robot1/saccade", "/robot1/motor: heat", "", True),
        ("robot1/guard", "/robot1/base/motor", "", True),
        ("robot1", "motor: /camera/image_raw topic status", "/dev/ttyUSB0", True),
        ("robot1", "/motor", "", True),
        ("robot1", "/Sensors/Lidar", "", True),
        ("saccade", "/robot2/motor", "", True),
        ("saccade", "/other/capture", "20260102-030405-abcdef", False),
    ],
)
def test_another_robot_s_status_is_not_ours(namespace, name, hardware_id, ours):
    rules, message = RobotRules(rule(FAULT), namespace=namespace), report(name, ERROR, hardware_id)
    rules.hear("/diagnostics", message, 1)
    told = subjects_of(message, DIAGNOSTICS, "", OwnReports(namespace))
    assert [bool(it) for it in (rules.fired, rules.gauges.heard_at, told)] == [ours] * 3


def test_another_robot_s_log_counts_only_for_a_rule_that_names_it():
    table = rule('rosout = "error"', id="any") + rule('rosout = { name = "robot2" }', id="named")
    rules = RobotRules(table, namespace="robot1/saccade")
    rules.gauges.own_reports.in_graph = {"robot1", "rover"}
    names = "robot1.arm", "robot2.arm", "rover.arm", "controller.dwb"
    rules.play("/rosout", [(t, Log(level=40, name=it)) for t, it in enumerate(names)])
    rules.run_to(math.inf)
    assert [(it.t, it.rule) for it in rules.commands] == [(0, "any"), (1, "named"), (3, "any")]
    assert 'name = "rover"' in rules.warnings[-1]
