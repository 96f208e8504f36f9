"""An agent split over two hosts."""

import os
import shutil
import subprocess
import sys
from fnmatch import fnmatch

import numpy as np
import pytest

from saccade.robot.output_topic import SECOND_NODE
from saccade.settings.nodes import NODES
from testbed.agent import Saccade
from testbed.discovery_server import as_ros_comes
from testbed.hosts import hosts, wrong_clocks  # noqa: F401
from testbed.rover import write_shipped
from testbed.served_page import free_port
from tools.security_policy import rights_of

EDGE = ("--nodes", "capture,perception,rule_executor,actuator,reflect", "--sensor", "stub")
MODELS = ("--nodes", "glance,focus", "--glance", "stub", "--focus", "stub")
RULES = """
gauge.grey = { region = [0, 0, 8, 8], color = "#ebebeb" }
rule = [{ trigger = { grey = ">0.5" }, action = "k a", repeat = "500ms" }]
"""
LOOK_FOR_TOPICS = """
import rclpy, sys, time
rclpy.init()
node = rclpy.create_node("onlooker")
for _ in range(10 * int(sys.argv[2])):
    time.sleep(0.1)
    if seen := sys.argv[1] in str(node.get_topic_names_and_types()):
        break
print(seen)
"""
PARTITION_S = float(os.environ.get("PARTITION_S", "7"))


@pytest.fixture
def other(saccade, tmp_path):
    """The workstation's own home."""
    (tmp_path / "other").mkdir()
    starter = Saccade(tmp_path / "other")
    starter.namespace, starter.commands = saccade.namespace, saccade.commands
    return starter


def test_reflexes_outlast_a_partition_and_the_two_bags_replay_as_one(saccade, other, hosts):  # noqa: F811
    edge, workstation = hosts
    models = other(
        "run",
        *MODELS,
        "--peer",
        edge.address,
        prefix=[*workstation.prefix, *wrong_clocks(saccade.folder)],
    )
    words = ("run", *EDGE, "--peer", workstation.address, "--rules", saccade.rules(RULES))
    box = saccade(*words, "--watch", "lamp", prefix=edge.prefix).ready()
    box.says("utterance", "lamp")
    refusal = saccade("arm", prefix=edge.prefix).finish(2).err
    assert "open to the network" in refusal

    with workstation.unplugged():
        cut_t = box.events("command")[-1]["t"]
        box.until(lambda: box.events("command")[-1]["t"] > cut_t + PARTITION_S, PARTITION_S + 30)
        box.says("warning", "glance, on another host, has not answered")
        models.says("warning", "capture, on another host, has not answered")
        mended_t = box.events("command")[-1]["t"]
    gaps_s = np.diff([it["t"] for it in box.events("command") if cut_t <= it["t"] <= mended_t])
    assert np.median(gaps_s) < 0.6 and max(gaps_s) < 3  # a loaded machine skips a beat or two
    back = box.until(lambda: [it for it in box.events("percept") if it["t"] > mended_t], 60)
    print(f"Glance resumed {back[0]['t'] - mended_t:.1f} s after the link did")
    assert not [it for it in models.events("percept") if cut_t + 2 < it["t"] < mended_t - 3]

    box.interrupt()
    again = saccade(*words, "--watch", "lamp", "--duration", 12, prefix=edge.prefix)
    again.finish().says("utterance", "lamp")
    models.finish()

    first = min((saccade.home / "bags").iterdir())
    assert "ran on another host: glance, focus" in saccade("replay", first, "--check").finish().err
    shutil.copytree(other.home / "bags", saccade.home / "bags", dirs_exist_ok=True)
    merged = saccade("replay", first, "--check").finish()
    assert "Identical" in merged.out and " 0 percepts" not in merged.out and not merged.err


def test_by_default_another_host_sees_no_topic(saccade, hosts):  # noqa: F811
    edge, workstation = hosts
    onlooker = as_ros_comes(ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET", ROS_STATIC_PEERS=edge.address)

    def in_sight(within_s, *options):
        words = ("run", "--sensor", "stub", "--glance", "off", "--compact", *options)
        run = saccade(*words, prefix=edge.prefix).ready()
        command = [*workstation.prefix, sys.executable, "-c", LOOK_FOR_TOPICS]
        command += [saccade.namespace, str(within_s)]
        seen = subprocess.check_output(command, env=onlooker, text=True)
        run.interrupt()
        return "True" in seen

    assert not in_sight(3)
    assert in_sight(60, "--peer", workstation.address)


def test_the_policy_allows_all_that_a_running_agent_does(saccade, ros):
    words = ("--sensor", "stub", *MODELS[2:], "--speaker", "ros", "--arm", "--compact")
    namespace = f"/{saccade.namespace}"
    config = write_shipped(saccade.folder, namespace)[0]
    run = saccade("run", *words, "--config", config, "--web", free_port()).ready()
    asks = {
        "publish": ros.get_publisher_names_and_types_by_node,
        "subscribe": ros.get_subscriber_names_and_types_by_node,
        "reply": ros.get_service_names_and_types_by_node,
        "request": ros.get_client_names_and_types_by_node,
    }
    nodes = {(node, namespace) for node in (*NODES, "guardian", SECOND_NODE)}
    run.until(lambda: nodes <= set(ros.get_node_names_and_namespaces()))
    run.until(lambda: asks["reply"]("actuator", namespace) and asks["request"]("web", namespace))
    for node, _ in nodes:
        for right, ask in asks.items():
            allowed = [it.replace("~", node) for it in rights_of(node).get(right, ())]
            allowed += ["cmd_vel"]  # the user adds the robot's topics
            for name, _ in ask(node, namespace):
                name = name.removeprefix(f"{namespace}/")  # noqa: PLW2901
                assert any(fnmatch(name, it) for it in allowed), (node, right, name)


def test_security_that_cannot_work_starts_nothing(saccade, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_SECURITY_ENABLE", "true")
    monkeypatch.setenv("ROS_SECURITY_STRATEGY", "Enforce")
    monkeypatch.setenv("ROS_SECURITY_KEYSTORE", str(tmp_path))
    run = saccade("run", "--sensor", "stub", "--peer", "127.0.0.2", "--arm").finish(2)
    assert "SROS2" in run.err and not run.events()
