"""The shipped guard on the closed-loop robot, and what the robot's subscribers are sent."""

import contextlib
import math
import time

import pytest
import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from saccade.robot.declarations import declared
from saccade.robot.output_topic import SECOND_NODE
from saccade.robot.publishing import LOOK_PERIOD_S, REPEAT_S, ZEROS, Publishers
from saccade.settings import layers
from saccade_core.effects import Drive
from testbed.desktop import eventually
from testbed.rover import rover_in, write_shipped

RULES_ONLY = ("--arm", "--glance", "off", "--reflect", "off")


@pytest.fixture
def rover(saccade, ros):
    with rover_in(f"{saccade.namespace}_robot", TwistStamped) as rover:
        yield rover


@pytest.fixture
def other_host(ros):
    """A node in a DDS participant of its own, where a topic can have another type."""
    context = rclpy.Context()
    context.init([], initialize_logging=False)
    node = rclpy.create_node("other", context=context)
    yield node
    node.destroy_node()
    context.shutdown()


@pytest.fixture
def outputs(ros, tmp_path):
    """The shipped guard's publishers, without an agent: they, their topic and their warnings."""
    prefix, warnings = f"/{ros.get_name()}", []
    settings = layers.load({"home": str(tmp_path)}, write_shipped(tmp_path, prefix)[0])
    node = rclpy.create_node("actuator", namespace=prefix)
    with contextlib.closing(Publishers(node, declared(settings).values(), warnings.append)) as made:
        yield made, f"{prefix}/cmd_vel", warnings
    node.destroy_node()


def test_the_guard_stops_when_blind_and_before_the_wall_and_resumes_by_itself(saccade, rover):
    config, guard, _ = write_shipped(saccade.folder, rover.prefix)
    rover.lidar, rover.wanted = "dead", (0.4, 0.0)
    run = saccade("run", "--config", config, "--rules", guard, *RULES_ONLY).ready()
    run.until(lambda: rover.commands)
    assert not any(rover.commands)

    for fault in ("dead", "covered"):
        rover.place(7.0)  # where all that it sees ahead is inf, 0.0 and NaN
        rover.lidar = "on"
        run.until(lambda: rover.now().speed == 0.4)
        rover.lidar = fault
        run.until(lambda: rover.at_rest)
        assert not rover.now().collided

    rover.place(0.8)
    rover.lidar = "on"
    run.until(lambda: rover.now().ahead_m < 0.52 and rover.at_rest)
    assert any(0 < it < 0.4 for it in rover.commands) and not rover.now().collided
    rover.wanted = (-0.1, 0.5)
    run.until(lambda: (rover.now().speed, rover.base.turn) == (-0.1, 0.5))
    saccade.replays(run.interrupt())


def test_a_script_in_a_run_of_its_own_waits_for_its_subscriber(saccade, rover):
    config, topic = write_shipped(saccade.folder, rover.prefix)[0], f"{rover.prefix}/late"
    config.write_text(config.read_text().replace("/cmd_vel", "/late"))
    done, twists = saccade("do", "ros drive 0.25 0", "--arm", "--config", config), []
    done.until(lambda: rover.node.count_publishers(topic) == 2, 60)  # the guardian is up too
    rover.node.create_subscription(Twist, topic, twists.append, 10)
    done.finish()
    assert eventually(lambda: twists)[0].linear.x == 0.25


def test_a_stop_reaches_a_base_that_is_discovered_after_it(ros, outputs):
    (publishers, topic, warnings), twists = outputs, []
    publishers.apply(Drive(topic, "", ()))
    began = time.monotonic()
    for step in range(1, 2 * ZEROS):
        publishers.repeat(began + 2 * step * REPEAT_S)
    ros.create_subscription(Twist, topic, twists.append, 10)
    eventually(lambda: publishers.readers)
    for step in range(2 * ZEROS, 4 * ZEROS):
        publishers.repeat(began + 2 * step * REPEAT_S)
    assert publishers.due == math.inf
    eventually(lambda: twists)
    assert twists[0] == Twist() and not warnings


def test_the_node_for_the_other_twist_is_known_before_a_base_needs_it(ros, outputs, other_host):
    second = SECOND_NODE, f"/{ros.get_name()}"
    assert eventually(lambda: second in other_host.get_node_names_and_namespaces())


def test_a_command_that_misses_one_of_two_subscribers_names_it(ros, outputs, other_host):
    (publishers, topic, warnings), subscribers = outputs, ros.get_subscriptions_info_by_topic
    ros.create_subscription(Twist, topic, print, 10)
    base = other_host.create_subscription(TwistStamped, topic, print, 10)

    def are_both_connected():
        publishers.look_up(time.monotonic())
        return publishers.readers == 2

    eventually(are_both_connected)
    eventually(lambda: {it.node_name for it in subscribers(topic)} == {ros.get_name(), "other"})
    publishers.look_up(time.monotonic() + LOOK_PERIOD_S)
    publishers.apply(Drive(topic, "drive", (0.25, 0.0)))
    assert not warnings

    other_host.destroy_subscription(base)  # until the next look-up it is known, and not connected
    eventually(lambda: publishers.readers == 1)
    publishers.apply(Drive(topic, "drive", (0.25, 0.0)))
    [warning] = warnings
    assert warning.startswith("ros drive does not reach /other: ") and topic in warning


def test_each_twist_is_delivered_and_any_other_mismatch_fails(saccade, rover, other_host):
    config, topic = write_shipped(saccade.folder, rover.prefix)[0], f"{rover.prefix}/cmd_vel"
    saccade("do", "ros drive 0.25 0; w 100ms", "--arm", "--config", config).finish()
    assert rover.commands[0] == 0.25

    rules = ("--rules", saccade.rules(""))
    run = saccade("run", "--config", config, *rules, *RULES_ONLY).ready()
    twists = []
    logger = other_host.create_subscription(Twist, topic, twists.append, 10)
    executor = rclpy.executors.SingleThreadedExecutor(context=other_host.context)
    executor.add_node(other_host)
    # A velocity that is kept up, as DDS may find either subscriber after the first command.
    driving = saccade("do", "r 0 { ros drive 0.125 0; w 100ms }", "--arm")
    run.until(lambda: executor.spin_once(0.05) or 0.125 in [it.linear.x for it in twists])
    run.until(lambda: 0.125 in rover.commands)
    assert {it.linear.x for it in twists} <= {0.0, 0.125}
    assert "(cancelled)" in driving.interrupt().out
    run.until(lambda: rover.at_rest)
    saccade("arm").finish()  # the participant for the second type has opened nothing
    other_host.destroy_subscription(logger)

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    for kind, qos, cause in ((String, 1, "as std_msgs/msg/String"), (Twist, latched, "with a QoS")):
        deaf = other_host.create_subscription(kind, topic, print, qos)

        def refused(cause=cause):
            done = saccade("do", "ros drive -0.125 0", "--arm")
            return done.process.wait(60) == 1 and cause in done.out and done.out

        assert f"/other subscribes to {topic} {cause}" in run.until(refused, 60)
        other_host.destroy_subscription(deaf)

    other_host.create_publisher(Twist, topic, 1)
    run.says("warning", f"/other publishes {topic} too")
    assert sum("publishes" in it for it in run.texts("warning")) == 1
