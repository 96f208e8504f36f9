"""An incident: a rule's `v` or a watch's alert, with all that is known about it."""

import hashlib
import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from saccade_core.carryover import NamedNumber
from saccade_core.observations import NO_HEADER, Header

ID_LENGTH = 10
ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's: none is mistaken for another


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"  # of a rule or a watch that states none
    ERROR = "error"
    CRITICAL = "critical"


@dataclass(frozen=True, slots=True)
class Pose:
    frame: str  # empty if its message names none
    x: float  # metres
    y: float
    z: float = 0.0
    qx: float = 0.0
    qy: float = 0.0
    qz: float = 0.0
    qw: float = 1.0
    stamp_ns: int = 0  # of its message

    @classmethod
    def of(cls, stamped: Any) -> "Pose":
        """From anything that has the fields of a `geometry_msgs/PoseStamped`."""
        header, at, turn = stamped.header, stamped.pose.position, stamped.pose.orientation
        stamp_ns = header.stamp.sec * 10**9 + header.stamp.nanosec
        return cls(header.frame_id, at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w, stamp_ns)

    @property
    def yaw(self) -> float:
        x, y, z, w = self.qx, self.qy, self.qz, self.qw
        return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)

    def __str__(self) -> str:
        return f"{self.frame} x={self.x:.2f} y={self.y:.2f} yaw={self.yaw:.2f}".lstrip()


@dataclass(frozen=True, slots=True)
class Incident:
    """Mirrors `saccade_msgs/Incident`, where its fields are described."""

    id: str
    agent: str
    t: float
    unix_ns: int
    text: str
    rule: str = ""
    watch: str = ""
    severity: Severity = Severity.WARNING
    reason: str = ""
    values: tuple[NamedNumber, ...] = ()
    pose: Pose | None = None
    snapshot: bytes = field(default=b"", repr=False)
    local_only: bool = False
    snapshot_local_only: bool = False
    unconfirmed: bool = False
    header: Header = NO_HEADER


def incident_id(*causes: object) -> str:
    """The same causes give the same id, so an alert that is repeated after a death keeps it."""
    digest = hashlib.blake2b(repr(causes).encode(), digest_size=ID_LENGTH).digest()
    return "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in digest)
