"""Declaring ROS outputs: what is sent for them, and what a mistake is told."""

import re
from pathlib import Path

import pytest
import yaml
from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message, serialize_message

from saccade.models import roles
from saccade.robot.declarations import check_no_feedback, declared
from saccade.ros.parameters import parameter_file
from saccade.run import start
from saccade.settings import layers, ros_outputs
from saccade_core.attention.events import Answer, ModelReply, Role, Step
from saccade_core.attention.goal import Goal
from saccade_core.commands import Result
from saccade_core.errors import BadInput
from saccade_core.rules import RuleFile, parse_table

HEAD = "/**:\n  ros__parameters:\n    ros_outputs:\n      out:\n"
TWIST = "topic: /cmd_vel; type: geometry_msgs/msg/Twist"
NUMBER = "topic: /n; type: std_msgs/msg/UInt8; values: [data]"
PAGE = Path(__file__).parents[3] / "docs" / "reference" / "robot.md"


@pytest.fixture
def load(tmp_path):
    def load(keys, head=HEAD, **flags):
        """The keys start on line 5."""
        lines = "".join(f"        {line}\n" for line in keys.split("; ") if line)
        (tmp_path / "robot.yaml").write_text(head + lines)
        return layers.load({"home": str(tmp_path), **flags}, tmp_path / "robot.yaml")

    return load


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ("topic: /a", ":4: .*give it a type"),
        (f"{TWIST}; service: /b", ":4: .*one of topic, service and action"),
        ("topic: /cmd-vel; type: std_msgs/Empty", ":5: .*letters, digits"),
        (f"{TWIST}; bonds: {{linear.x: [0, 1]}}", ':7: .*did you mean "bounds"'),
        (f"{TWIST}; topic: /b", ":7: .*given twice"),
        ("topic: /a; type: Twist", ":6: .*package/msg/Name"),
        ("topic: /a; type: std_srvs/srv/Empty", ":6: .*package/msg/Name"),
        ("topic: /a; type: geometry_msgs/msg/Twistt", ':6: .*did you mean "Twist"'),
        ("action: /a; type: absent_msgs/action/Go", ":6: .*source the workspace"),
        (f"{TWIST}; values: [linaer.x]", ':7: .*did you mean "linear"'),
        (f"{TWIST}; values: [linear]", ":7: .*name one of linear.x"),
        (f"{TWIST}; values: [linear.x]", ":7: .*needs bounds"),
        (f"{TWIST}; values: [linear.x]; bounds:;   linear.x: [0.1, 1]", ":9: .*must include 0"),
        (f"{TWIST}; velocity: false", ":7: .*always is one"),
        (f"{TWIST}; fixed: {{linear.x: fast}}", ':7: .*a number, not "fast"'),
        (f"{TWIST}; fixed: {{linear.x: nan}}", ":7: .*not nan"),
        (f"{TWIST}; timeout_s: 0", ":7: .*greater than 0"),
        (f"{NUMBER}; bounds: [0, 1]", r":8: .*FIELD: \[LOW, HIGH\]"),
        (f"{NUMBER}; bounds: {{data: [0, inf]}}", ":8: .*finite"),
        (f"{NUMBER}; bounds: {{data: [0,5, 1,5]}}", r":8: .*\[LOW, HIGH\]"),
        (f"{NUMBER}; bounds: {{data: [9, 1]}}", ":8: .*the lower first"),
        (f"{NUMBER}; bounds: {{data: [0, 256]}}", ":8: .*from 0 to 255"),
        (f"{NUMBER}; bounds: {{data: [0, 1], date: [0, 1]}}", ':8: .*did you mean "data"'),
        (f"{NUMBER}; choices: {{data: [1]}}; timeout_s: 1", ":9: .*velocity: true"),
        ("topic: /a; type: std_msgs/Int8MultiArray; values: [data]", ":7: .*write data.0"),
        (
            "topic: /a; type: sensor_msgs/Imu; fixed:;   orientation_covariance[9]: 1",
            ":8: .*9 items",
        ),
        ("service: /a; type: std_srvs/Empty; velocity: true", ":7: .*only a topic"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, keys, told):
    with pytest.raises(BadInput, match=f"robot.yaml{told}"):
        declared(load(keys))


def test_a_guard_may_not_pass_on_its_own_messages(load):
    settings = load(TWIST + "; values: [linear.x]; bounds: {linear.x: [0, 1]}")

    def check(topic, action):
        text = f'gauge.cmd = {{ topic = "{topic}", field = "linear.x" }}\n[[rule]]\n'
        text += f'trigger = "cmd > 0"\naction = "{action}"\nrepeat = "reading"'
        check_no_feedback(parse_table((RuleFile("r.toml", text),)), settings)

    check("/planner", "ros out {cmd}")
    check("/cmd_vel", "ros out 0")
    with pytest.raises(BadInput, match=r"r\.toml:4: rule 1 would fire at its own .* /cmd_vel"):
        check("/cmd_vel", "ros out {min(cmd, 0.5)}")


@pytest.mark.parametrize("rule", ["joy=/joy", "__ns:=/x", "actuater:joy:=j"])
def test_a_remapping_that_would_break_the_graph_is_refused(load, rule):
    with pytest.raises(BadInput, match="remap = "):
        load("", head="", remap=rule)


def test_a_topic_between_the_nodes_cannot_be_remapped_for_one_of_them(load):
    settings = load("", head="", remap="focus:commands:=c")
    with pytest.raises(BadInput, match="remap it for all: commands:=c"), start.prepared(settings):
        pass


def test_values_fill_nested_arrays_and_the_zero_keeps_what_is_fixed(load):
    keys = (
        "topic: arm; type: trajectory_msgs/JointTrajectory; velocity: yes; "
        'values: ["points[0].velocities[1]"]; bounds: {points.0.velocities.1: [-1, 1]}; '
        "fixed: {joint_names: [1, no], points: {0: {time_from_start.sec: 2}}}"
    )
    out = declared(load(keys))["out"]
    sent = over_the_wire(out.message(out.outlet.checked([1]), Time(sec=5)))
    zero = over_the_wire(out.zero.filled((), Time))
    assert (out.outlet.target, sent.header.stamp.sec) == ("/saccade/arm", 5)
    assert [list(it.points[0].velocities) for it in (sent, zero)] == [[0, 1], [0, 0]]
    assert (zero.joint_names, zero.points[0].time_from_start.sec) == (["1", "no"], 2)


def test_every_plain_type_can_be_filled(load):
    pytest.importorskip("test_msgs", reason="ROS's test_msgs is missing")
    kinds = ["bool", "byte", "char", "float32", "float64", "int8", "uint64", "string"]
    for shape in ("Arrays", "BoundedSequences", "UnboundedSequences"):
        fixed = ", ".join(f"{kind}_values.2: 1" for kind in kinds)
        out = declared(load(f"topic: /a; type: test_msgs/{shape}; fixed: {{{fixed}}}"))["out"]
        sent = over_the_wire(out.message((), Time()))
        assert [getattr(sent, f"{kind}_values")[2] for kind in kinds] == [1, b"\1", *[1] * 5, "1"]


def test_the_manuals_outputs_survive_the_parameter_file_and_a_variable(load):
    first, second = re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert set(declared(load("", head=first))) == {"drive", "mode", "light"}
    for text in (first, second):
        settings = load("", head=text)
        nested = yaml.safe_load(text)["/**"]["ros__parameters"]["ros_outputs"]
        again = load("", head=parameter_file(settings)), load("", "", ros_outputs=str(nested))
        flat = ros_outputs.flattened(settings.ros_outputs)
        assert [ros_outputs.flattened(it.ros_outputs) for it in again] == [flat, flat]


def test_an_armed_agent_does_not_start_with_a_rule_that_cannot_act(load, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text('[[rule]]\ntrigger = { a = ">0" }\naction = "ros out 3"\n')
    settings = load(f"{NUMBER}; choices: {{data: [1, 2]}}", rules=str(rules), arm=True)
    with (
        pytest.raises(BadInput, match=r"rules.toml:3: .*one of 1, 2, not 3"),
        start.prepared(settings),
    ):
        pass


def test_focus_is_told_the_outputs_and_what_they_answered(load):
    keys = f"{TWIST}; description: Rolls; values: linear.x; bounds: {{linear.x: [-0.5, 1]}}"
    settings = load(keys, goal="Park", glance_backend="off", focus_backend="stub")
    attention = roles.briefing(settings, (), tuple(map(str, declared(settings).values()))).read()
    goal, answer = Goal(attention), Answer(step=Step("ros out 1", "working", ""))
    (command,) = goal.on_reply(ModelReply(0, Role.FOCUS, 1, "stub", answer), 0, ended=False)
    goal.learn(Result(command, True, replies=("light: success=true",)), 1)
    prompt = goal.request(attention, 2).prompt
    assert (
        "ros out <linear.x>: Rolls. It sets a velocity, which falls to zero after 0.5 s" in prompt
    )
    assert "linear.x is a number from -0.5 to 1" in prompt and "light: success=true" in prompt
