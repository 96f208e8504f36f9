"""Subscribes to the black box's live topics, as bytes, with their publishers' type and QoS."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from saccade.bag.black_box_topics import is_static_tf
from saccade.bag.definitions import definition, type_hash
from saccade.bag.storage import Stream, qos
from saccade.robot.lateness import subscribe_with_info
from saccade.robot.message_types import installed

DEPTH, LARGE_DEPTH = 2000, 30  # a slow disk must not cost a message, nor a camera a gigabyte
_LARGE_WORDS = ("Image", "Video", "FFMPEG", "PointCloud", "Grid", "Octomap")
LOG = "rcl_interfaces/msg/Log"  # latched, and yet its old lines are no news


class _Tap(NamedTuple):
    topic: str
    ros_type: str
    reliable: bool
    latched: bool


class TopicTaps:
    """`hear` gets each message with the time at which DDS received it, in ns since 1970."""

    def __init__(
        self,
        ros: Any,
        hear: Callable[[Stream, bytes, int], None],
        lose: Callable[[str, int], None],
        warn: Callable[[str], None],
    ) -> None:
        self._ros, self._hear, self._lose, self._warn = ros, hear, lose, warn
        self._subscriptions: dict[_Tap, Any] = {}  # None for a type that is not installed
        self._publishers: dict[str, frozenset[bytes]] = {}

    def look_up(self, topics: dict[str, str]) -> None:
        """`topics` are full names, each with how it was written."""
        for tap in [it for it in self._subscriptions if it.topic not in topics]:
            self._remove(tap)
        self._publishers = {name: it for name, it in self._publishers.items() if name in topics}
        for name, written in topics.items():
            # ROS would remap a full name again. But a rule may be for capture alone.
            asked = written if self._ros.resolve_topic_name(written) == name else name
            offers = self._ros.get_publishers_info_by_topic(asked)
            publishers = frozenset(bytes(it.endpoint_gid) for it in offers)
            if offers and publishers != self._publishers.get(name):
                self._publishers[name] = publishers
                self._adapt(name, asked, offers)

    def is_published(self, topic: str) -> bool:
        return topic in self._publishers

    def _adapt(self, name: str, asked: str, offers: list[Any]) -> None:
        ros_type = min(it.topic_type for it in offers)
        profiles = [it.qos_profile for it in offers if it.topic_type == ros_type]
        reliable = all(it.reliability == ReliabilityPolicy.RELIABLE for it in profiles)
        latched = [it.durability == DurabilityPolicy.TRANSIENT_LOCAL for it in profiles]
        wanted = {_Tap(name, ros_type, reliable, all(latched) and ros_type != LOG)}
        if is_static_tf(name) and any(latched):  # one that does not latch must not hide the others
            wanted.add(_Tap(name, ros_type, reliable, True))
        for tap in [it for it in self._subscriptions if it.topic == name and it not in wanted]:
            self._remove(tap)
        for tap in wanted - self._subscriptions.keys():
            self._subscriptions[tap] = self._subscribe(tap, asked)

    def _subscribe(self, tap: _Tap, asked: str) -> Any:
        if not (message_class := installed(tap.ros_type)):
            self._warn(
                f"the black box cannot keep {tap.topic}, which has the unknown type "
                f"{tap.ros_type}: source the workspace that defines it"
            )
            return None
        profile = QoSProfile(
            depth=LARGE_DEPTH if any(it in tap.ros_type for it in _LARGE_WORDS) else DEPTH
        )
        if not tap.reliable:
            profile.reliability = ReliabilityPolicy.BEST_EFFORT
        if tap.latched:
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL
        policies = {it: getattr(profile, it).name for it in ("reliability", "durability")}
        stream = Stream(tap.topic, tap.ros_type, qos=qos.offered([policies]))
        with suppress(OSError, LookupError, ValueError):  # an action's feedback has no .msg file
            text, digest = definition(tap.ros_type), type_hash(tap.ros_type)
            stream = stream._replace(definition=text.encode(), type_hash=digest)
        events = SubscriptionEventCallbacks(
            message_lost=lambda event: self._lose(tap.topic, event.total_count_change),
            use_default_callbacks=False,
        )

        def take(data: bytes, info: dict[str, Any]) -> None:
            self._hear(stream, data, info["received_timestamp"])

        return subscribe_with_info(
            self._ros, message_class, asked, take, profile, event_callbacks=events, raw=True
        )

    def _remove(self, tap: _Tap) -> None:
        if subscription := self._subscriptions.pop(tap):
            self._ros.destroy_subscription(subscription)
