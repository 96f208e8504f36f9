"""An assistant's stop, on an armed agent that is driving."""

import os
import sys

import anyio
import pytest
from geometry_msgs.msg import Twist
from mcp import Client, StdioServerParameters

from testbed.agent import UNDER_LOAD

pytestmark = pytest.mark.integration

CONFIG = """
/**:
  ros__parameters:
    ros_outputs:
      drive:
        topic: cmd_vel
        type: geometry_msgs/msg/Twist
        values: [linear.x]
        bounds: {linear.x: [-0.2, 0.5]}
"""
RULES = """
gauge.shade = { region = [0, 0, 9, 9], color = "#ebebeb" }
rule = [{ trigger = "shade > 0.5", action = "r 0 { ros drive 0.25; w 50ms }" }]
"""


async def stop(home):
    words = ["-P", "-m", "saccade", "mcp", "--home", str(home)]
    server = StdioServerParameters(command=sys.executable, args=words, env=UNDER_LOAD | os.environ)
    async with Client(server) as client:
        return (await client.call_tool("stop", {})).structured_content


def test_an_assistants_stop_brings_a_driving_robot_to_rest(saccade, ros, tmp_path):
    speeds, config = [], tmp_path / "robot.yaml"
    config.write_text(CONFIG)
    topic = f"/{saccade.namespace}/cmd_vel"
    ros.create_subscription(Twist, topic, lambda it: speeds.append(it.linear.x), 10)
    run = saccade(
        *("run", "--sensor", "stub", "--rules", saccade.rules(RULES), "--config", config, "--arm"),
        *("--glance", "off", "--focus", "off", "--reflect", "off"),
    ).ready()
    run.until(lambda: 0.25 in speeds)
    answer = anyio.run(stop, run.home)
    assert answer["stopped"] and answer["running"]
    run.until(lambda: speeds[-1] == 0 and any(it["stopped"] for it in run.events("safety")))
    run.interrupt()
    assert not any(speeds[speeds.index(0, speeds.index(0.25)) :])
