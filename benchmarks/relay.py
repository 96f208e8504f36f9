"""From a planner's command to the base's: through rules/guard.toml, and through a bare node."""

import math
import random
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

import rclpy
from geometry_msgs.msg import Twist
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from benchmarks import relay_baseline
from benchmarks.observed_agent import observed
from benchmarks.processes import running
from benchmarks.report import Report, Target, Timing
from saccade.ros import transport
from testbed.differential_base import DifferentialBase
from testbed.robot_devices import scan_of
from testbed.rover import SCAN_PERIOD_S, write_shipped

PLANNER_HZ = 20
WARM_UP = 60  # commands, which also cover discovery
LOST_AFTER_S = 0.4


class Relay:
    """The two ends of one, as a planner and a base have them."""

    def __init__(self, node: Any, prefix: str) -> None:
        self._planner = node.create_publisher(Twist, f"{prefix}/planner", 10)
        node.create_subscription(Twist, f"{prefix}/cmd_vel", self._on_twist, 10)
        self._twist, self._arrived_at = Twist(), 0.0

    def time_ms(self, speed: float, executor: Any) -> float | None:
        self._twist.linear.x, self._arrived_at = speed, 0.0
        sent_at = time.perf_counter()
        self._planner.publish(self._twist)
        while not self._arrived_at and time.perf_counter() < sent_at + LOST_AFTER_S:
            executor.spin_once(LOST_AFTER_S)
        return (self._arrived_at - sent_at) * 1000 if self._arrived_at else None

    def _on_twist(self, twist: Any) -> None:
        if twist.linear.x == self._twist.linear.x and not self._arrived_at:
            self._arrived_at = time.perf_counter()


def _time_in_turns(node: Any, relays: dict[str, Relay], commands: int) -> list[Timing]:
    """Each command has another speed, and comes at any moment between two scans."""
    executor, lots = SingleThreadedExecutor(), random.Random(0)
    executor.add_node(node)
    samples: dict[str, list[float | None]] = {name: [] for name in relays}
    for number in range(WARM_UP + commands):
        for name, relay in relays.items():
            due = time.monotonic() + lots.uniform(0.5, 1.5) / PLANNER_HZ / len(relays)
            samples[name].append(relay.time_ms(round(0.1 + number % 30_000 * 1e-5, 6), executor))
            while (wait_s := due - time.monotonic()) > 0:
                executor.spin_once(wait_s)
    return [
        Timing(name, [it for it in its[WARM_UP:] if it], its[WARM_UP:].count(None))
        for name, its in samples.items()
    ]


def judge(ours: Timing, theirs: Timing) -> list[Target]:
    """Without samples the figures are NaN, which meets no target."""
    p95_ms = [_p95(it.samples_ms) for it in (ours, theirs)]
    median, tail = ours.median_ms / theirs.median_ms, p95_ms[0] / p95_ms[1]
    tails = f"p95 {p95_ms[0]:.2f} ms against {p95_ms[1]:.2f} ms"
    return [
        Target(f"{ours.missed} commands were lost", not ours.missed),
        Target(f"{median:.2f} times the bare node's median (target: 1.5)", median <= 1.5),
        Target(f"{tails}: {tail:.2f} times (target: 2)", tail <= 2),
    ]


def _p95(samples: list[float]) -> float:
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1] if samples else math.nan


def run(commands: int = 1000) -> Report:
    guarded, bare = (f"/{name}_{uuid.uuid4().hex[:8]}" for name in ("guarded", "bare"))
    with (
        tempfile.TemporaryDirectory() as folder,
        transport.ros_started("loopback", shared_memory=True),
    ):
        config, rules, _ = write_shipped(scratch := Path(folder), guarded)
        node = rclpy.create_node("robot", namespace=guarded)
        transport.prepare_for_a_kill()
        lidar = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        scan = scan_of(DifferentialBase())
        node.create_timer(SCAN_PERIOD_S, lambda: lidar.publish(scan))
        relays = {"saccade": Relay(node, guarded), "a bare rclpy node": Relay(node, bare)}
        options = ["--config", str(config), "--rules", str(rules), "--arm", "--glance", "off"]
        with (
            running((sys.executable, "-m", relay_baseline.__name__, bare), "", scratch / "bare"),
            observed(options, "", scratch, events=False),
        ):
            timings = _time_in_turns(node, relays, commands)
        node.destroy_node()
    title = f"Topic in to velocity out, from a planner at {PLANNER_HZ} Hz"
    return Report(title, timings, judge(*timings))
