"""rules/robot_health.toml on the closed-loop robot, and then on a recording of that same run."""

import json
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Twist
from rclpy.qos import qos_profile_sensor_data
from saccade_msgs.msg import Incident
from sensor_msgs.msg import LaserScan

from benchmarks.observed_agent import observed
from benchmarks.processes import SACCADE, agent_command, output_of
from benchmarks.report import Report, Target
from saccade.ros import transport
from testbed.health_checks import CIRCLING, FAULTS, LASTS_S, MIDDLE_M, cause, delays_s, on_time
from testbed.robot_bags import write_bag
from testbed.robot_devices import TICK_S, TYPES, Devices
from testbed.robot_rules import type_of
from testbed.rover import Rover, rover_in, write_shipped

SLACK_S = 0.15  # for the messages' way, and a busy machine
SAME_S = 0.002  # between two readings of one recording
RULES_ONLY = ("--glance", "off", "--reflect", "off")

Fired = list[tuple[str, float]]  # rules, and when by the clock of the faults


class Recorder:
    """The robot's topics as bytes, each with the time at which it came."""

    def __init__(self, rover: Rover) -> None:
        self.began: float | None = None
        self.messages: list[tuple[float, str, tuple[str, bytes]]] = []
        for topic, kind in {**TYPES, "cmd_vel": Twist, "scan": LaserScan}.items():
            keep = partial(self._keep, f"{rover.prefix}/{topic}", type_of(kind()))
            qos = qos_profile_sensor_data if kind is LaserScan else 100
            rover.node.create_subscription(kind, topic, keep, qos, raw=True)

    def _keep(self, topic: str, type_name: str, data: bytes) -> None:
        if self.began:
            self.messages.append((time.monotonic() - self.began, topic, (type_name, data)))


def _cause_faults(rover: Rover, publish: dict[str, Callable[[Any], None]], began: float) -> None:
    devices, waiting = Devices(), list(FAULTS)
    for t in (tick * TICK_S for tick in range(round(LASTS_S / TICK_S))):
        time.sleep(max(0.0, began + t - time.monotonic()))
        while waiting and waiting[0].t <= t + 1e-6:
            cause(waiting.pop(0), rover, devices)
        for topic, message in devices.messages(rover.now()):
            publish[topic](message)


def _live(scratch: Path, rover: Rover, config: Path, rules: Path) -> tuple[Fired, Recorder]:
    """Timed by when each alert reaches another node."""
    node, recorder, heard = rover.node, Recorder(rover), []
    publish = {topic: node.create_publisher(it, topic, 10).publish for topic, it in TYPES.items()}
    options = ["--config", str(config), "--rules", str(rules), "--arm", *RULES_ONLY]
    with observed(options, "", scratch) as agent:
        alerts = f"/{agent.namespace}/alerts"
        node.create_subscription(
            Incident, alerts, lambda it: heard.append((it.rule, time.monotonic())), 100
        )
        rover.place(MIDDLE_M)
        rover.wanted = CIRCLING
        began = recorder.began = time.monotonic()
        _cause_faults(rover, publish, began)
        recorder.began = None
        for warning in (it for it in agent.news() if it["kind"] == "warning"):
            print(f"at {warning['t']:.1f} s: {warning['text']}", file=sys.stderr)
    return [(rule, at - began) for rule, at in heard], recorder


def _played(scratch: Path, bag: Path, rules: Path) -> Fired:
    events = scratch / "played.jsonl"
    options = "--sensor", f"bag:{bag}", "--lockstep", "--rules", str(rules), *RULES_ONLY
    output_of(agent_command(scratch / "played", *options, "--events", str(events)))
    logged = map(json.loads, events.read_text().splitlines())
    return [(it["rule"], it["t"]) for it in logged if it["kind"] == "command"]


def _found(scratch: Path, bag: Path, rules: Path) -> Fired:
    options = "--rules", str(rules), "--json", "--home", str(scratch / "found")
    incidents = json.loads(output_of([*SACCADE, "find", str(bag), *options]))["incidents"]
    return [(it["rule"], it["t"]) for it in incidents]


def _agreement(names: str, one: Fired, other: Fired, within_s: float) -> Target:
    if [rule for rule, _ in one] != [rule for rule, _ in other]:
        return Target(f"{names} fire different rules", False)
    apart_s = max((abs(a[1] - b[1]) for a, b in zip(one, other, strict=True)), default=0.0)
    claim = f"{names} agree within {1000 * apart_s:.0f} ms (target: {1000 * within_s:.0f} ms)"
    return Target(claim, apart_s <= within_s)


def run() -> Report:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        with (
            transport.ros_started("loopback", shared_memory=True),
            rover_in(f"robot_{uuid.uuid4().hex[:8]}", Twist) as rover,
        ):
            transport.prepare_for_a_kill()
            config, guard, health = write_shipped(scratch, rover.prefix)
            (scratch / "home/rules").mkdir(parents=True)
            guard.rename(scratch / "home/rules/live.toml")
            live, recorder = _live(scratch, rover, config, health)
        bag, first_t = write_bag(scratch / "bag", recorder.messages), recorder.messages[0][0]
        played, found = (
            [(rule, t + first_t) for rule, t in read(scratch, bag, health)]
            for read in (_played, _found)
        )
    ways = {"live": live, "--sensor bag:": played, "find": found}
    targets = [
        Target(f"{way}: each of {len(FAULTS)} faults fires once, on time", on_time(it, SLACK_S))
        for way, it in ways.items()
    ]
    targets.append(_agreement("live and --sensor bag:", live, played, SLACK_S))
    targets.append(_agreement("--sensor bag: and find", played, found, SAME_S))
    return Report("The eight health checks", [], targets, _delays(ways))


def _delays(ways: dict[str, Fired]) -> list[str]:
    timed = {way: delays for way, it in ways.items() if (delays := delays_s(it))}
    notes = [f"{way} fired {it}" for way, it in ways.items() if way not in timed]
    for place, fault in enumerate(FAULTS):
        after = ", ".join(f"{way} {delays[place]:.2f} s" for way, delays in timed.items())
        notes.append(f"{fault.name}: due after {fault.earliest_s} to {fault.latest_s} s; {after}")
    return notes
