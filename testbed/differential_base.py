"""A round differential base in a room, with a lidar at its centre. No ROS and no clock."""

import math
from dataclasses import dataclass

import numpy as np

ROOM_M = (8.0, 6.0)  # from the origin
RADIUS_M = 0.17
ACCELERATION = (1.0, 4.0)  # m/s² and rad/s²
RAYS = 360
RANGE_MIN_M, RANGE_MAX_M = 0.12, 3.5
NOISE_M = 0.005
ZERO_SHARE, NAN_SHARE = 0.02, 0.01
STEP_S = 0.005
KEEPS_OFF_M = 0.25


@dataclass
class Walker:
    """A round obstacle on its way to `goal`. As a person would, it takes no step towards the base
    from within `KEEPS_OFF_M`, so any contact is the base's doing."""

    x: float
    y: float
    radius_m: float
    speed: float
    goal: tuple[float, float]

    def gap_m(self, x, y):
        return math.hypot(self.x - x, self.y - y) - self.radius_m - RADIUS_M

    def advance(self, seconds, base):
        to_x, to_y = self.goal[0] - self.x, self.goal[1] - self.y
        closing = to_x * (base.x - self.x) + to_y * (base.y - self.y) > 0
        if (to_x or to_y) and not (closing and self.gap_m(base.x, base.y) <= KEEPS_OFF_M):
            share = min(1.0, self.speed * seconds / math.hypot(to_x, to_y))
            self.x, self.y = self.x + share * to_x, self.y + share * to_y

    def ranges(self, x, y, along):
        to_x, to_y = self.x - x, self.y - y
        abreast = to_x * along[0] + to_y * along[1]
        inside = self.radius_m**2 - (to_x**2 + to_y**2 - abreast**2)
        return np.where((inside >= 0) & (abreast > 0), abreast - np.sqrt(abs(inside)), math.inf)


class DifferentialBase:
    def __init__(self, seed=0):
        self._random = np.random.default_rng(seed)
        self.command = (0.0, 0.0)  # it holds until the next one
        self.speed = self.turn = 0.0
        self.jammed = False
        self.place(2.0)

    def place(self, ahead_m, heading=0.0, walker=None):
        """With its centre so far from the wall that it faces. The records start again."""
        self.x, self.y, self.heading = ROOM_M[0] - ahead_m, ROOM_M[1] / 2, heading
        self.walker = walker
        self.least_clearance_m, self.travelled_m = self.clearance_m, 0.0

    @property
    def ahead_m(self):
        return ROOM_M[0] - self.x

    @property
    def clearance_m(self):
        to_walls = min(self.x, self.y, ROOM_M[0] - self.x, ROOM_M[1] - self.y) - RADIUS_M
        return min(to_walls, self.walker.gap_m(self.x, self.y)) if self.walker else to_walls

    @property
    def collided(self):
        return self.least_clearance_m <= 0

    def advance(self, seconds):
        steps = max(1, math.ceil(seconds / STEP_S))
        for step_s in [seconds / steps] * steps:
            self.speed = _towards(self.speed, self.command[0], ACCELERATION[0] * step_s)
            self.turn = _towards(self.turn, self.command[1], ACCELERATION[1] * step_s)
            if self.jammed:
                self.speed = self.turn = 0.0
            if self.walker:
                self.walker.advance(step_s, self)
            self.heading += self.turn * step_s
            before = self.x, self.y
            self.x += self.speed * math.cos(self.heading) * step_s
            self.y += self.speed * math.sin(self.heading) * step_s
            self.least_clearance_m = min(self.least_clearance_m, self.clearance_m)
            if self.clearance_m <= 0:
                (self.x, self.y), self.speed = before, 0.0
            self.travelled_m += abs(self.speed) * step_s

    def ranges(self, angle_min):
        """As cheap lidars give them: inf beyond their reach, and a few 0.0 and NaN anywhere."""
        angles = self.heading + angle_min + np.arange(RAYS) * (2 * math.pi / RAYS)
        along = np.cos(angles), np.sin(angles)
        with np.errstate(divide="ignore"):
            to_walls = [
                np.where(step >= 0, size - at, at) / np.abs(step)
                for step, size, at in zip(along, ROOM_M, (self.x, self.y), strict=True)
            ]
        ranges = np.minimum(*to_walls)
        if self.walker:
            ranges = np.minimum(ranges, self.walker.ranges(self.x, self.y, along))
        ranges += self._random.normal(0, NOISE_M, RAYS)
        ranges[ranges > RANGE_MAX_M] = math.inf
        lot = self._random.random(RAYS)
        ranges[lot < ZERO_SHARE + NAN_SHARE] = math.nan
        ranges[lot < ZERO_SHARE] = 0.0
        return ranges


def _towards(value, target, most):
    return value + max(-most, min(most, target - value))
