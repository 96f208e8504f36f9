"""The one JSON form of an incident, for speakers, the event log and `find`."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from saccade_core.carryover import NamedNumber
from saccade_core.incidents import Incident, Pose


def incident_json(it: Incident) -> dict[str, Any]:
    """Without its snapshot."""
    return {
        "id": it.id,
        "agent": it.agent,
        "time": iso_time(it.unix_ns),
        "t": round(it.t, 6),
        "rule": it.rule or None,
        "watch": it.watch or None,
        "severity": it.severity.value,
        "text": it.text,
        "reason": it.reason,
        "values": values_json(it.values),
        "pose": pose_json(it.pose),
        "unconfirmed": it.unconfirmed,
    }


def iso_time(unix_ns: int) -> str:
    """In the local zone, with its offset."""
    return datetime.fromtimestamp(unix_ns / 1e9).astimezone().isoformat(timespec="milliseconds")


def values_json(values: Iterable[NamedNumber]) -> dict[str, float | None]:
    """JSON has no number for unknown or infinite."""
    return {it.name: it.value if math.isfinite(it.value) else None for it in values}


def pose_json(it: Pose | None) -> dict[str, Any] | None:
    if it is None:
        return None
    place = {"frame": it.frame, "x": it.x, "y": it.y, "z": it.z}
    return place | {"yaw": it.yaw, "orientation": [it.qx, it.qy, it.qz, it.qw]}
