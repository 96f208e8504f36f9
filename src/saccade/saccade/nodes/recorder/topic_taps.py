"""Subscribes to the black box's live topics, as bytes, with their publishers' type and QoS."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from rclpy.event_handler import SubscriptionEventCallbacks

from saccade.bag.black_box_topics import is_static_tf
from saccade.bag.definitions import definition, type_hash
from saccade.bag.storage import Stream, qos
from saccade.robot.lateness import subscribe_with_info
from saccade.robot.message_types import installed
from saccade.robot.offers import Offer, common_offer, ids_of
from saccade.robot.summaries import LOG

DEPTH, LARGE_DEPTH = 2000, 30  # a slow disk must not cost a message, nor a camera a gigabyte
_LARGE_WORDS = ("Image", "Video", "FFMPEG", "PointCloud", "Grid", "Octomap")


class _Tap(NamedTuple):
    topic: str
    offer: Offer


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
            publishers = self._ros.get_publishers_info_by_topic(asked)
            if publishers and (ids := ids_of(publishers)) != self._publishers.get(name):
                self._publishers[name] = ids
                self._adapt(name, asked, publishers)

    def is_published(self, topic: str) -> bool:
        return topic in self._publishers

    def _adapt(self, name: str, asked: str, publishers: list[Any]) -> None:
        offer = common_offer(publishers)
        if offer.type == LOG:  # latched, and yet its old lines are no news
            offer = offer._replace(latched=False)
        wanted = {_Tap(name, offer)}
        # One that does not latch must not hide the others.
        if is_static_tf(name) and any(Offer.of(it).latched for it in publishers):
            wanted.add(_Tap(name, offer._replace(latched=True)))
        for tap in [it for it in self._subscriptions if it.topic == name and it not in wanted]:
            self._remove(tap)
        for tap in wanted - self._subscriptions.keys():
            self._subscriptions[tap] = self._subscribe(tap, asked)

    def _subscribe(self, tap: _Tap, asked: str) -> Any:
        ros_type = tap.offer.type
        if not (message_class := installed(ros_type)):
            self._warn(
                f"the black box cannot keep {tap.topic}, which has the unknown type "
                f"{ros_type}: source the workspace that defines it"
            )
            return None
        is_large = any(it in ros_type for it in _LARGE_WORDS)
        profile = tap.offer.qos(LARGE_DEPTH if is_large else DEPTH)
        policies = {it: getattr(profile, it).name for it in ("reliability", "durability")}
        stream = Stream(tap.topic, ros_type, qos=qos.offered([policies]))
        with suppress(OSError, LookupError, ValueError):  # an action's feedback has no .msg file
            text, digest = definition(ros_type), type_hash(ros_type)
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
