"""Reads a pose from any message that holds one, by its fields and not by its type's name."""

import math
from typing import Any

from saccade.robot.message_fields import header_of
from saccade_core.incidents import Pose

TYPES = "Odometry, PoseStamped, PoseWithCovarianceStamped, TransformStamped, Pose or Pose2D"


def pose_of(message: Any) -> Pose | None:
    """None if its numbers are no pose. Raises `TypeError` for a message of another kind."""
    header, inner = header_of(message), message
    while hasattr(inner, "pose") or hasattr(inner, "transform"):
        inner = inner.pose if hasattr(inner, "pose") else inner.transform
    try:
        numbers = [float(it) for it in _numbers(inner)]
    except (AttributeError, ValueError) as error:
        raise TypeError(error) from None
    if not all(map(math.isfinite, numbers)):
        return None
    x, y, z, *turn = numbers
    length = math.hypot(*turn)  # 0 if its publisher has left the orientation out
    qx, qy, qz, qw = (it / length for it in turn) if length else (0.0, 0.0, 0.0, 1.0)
    return Pose(header.frame_id, x, y, z, qx, qy, qz, qw, header.stamp_ns)


def _numbers(it: Any) -> tuple[float, ...]:
    if hasattr(it, "theta"):
        half = it.theta / 2 if math.isfinite(it.theta) else math.nan
        return it.x, it.y, 0.0, 0.0, 0.0, math.sin(half), math.cos(half)
    if hasattr(it, "point"):
        return it.point.x, it.point.y, it.point.z, 0.0, 0.0, 0.0, 1.0
    at, q = (
        (it.translation, it.rotation) if hasattr(it, "rotation") else (it.position, it.orientation)
    )
    return at.x, at.y, at.z, q.x, q.y, q.z, q.w
