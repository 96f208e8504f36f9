"""What the simulated robot's drivers publish, and the faults that can be caused in them."""

import math

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Quaternion
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import BatteryState, Image, Imu, JointState, LaserScan

from testbed.differential_base import RANGE_MAX_M, RANGE_MIN_M, RAYS

TICK_S = 0.05
TYPES = {
    "odom": Odometry,
    "imu": Imu,
    "joint_states": JointState,
    "battery_state": BatteryState,
    "diagnostics": DiagnosticArray,
    "camera/depth/image_rect_raw": Image,
    "goal_pose": PoseStamped,
    "plan": Path,
}
DEVICES = ("left motor", "right motor", "gps")
DRAIN_PER_S = {False: 0.002 / 60, True: 0.01}  # of a sound battery, and of a failing one
GOAL_EVERY, PLAN_AFTER = 160, 10  # ticks


def scan_of(base, angle_min=-math.pi, *, covered=False):
    ranges = base.ranges(angle_min)
    if covered:
        ranges = np.where(np.isnan(ranges), math.nan, 0.0)
    scan = LaserScan(
        angle_min=angle_min,
        angle_max=angle_min + 2 * math.pi * (RAYS - 1) / RAYS,
        angle_increment=2 * math.pi / RAYS,
        range_min=RANGE_MIN_M,
        range_max=RANGE_MAX_M,
        ranges=ranges.tolist(),
    )
    scan.header.frame_id = "laser"
    return scan


class Devices:
    """All but the lidar. No clock: `messages` is called each `TICK_S`.

    `faults` may hold "drain", "tilt", "joint", "no_reply", "near", and the names of `DEVICES`.
    Without any, there is still much that a careless check would take for one.
    """

    def __init__(self, seed=0):
        self.faults = set()
        self._random = np.random.default_rng(seed)
        self._tick, self._charge = -1, 0.9

    def messages(self, base):
        """As (topic, message)."""
        tick = self._tick = self._tick + 1
        self._charge -= DRAIN_PER_S["drain" in self.faults] * TICK_S
        yield "odom", self._odometry(base)
        yield "imu", self._imu(base)
        yield "joint_states", self._gripper() if tick % 2 else self._arm()
        if tick % 4 == 0:
            yield "camera/depth/image_rect_raw", self._depth()
        if tick % 10 == 0:
            yield "battery_state", BatteryState(percentage=round(self._charge, 3))
            yield "diagnostics", DiagnosticArray(status=[*map(self._status, DEVICES)])
        if tick % GOAL_EVERY == 0 and "unanswered" not in self.faults:
            yield "goal_pose", PoseStamped()
            if "no_reply" in self.faults:
                self.faults.add("unanswered")  # and no other goal is set
        if tick % GOAL_EVERY == PLAN_AFTER and "unanswered" not in self.faults:
            yield "plan", Path(poses=[PoseStamped()])

    def _odometry(self, base):
        odometry = Odometry()
        odometry.header.frame_id = "odom"
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = base.x, base.y
        odometry.pose.pose.orientation = _turned(base.heading)
        odometry.twist.twist.linear.x = base.speed + self._random.normal(0, 0.005)
        odometry.twist.twist.angular.z = base.turn
        return odometry

    def _imu(self, base):
        pitch = math.radians(25 if "tilt" in self.faults else 2) + self._random.normal(0, 0.01)
        return Imu(orientation=_turned(base.heading, pitch))

    def _arm(self):
        elbow = (-55.0 if "joint" in self.faults else -12.0) + self._random.normal()
        return _joints(shoulder=60.0, elbow=elbow)

    def _gripper(self):
        return _joints(left_finger=70.0, right_finger=70.0)

    def _depth(self):
        """A wall, above a floor that is near, with holes and specks."""
        millimetres = np.full((240, 320), 2500, np.uint16)
        millimetres[200:] = 600
        if "near" in self.faults:
            millimetres[90:130, 140:170] = 350
        lots = self._random.random(millimetres.shape, np.float32)
        millimetres[lots < 0.05], millimetres[lots > 0.999] = 0, 150
        return Image(height=240, width=320, encoding="16UC1", step=640, data=millimetres.tobytes())

    def _status(self, name):
        if name in self.faults:
            return DiagnosticStatus(name=name, level=DiagnosticStatus.ERROR, message="Overheated")
        level = DiagnosticStatus.WARN if name == "gps" else DiagnosticStatus.OK
        return DiagnosticStatus(name=name, level=level, message="Running")


def _turned(yaw, pitch=0.0):
    (cy, sy), (cp, sp) = ((math.cos(it / 2), math.sin(it / 2)) for it in (yaw, pitch))
    return Quaternion(x=-sp * sy, y=sp * cy, z=cp * sy, w=cp * cy)


def _joints(**efforts):
    still = [0.0] * len(efforts)
    return JointState(name=[*efforts], position=still, velocity=still, effort=[*efforts.values()])
