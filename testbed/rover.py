"""The closed-loop robot: a `DifferentialBase` in real time, as a ROS node, with a planner."""

import contextlib
import math
import re
import threading
import time
from pathlib import Path

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from testbed.differential_base import DifferentialBase
from testbed.robot_devices import scan_of

CHECKOUT = Path(__file__).parents[1]
SHIPPED = ("config/guard.yaml", "rules/guard.toml", "rules/robot_health.toml")
SCAN_PERIOD_S = 0.1


def write_shipped(folder, prefix):
    """The shipped files, with each topic under `prefix`, where no real robot hears it."""
    for name in SHIPPED:
        text = re.sub(r'(topic: |topic = ")/', rf"\1{prefix}/", (CHECKOUT / name).read_text())
        statuses = f'diagnostics = {{ level = "error", topic = "{prefix}/diagnostics" }}'
        (folder / Path(name).name).write_text(text.replace('diagnostics = "error"', statuses))
    return [folder / Path(name).name for name in SHIPPED]


class Rover:
    """Subscribes to `cmd_vel`, and publishes its scans and, on `planner`, what is `wanted`."""

    def __init__(self, node, twist_type, seed, scan_topic):
        self.prefix, self.node = node.get_namespace(), node
        self.base = DifferentialBase(seed)
        # Or "dead", which sends nothing; "covered", with no valid return; "slow", at half the rate.
        self.lidar = "on"
        self.angle_min = -math.pi
        self.wanted = None  # a speed and a turn; with None the planner is silent
        self.planner_hz = 20
        self.command_timeout_s = math.inf  # so that only the agent stops it
        self.commands = []  # speeds
        self._lock = threading.RLock()
        self._now = self._commanded = time.monotonic()
        self._sweeps = 0
        self._scans = node.create_publisher(LaserScan, scan_topic, qos_profile_sensor_data)
        self._planner = node.create_publisher(Twist, "planner", 10)
        node.create_subscription(twist_type, "cmd_vel", self._on_twist, 10)
        node.create_timer(SCAN_PERIOD_S, self._scan)

    def now(self):
        """The base, brought up to the present."""
        with self._lock:
            before, self._now = self._now, time.monotonic()
            lapse = min(max(before, self._commanded + self.command_timeout_s), self._now)
            self.base.advance(lapse - before)
            if lapse < self._now:
                self.base.command = (0.0, 0.0)
                self.base.advance(self._now - lapse)
            return self.base

    def place(self, ahead_m, heading=0.0, walker=None):
        with self._lock:
            self.now().place(ahead_m, heading, walker)

    @property
    def at_rest(self):
        return self.now().speed == 0 and not any(self.base.command)

    def plan(self, done):
        """A planner that sees no obstacle, on a thread of its own."""
        twist, due = Twist(), time.monotonic()
        while not done.wait(max(0.0, due - time.monotonic())):
            due = max(due + 1 / self.planner_hz, time.monotonic())
            if wanted := self.wanted:
                twist.linear.x, twist.angular.z = map(float, wanted)
                self._planner.publish(twist)

    def _on_twist(self, message):
        twist = message.twist if isinstance(message, TwistStamped) else message
        with self._lock:
            self.now().command = twist.linear.x, twist.angular.z
            self._commanded = self._now
            self.commands.append(twist.linear.x)

    def _scan(self):
        self._sweeps += 1
        with self._lock:
            scan = scan_of(self.now(), self.angle_min, covered=self.lidar == "covered")
        scan.header.stamp = self.node.get_clock().now().to_msg()
        if self.lidar != "dead" and not (self.lidar == "slow" and self._sweeps % 2):
            self._scans.publish(scan)


@contextlib.contextmanager
def rover_in(namespace, twist_type=TwistStamped, seed=0, scan_topic="scan"):
    """ROS must have been started, as the `ros` fixture does."""
    node, executor = rclpy.create_node("base", namespace=namespace), SingleThreadedExecutor()
    rover, done = Rover(node, twist_type, seed, scan_topic), threading.Event()
    executor.add_node(node)

    def spin():
        while not done.is_set():
            executor.spin_once(0.05)

    threads = threading.Thread(target=spin), threading.Thread(target=rover.plan, args=(done,))
    for thread in threads:
        thread.start()
    try:
        yield rover
    finally:
        done.set()
        for thread in threads:
            thread.join()
        node.destroy_node()
