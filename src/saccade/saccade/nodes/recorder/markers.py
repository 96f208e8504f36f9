"""Shows the latest incidents in RViz, each where the robot was."""

from collections import deque
from dataclasses import replace
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from saccade.graph.topics import MARKERS_TOPIC
from saccade.ros import codec
from saccade_core.incidents import Incident, Severity

SHOWN = 100
LABEL_CHARACTERS = 60
LABEL_ABOVE_M, LABEL_HEIGHT_M = 0.4, 0.15
ARROW_M = 0.5, 0.08, 0.08
COLOURS = {
    Severity.INFO: (0.2, 0.6, 1.0),
    Severity.WARNING: (1.0, 0.8, 0.0),
    Severity.ERROR: (1.0, 0.2, 0.1),
    Severity.CRITICAL: (1.0, 0.0, 0.8),
}


class Markers:
    """Messages are made only for a subscriber. Each has them all, so a new RViz needs only one."""

    def __init__(self, ros: Any) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = ros.create_publisher(MarkerArray, MARKERS_TOPIC, latched)
        self._incidents: deque[tuple[int, Incident]] = deque(maxlen=SHOWN)
        self._count = 0
        self._told = 0  # subscribers, as of the last message

    def add(self, incident: Incident) -> None:
        if incident.pose and incident.pose.frame:
            self._incidents.append((self._count % SHOWN, replace(incident, snapshot=b"")))
            self._count, self._told = self._count + 1, 0

    def publish_news(self) -> None:
        subscribers = self._publisher.get_subscription_count() if self._incidents else 0
        if subscribers > self._told:
            markers = [marker for it in self._incidents for marker in _markers(*it)]
            self._publisher.publish(MarkerArray(markers=markers))
        self._told = subscribers


def _markers(number: int, incident: Incident) -> tuple[Any, Any]:
    """They have no stamp, as RViz would soon lack the transforms of that time."""
    arrow = Marker(ns=f"{incident.agent} incidents", id=number, type=Marker.ARROW)
    label = Marker(ns=f"{incident.agent} labels", id=number, type=Marker.TEXT_VIEW_FACING)
    for marker in (arrow, label):
        (stamped,) = codec.encode_pose(incident.pose)
        marker.header.frame_id, marker.pose = stamped.header.frame_id, stamped.pose
        marker.color.r, marker.color.g, marker.color.b = COLOURS[incident.severity]
        marker.color.a = 1.0
    arrow.scale.x, arrow.scale.y, arrow.scale.z = ARROW_M
    label.text = f"{incident.id}\n{incident.text[:LABEL_CHARACTERS]}"
    label.pose.position.z += LABEL_ABOVE_M
    label.scale.z = LABEL_HEIGHT_M
    return arrow, label
