"""One topic that the agent publishes to a robot, and who else is on it."""

import math
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.duration import Infinite
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.qos import LivelinessPolicy, QoSCompatibility, QoSProfile, qos_check_compatible

from saccade.robot.declarations import ALWAYS_VELOCITIES, Declaration
from saccade.ros import transport
from saccade_core.acting import Manner, Mismatch

# ROS's defaults, spelt out as discovery reports them, so that the two can be compared.
QOS = QoSProfile(
    depth=10,
    deadline=Infinite,
    liveliness=LivelinessPolicy.AUTOMATIC,
    liveliness_lease_duration=Infinite,
)
FIND_WITHIN_S = 7.0  # two rounds of DDS's announcements
SECOND_NODE = "_twist"  # hidden
OWN_NODES = ("actuator", "guardian", SECOND_NODE)
UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"  # until its name has been discovered, or if it is plain DDS


def second_participant(ros: Any) -> Any:
    """A node for the other twist: a DDS participant can have only one type on a topic.

    Make it before it is needed. A robot can take seconds to discover a new participant, and
    misses the commands that are sent until then.
    """
    context = rclpy.Context()
    context.init([], initialize_logging=False, domain_id=ros.context.get_domain_id())
    node = rclpy.create_node(
        SECOND_NODE,
        context=context,
        namespace=ros.get_namespace(),
        enable_rosout=False,
        start_parameter_services=False,
    )
    transport.prepare_for_a_kill()  # it has sockets and shared memory of its own
    return node


class OutputTopic:
    """It exists from the start, so that its readers know it when the first command comes."""

    def __init__(
        self, ros: Any, second: Any, declaration: Declaration, warn: Callable[[str], None]
    ) -> None:
        self._ros, self._second, self._warn = ros, second, warn
        self._declaration, self._name = declaration, declaration.outlet.target
        self._type = declaration.type_name
        self._types = ALWAYS_VELOCITIES if self._type in ALWAYS_VELOCITIES else (self._type,)
        self.publishers = {self._type: self._create(self._type)}
        self.mismatch: Mismatch | None = None
        self._connect_by = self._find_by = -math.inf
        self._servable: list[Any] = []  # subscribers
        self._rivals: set[str] = set()

    @property
    def readers(self) -> int:
        return sum(it.get_subscription_count() for it in self.publishers.values())

    @property
    def unreached(self) -> list[str]:
        """The nodes that are known to subscribe, and whose type has no connection."""
        return [
            _node_of(it)
            for it in self._servable
            if not self.publishers[it.topic_type].get_subscription_count()
        ]

    @property
    def connecting(self) -> bool:
        """A publisher that was made for a subscriber has yet to reach it."""
        return time.monotonic() < self._connect_by and bool(self.unreached)

    @property
    def searching(self) -> bool:
        return time.monotonic() < self._find_by and not (self.readers or self.mismatch)

    def search(self) -> None:
        """For a first subscriber, which a process that has just started may not know of yet."""
        self._find_by = time.monotonic() + FIND_WITHIN_S

    def publish(self, message: Any, stamp: Callable[[], Any]) -> None:
        for type_name, publisher in self.publishers.items():
            is_declared = type_name == self._type
            publisher.publish(message if is_declared else _other_twist(message, stamp()))

    def look_up(self) -> None:
        """Follows the subscribers' types, and finds those that cannot be served."""
        subscribers = self._ros.get_subscriptions_info_by_topic(self._name)
        causes = list(map(self._misfit, subscribers))
        faults = sorted(filter(None, causes))
        self.mismatch = Mismatch(faults[0], all(causes)) if faults else None
        self._servable = [it for it, cause in zip(subscribers, causes, strict=True) if not cause]
        # Only the types that are taken: ROS's tools refuse a topic that has two.
        if taken := {it.topic_type for it in subscribers}.intersection(self._types):
            for type_name in taken - self.publishers.keys():
                self.publishers[type_name] = self._create(type_name)
                self._connect_by = time.monotonic() + FIND_WITHIN_S
            for type_name in self.publishers.keys() - taken:
                self._node_for(type_name).destroy_publisher(self.publishers.pop(type_name))
        if self._declaration.outlet.manner is Manner.DRIVE:
            self._name_rivals()

    def _misfit(self, subscriber: Any) -> str:
        who = f"{_node_of(subscriber)} subscribes to {self._name}"
        if subscriber.topic_type not in self._types:
            return f"{who} as {subscriber.topic_type}, and the output's type is {self._type}"
        verdict, reason = qos_check_compatible(QOS, subscriber.qos_profile)
        if verdict != QoSCompatibility.ERROR:
            return ""
        errors = [it.removeprefix("ERROR: ") for it in reason.split(";") if it.startswith("ERROR")]
        return f"{who} with a QoS that cannot be served: {'; '.join(errors)}"

    def _name_rivals(self) -> None:
        namespace = self._ros.get_namespace()
        rivals = {
            _node_of(it)
            for it in self._ros.get_publishers_info_by_topic(self._name)
            if it.node_name != UNKNOWN_NODE
            if it.node_namespace != namespace or it.node_name not in OWN_NODES
        }
        for rival in sorted(rivals - self._rivals):
            self._warn(
                f"{rival} publishes {self._name} too, so the robot obeys whichever spoke last: "
                "put a mux between them"
            )
        self._rivals = rivals

    def _node_for(self, type_name: str) -> Any:
        return self._ros if type_name == self._type else self._second

    def _create(self, type_name: str) -> Any:
        interface = self._declaration.interface
        if type_name != self._type:
            interface = type(_other_twist(interface(), self._ros.get_clock().now().to_msg()))
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return self._node_for(type_name).create_publisher(
            interface, self._name, QOS, event_callbacks=quiet
        )


def _other_twist(message: Any, stamp: Any) -> Any:
    from geometry_msgs.msg import TwistStamped

    if isinstance(message, TwistStamped):
        return message.twist
    stamped = TwistStamped(twist=message)
    stamped.header.stamp = stamp
    return stamped


def _node_of(endpoint: Any) -> str:
    if endpoint.node_name == UNKNOWN_NODE:
        return "a node"
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
