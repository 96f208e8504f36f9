"""The closed-loop robot: a `DifferentialBase` in real time, as a ROS node."""

import contextlib
import math
import re
import threading
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from testbed.differential_base import RANGE_MAX_M, RANGE_MIN_M, RAYS, DifferentialBase

GUIDE = Path(__file__).parents[1] / "docs" / "guides" / "job-robot.md"
SCAN_PERIOD_S = 0.1


class Rover:
    """Subscribes to `cmd_vel` and publishes its scans."""

    def __init__(self, node, twist_type, seed, scan_topic):
        self.prefix, self.node = node.get_namespace(), node
        self.base = DifferentialBase(seed)
        self.lidar = "on"  # or "dead", which sends nothing, or "covered": no valid return
        self.angle_min = -math.pi
        self.command_timeout_s = math.inf  # so that only the agent stops it
        self.commands = []  # speeds
        self._lock = threading.RLock()
        self._now = self._commanded = time.monotonic()
        self._scans = node.create_publisher(LaserScan, scan_topic, qos_profile_sensor_data)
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

    def place(self, ahead_m, heading=0.0):
        with self._lock:
            self.now().place(ahead_m, heading)

    @property
    def at_rest(self):
        return self.now().speed == 0 and not any(self.base.command)

    def write_guide(self, folder):
        """The files that the guide shows, on this robot's topics. Returns the config's path."""
        shown = re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", GUIDE.read_text(), re.M | re.S)
        for name, text in shown:
            moved = re.sub(r"/(scan|cmd_vel|planner)\b", rf"{self.prefix}/\1", text)
            (folder / name).write_text(moved.replace("rules: ", f"rules: {folder}/"))
        return folder / "robot.yaml"

    def _on_twist(self, message):
        twist = message.twist if isinstance(message, TwistStamped) else message
        with self._lock:
            self.now().command = twist.linear.x, twist.angular.z
            self._commanded = self._now
            self.commands.append(twist.linear.x)

    def _scan(self):
        with self._lock:
            ranges = self.now().ranges(self.angle_min)
        if self.lidar == "covered":
            ranges = np.where(np.isnan(ranges), math.nan, 0.0)
        scan = LaserScan(
            angle_min=self.angle_min,
            angle_max=self.angle_min + 2 * math.pi * (RAYS - 1) / RAYS,
            angle_increment=2 * math.pi / RAYS,
            range_min=RANGE_MIN_M,
            range_max=RANGE_MAX_M,
            ranges=ranges.tolist(),
        )
        scan.header.stamp, scan.header.frame_id = self.node.get_clock().now().to_msg(), "laser"
        if self.lidar != "dead":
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

    spinning = threading.Thread(target=spin)
    spinning.start()
    try:
        yield rover
    finally:
        done.set()
        spinning.join()
        node.destroy_node()
