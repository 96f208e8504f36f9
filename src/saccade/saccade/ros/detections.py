"""Publishes the objects that a node has detected, for other programs."""

from collections.abc import Sequence
from typing import Any

from rclpy.qos import QoSProfile
from saccade_msgs import msg as saccade_msgs

from saccade.graph.topics import DETECTIONS
from saccade.ros import codec
from saccade_core.objects import Tracked
from saccade_core.observations import Header


class DetectionPublisher:
    """As `vision_msgs/Detection2DArray` where that is installed."""

    def __init__(self, ros: Any, node: str) -> None:
        self._node = node  # each node follows objects by itself, so its name is part of their ids
        try:
            from vision_msgs import msg as vision_msgs
        except ImportError:
            vision_msgs = None
        self._vision_msgs = vision_msgs
        kind = vision_msgs.Detection2DArray if vision_msgs else saccade_msgs.Detections
        self._publisher = ros.create_publisher(kind, DETECTIONS, QoSProfile(depth=10))

    def publish(self, header: Header, source: str, objects: Sequence[Tracked]) -> None:
        if not self._publisher.get_subscription_count():
            return
        stamped = codec.encode_header(header)
        if self._vision_msgs:
            detections = [self._standard(it, stamped) for it in objects]
            message = self._vision_msgs.Detection2DArray(header=stamped, detections=detections)
        else:
            detections = [self._own(it) for it in objects]
            message = saccade_msgs.Detections(
                header=stamped, source=codec.wire_text(source), detections=detections
            )
        self._publisher.publish(message)

    def _own(self, found: Tracked) -> Any:
        return saccade_msgs.Detection(
            id=f"{self._node}-{found.id}",
            name=codec.wire_text(found.name),
            confidence=found.confidence,
            box=saccade_msgs.Region(**found.box._asdict()),
        )

    def _standard(self, found: Tracked, header: Any) -> Any:
        result = self._vision_msgs.ObjectHypothesisWithPose()
        result.hypothesis.class_id = codec.wire_text(found.name)
        result.hypothesis.score = found.confidence
        detection = self._vision_msgs.Detection2D(
            header=header, results=[result], id=f"{self._node}-{found.id}"
        )
        x, y, width, height = map(float, found.box)
        box = detection.bbox
        box.center.position.x, box.center.position.y = x + width / 2, y + height / 2
        box.size_x, box.size_y = width, height
        return detection
