"""The angles of a quaternion, as REP 103 defines them."""

import math
from typing import Any, NamedTuple

SHORTEST = 0.1  # a quaternion that is shorter was never filled in, and a longer one is scaled


class Angles(NamedTuple):
    """In radians. The first three are about the fixed x, y and z axes, in that order."""

    roll: float
    pitch: float
    yaw: float
    tilt: float  # of the body's z axis from the upright, 0 to pi


def angles(quaternion: Any) -> Angles | None:
    """None if it is no rotation."""
    parts = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    if not SHORTEST <= (length := math.hypot(*parts)) < math.inf:
        return None
    x, y, z, w = (it / length for it in parts)
    return Angles(
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
        math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x)))),
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        2 * math.atan2(math.hypot(x, y), math.hypot(z, w)),
    )


def tilt_of_vector(vector: Any) -> float:
    """From the z axis, as of an accelerometer at rest. NaN if it points nowhere."""
    across = math.hypot(vector.x, vector.y)
    return math.atan2(across, vector.z) if 0 < math.hypot(across, vector.z) < math.inf else math.nan
