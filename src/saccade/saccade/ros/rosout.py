"""Puts a node's warnings and errors on `/rosout`.

rclpy's logger would also print each of them, and the recorder does that already.
"""

from typing import Any

from rcl_interfaces.msg import Log
from rclpy.duration import Duration
from rclpy.logging import LoggingSeverity
from rclpy.qos import DurabilityPolicy, QoSProfile

from saccade.graph.topics import LOG_FILE
from saccade.ros.codec import wire_text

TOPIC = "/rosout"
# That of ROS's own loggers.
QOS = QoSProfile(
    depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL, lifespan=Duration(seconds=10)
)


class Rosout:
    def __init__(self, ros: Any) -> None:
        self._clock, self._logger = ros.get_clock(), ros.get_logger()
        self._publisher = ros.create_publisher(Log, TOPIC, QOS)

    def log(self, text: str, *, is_error: bool) -> None:
        level = LoggingSeverity.ERROR if is_error else LoggingSeverity.WARN
        if self._logger.is_enabled_for(level):
            line = Log(level=int(level), name=self._logger.name, msg=wire_text(text), file=LOG_FILE)
            line.stamp = self._clock.now().to_msg()
            self._publisher.publish(line)
