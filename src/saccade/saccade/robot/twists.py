"""Reads a `Twist` straight from its bytes, as a planner's command waits for that on its way."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

TWIST = "geometry_msgs/msg/Twist"
_LITTLE_ENDIAN = b"\0\1"
_SPEEDS = struct.Struct("<4x6d")


@dataclass(slots=True)
class Vector3:
    x: float
    y: float
    z: float


@dataclass(slots=True)
class Twist:
    linear: Vector3
    angular: Vector3


def twist_of(otherwise: Callable[[bytes], Any], data: bytes) -> Any:
    if len(data) != _SPEEDS.size or not data.startswith(_LITTLE_ENDIAN):
        return otherwise(data)
    speeds = _SPEEDS.unpack(data)
    return Twist(Vector3(*speeds[:3]), Vector3(*speeds[3:]))
