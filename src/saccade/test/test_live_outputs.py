"""`ros` statements against a real rclpy node, and all the ways in which a robot comes to rest."""

from contextlib import closing
from importlib import import_module

import pytest
from mcap.reader import make_reader
from saccade_msgs.msg import Gauge
from saccade_msgs.srv import Do
from std_srvs.srv import Trigger

from saccade.ros import codec
from saccade.ros.endpoints import qos_of
from saccade_core.commands import Result
from testbed.canvas import Canvas
from testbed.desktop import eventually
from testbed.services import call

pytest.importorskip("test_msgs", reason="ROS's test_msgs, which has an action type, is missing")
from testbed.robot import ABORTED, ENDLESS, REJECTED, robot_in

RULES = """
[[rule]]
trigger = { speed = ">0" }
action = "k a; ros drive {speed} 0"
"""


class Driven:
    """An armed agent, with a window for its keys and a robot for its outputs."""

    def __init__(self, saccade, ros, robot, canvas):
        self.saccade, self.ros, self.robot, self.canvas = saccade, ros, robot, canvas
        self._gauges = ros.create_publisher(Gauge, f"/{saccade.namespace}/gauges", 10)
        self._results = []
        topic = f"{robot.prefix}/results"
        ros.create_subscription(codec.ros_class(Result), topic, self._results.append, qos_of(99))

    def start(self):
        files = (
            "--config",
            self.robot.config(self.saccade.folder),
            "--rules",
            self.saccade.rules(RULES),
        )
        self.run = self.saccade(
            "run", *files, "--arm", "--glance", "off", "--reflect", "off"
        ).ready()
        self.run.until(lambda: self.robot.drivers == 2 and self._gauges.get_subscription_count())
        return self.run

    def call(self, name, service=Trigger, **request):
        return call(self.ros, f"/{self.saccade.namespace}/{name}", service, **request)

    def begin(self, clx):
        return self.call("do", Do, clx=clx, arm=True)

    def result(self, sent):
        def ours():
            return [it for it in self._results if (it.meta.run, it.command.t) == (sent.run, sent.t)]

        return self.run.until(ours)[0]

    def do(self, clx):
        return self.result(self.begin(clx))

    def fire(self, speed):
        def fired():
            return [it for it in self.run.events("command") if it["rule"]]

        before = len(fired())
        for value in (0.0, speed):
            self._gauges.publish(Gauge(name="speed", value=value))
        return self.run.until(lambda: fired()[before:])[0]

    def set_off(self):
        """It rolls, and has a goal running."""
        goals = len(self.robot.goals)
        sent = self.begin(f"ros drive 0.5 -1; ros count {ENDLESS}")
        self.run.until(lambda: self.robot.speed == 0.5 and len(self.robot.goals) > goals)
        return sent

    def comes_to_rest(self):
        robot = self.robot
        eventually(lambda: robot.speed == 0 and len(robot.cancelled) == robot.goals.count(ENDLESS))
        assert robot.twists[-1].twist.angular.z == 0


@pytest.fixture
def driven(saccade, ros, display):
    with robot_in(f"{saccade.namespace}_robot") as robot, closing(Canvas(display)) as canvas:
        yield Driven(saccade, ros, robot, canvas)


def play(ros, bag):
    """Publishes each recorded message as it is, under its recorded name. Returns the names."""
    publishers = {}
    for path in sorted(bag.glob("*.mcap")):
        with path.open("rb") as file:
            for schema, channel, message in make_reader(file).iter_messages():
                if channel.topic not in publishers:
                    module, _, name = schema.name.replace("/", ".").rpartition(".")
                    kind = getattr(import_module(module), name)
                    publishers[channel.topic] = ros.create_publisher(
                        kind, channel.topic, qos_of(999)
                    )
                publishers[channel.topic].publish(message.data)
    (commands,) = (it for name, it in publishers.items() if name.endswith("/commands"))
    eventually(lambda: commands.get_subscription_count() >= 2 and commands.wait_for_all_acked())
    return set(publishers)


def test_outputs_act_within_their_bounds_and_nothing_leaves_the_robot_moving(driven, saccade, ros):
    robot, first = driven.robot, driven.start()

    done = saccade("do", 'ros sign "ñ; k a"; ros light on; ros count 3', "--arm").finish()
    assert done.out.splitlines()[1:] == [
        'light: success=true message="lit"',
        "count: sequence=(0, 1, 2)",
    ]
    assert first.until(lambda: robot.signs) == ["ñ; k a"]
    assert "stuck on" in driven.do('ros light off; ros sign "never"').error
    assert "aborted" in driven.do(f"ros count {ABORTED}").error
    assert "rejected" in driven.do(f"ros count {REJECTED}").error
    unserved = driven.begin("ros horn")

    refused = driven.fire(0.75)
    assert not refused["executed"] and "from -0.5 to 0.5, not 0.75" in refused["reason"]
    assert driven.call("do", Do, clx="ros drive 0.1 0; ros light on", arm=False).error == ""
    assert "no node serves" in driven.result(unserved).error
    assert (robot.twists, robot.lights, driven.canvas.pressed()) == ([], [True, False], [])

    driven.do("ros nudge")
    driven.comes_to_rest()  # since its commands have ceased
    assert robot.twists[0].twist.linear.x == 0.125

    assert driven.fire(0.25)["executed"]
    first.until(lambda: robot.speed == 0.25 and driven.canvas.pressed())
    assert robot.twists[-1].header.frame_id == "base_link" and robot.twists[-1].header.stamp.sec
    sent = driven.set_off()
    driven.call("stop")
    driven.comes_to_rest()
    assert driven.result(sent).error == "stopped"
    assert "stopped" in driven.do("ros drive 0.1 0").reason

    driven.call("arm")
    driven.set_off()
    first.interrupt()
    driven.comes_to_rest()

    bag = first.bag
    eventually(lambda: not robot.drivers)
    second = driven.start()
    robot.twists.clear()
    assert not any("cmd_vel" in name or name.endswith("/joy") for name in play(ros, bag))
    driven.do("ros light on")
    assert [event["clx"] for event in second.until(lambda: second.events("command"))] == [
        "ros light on"
    ]
    assert (robot.twists, robot.signs, driven.canvas.pressed()) == ([], ["ñ; k a"], ["a"])

    actuator = second.node("actuator")
    driven.begin("r 0 { ros nudge; w 50ms }")
    second.until(lambda: robot.speed)
    actuator.suspend()
    driven.comes_to_rest()
    actuator.resume()
    driven.call("stop"), driven.call("arm")

    driven.set_off()
    actuator.kill()
    driven.comes_to_rest()
    second.says("warning", "actuator died, and is back", 120)
    second.interrupt()
    assert robot.speed == 0
    assert driven.canvas.pressed() == ["a"] and 0.25 not in [
        it.twist.linear.x for it in robot.twists
    ]
