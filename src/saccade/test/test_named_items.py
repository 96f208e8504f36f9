import math

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Float32MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from saccade.robot.message_fields import FieldReader, NoValue
from saccade.robot.summaries import JOINTS, subjects_of
from saccade_core.errors import BadInput
from saccade_core.rules import RuleFile, parse_table
from saccade_core.rules.normal_form import render_table
from testbed.robot_bags import both_ways
from testbed.robot_rules import RobotRules, gauge, rule

GRIPPER = JointState(name=["finger"], position=[0.02], effort=[1.0])
PATH = JointTrajectory(joint_names=["a", "b"], points=[JointTrajectoryPoint(positions=[1.0, 2.0])])
MOTOR = DiagnosticStatus(name="base: motor [1]", values=[KeyValue(key="mode", value="Idle now")])
STATUSES = DiagnosticArray(status=[DiagnosticStatus(name="lidar", level=b"\2"), MOTOR])


def arm(elbow):
    return JointState(name=["elbow", "wrist"], position=[elbow, 0.0], effort=[3.0, 4.0])


def shared_topic(table, arm_until_s=4.0):
    """At 10 Hz each. The elbow is past 2 from 1 s on."""
    messages = [(n / 10, arm(2.5 if n >= 10 else 0.5)) for n in range(round(arm_until_s * 10))]
    messages += [(n / 10 + 0.03, GRIPPER) for n in range(40)]
    rules = RobotRules(table)
    rules.play("/joints", sorted(messages, key=lambda it: it[0]))
    return rules


def bent(field):
    return gauge("joint", "/joints", field) + rule('joint = ">2"', hold="700ms")


@pytest.mark.parametrize(
    ("message", "field", "value"),
    [
        (arm(1.0), 'effort["wrist"]', 4),
        (PATH, 'points[0].positions["b"]', 2),
        (PATH, 'points[-1].positions["a"]', 1),
        (STATUSES, 'status["lidar"].level', 2),
        (STATUSES, 'status["base: motor [1]"].values["mode"].value equals idle now', 1),
    ],
)
def test_an_item_by_its_name(message, field, value):
    assert FieldReader(field).read(message) == value


def test_an_item_by_its_name_in_a_bag():
    joints = JointState(name=["a", "b"], position=[1.0, 2.0], velocity=[0.0] * 2, effort=[0.0] * 2)
    assert FieldReader('position["b"]').read(both_ways(joints)[1]) == 2
    assert FieldReader('status["lidar"].level').read(both_ways(STATUSES)[1]) == 2


@pytest.mark.parametrize(
    ("message", "field", "cause"),
    [
        (arm(1.0), 'velocity["elbow"]', "0 items for 2 names"),
        (JointState(name=["a", "a"], effort=[1.0, 2.0]), 'effort["a"]', "several"),
        (LaserScan(ranges=[1.0]), 'ranges["front"]', "no names"),
    ],
)
def test_a_name_that_gives_no_one_number(message, field, cause):
    with pytest.raises(NoValue, match=cause):
        FieldReader(field).read(message)


def test_a_message_without_the_name_changes_nothing():
    rules = shared_topic(bent("position['elbow']"))
    assert [it.t for it in rules.commands] == [pytest.approx(1.7)]
    assert rules.warnings == rules.unknown_at == []


def test_a_joint_expires_while_another_publisher_goes_on():
    rules = shared_topic(bent("position['elbow']"), arm_until_s=1.1)
    assert (rules.unknown_at, rules.fired) == ([1.5], [])


@pytest.mark.parametrize(("field", "what"), [("position[0]", "item 0"), ("max(effort)", "list")])
def test_a_place_that_changes_its_name_is_warned_of_once(field, what):
    [warning] = shared_topic(bent(field)).warnings
    assert f'{what} changes its name from "elbow" to "finger"' in warning


def test_a_name_that_never_comes_is_warned_of_once():
    rules = shared_topic(bent("position['elbw']"))
    assert rules.warnings == ['/joints has not named "elbw" so far: did you mean "elbow"?']
    assert all(math.isnan(value) for _, _, value in rules.readings)


def test_a_gauge_that_is_written_later_reads_the_last_message_only_if_that_names_it():
    rules = shared_topic(bent("position['elbow']"))
    table = gauge("f", "/joints", "effort['finger']") + gauge("w", "/joints", "effort['wrist']")
    rules.load(table + rule('w = ">0"') + rule('f = ">0"'))
    assert rules.fired == ["1", "2"]


@pytest.mark.parametrize("written", ["""'effort["a, b"]'""", '''"effort [ 'a, b' ]"'''])
def test_a_name_keeps_its_spelling_in_either_quotes(written):
    table = parse_table((RuleFile("r", f'[gauge.e]\ntopic = "/j"\nfield = {written}'),))
    assert table.gauges[0].probe.text == 'effort["a, b"]'
    assert parse_table((RuleFile("r", render_table(table)),)) == table


@pytest.mark.parametrize("field", ["effort[elbow]", "effort['']", "effort['elbow]"])
def test_a_name_without_its_quotes_is_refused(field):
    with pytest.raises(BadInput, match="name an item in quotes"):
        parse_table((RuleFile("r", bent(field)),))


def test_each_publisher_of_joints_has_its_own_signal_line():
    assert subjects_of(GRIPPER, JOINTS, "") == {"finger": {"position.0": 0.02, "effort.0": 1}}
    assert list(subjects_of(arm(1.0), JOINTS, "")) == ["elbow, wrist"]


def test_an_item_is_read_by_its_place_only_while_the_list_is_long_enough():
    lists = (both_ways(Float32MultiArray(data=it)) for it in ([1, 2], [3, 4, 5], [6]))
    for first, second, short in zip(*lists, strict=True):
        reader = FieldReader("data[-2]")
        assert [reader.read(first), reader.read(second)] == [1, 4]
        with pytest.raises(NoValue, match="shorter"):
            reader.read(short)
