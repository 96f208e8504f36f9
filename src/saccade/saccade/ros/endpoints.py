"""A node's publishers and subscriptions, made from the topic table. Messages are numbered."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Protocol

from rclpy.duration import Duration
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile

from saccade.graph.messages import Cursor, Meta
from saccade.graph.topics import BOOKKEEPING, DIRECT, TOPICS, Topic
from saccade.home.node_state import NodeState
from saccade.ros import codec, command_wire, shortcut
from saccade.settings import Settings
from saccade.settings.nodes import EVERY_HOST, name_in_graph, nodes_of
from saccade_core.commands import Command

MIN_READER_DEPTH = 32  # a reader's queue is shared by all senders, those of other runs too
RECORDER_DEPTH_FACTOR = 4  # a disk may stall, and what is late is still of use to a bag
# A command gets this long to reach the keyboard, before its cause wakes the slow readers too.
RIGHT_OF_WAY_S = 0.001
# A command must find the actuator knowing of what was sent to it before, such as a new rule table.
_FOR_ACTUATOR = frozenset(it.name for it in TOPICS.values() if "actuator" in it.readers)


def qos_of(depth: int, *, with_past: bool = True) -> Any:
    """Reliable, yet a full queue drops its oldest and never blocks. What is sent before a reader
    is discovered still reaches it, `with_past`."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if with_past else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=depth, durability=durability)


class Reader(Protocol):
    def receive(self, topic: Topic, meta: Meta, message: Any) -> None: ...
    def take(self, topic: str, payload: Any, meta: Meta) -> None: ...
    def guarded(self, call: Callable[..., object], *arguments: object) -> None: ...
    def wants(self, topic: Topic) -> bool: ...
    def wants_past(self, topic: Topic) -> bool: ...


class Endpoints:
    _in_this_process: ClassVar[dict[str, "Endpoints"]] = {}
    _reflex_turn = threading.RLock()

    def __init__(
        self, ros: Any, node: str, settings: Settings, node_state: NodeState, reader: Reader
    ) -> None:
        self.name, self.epoch = name_in_graph(node, settings.nodes), node_state.epoch
        self._run_id, self._reader, self._late = settings.run_id, reader, node_state.late
        self._ros, self.nodes = ros, nodes_of(settings)  # those of this host
        self._in_this_process[node] = self
        # Held while its node works, since a call from a sensor's thread may come at any time.
        self.turn = self._reflex_turn if node in DIRECT.values() else threading.RLock()
        self._lock = threading.Lock()
        self.open = True
        self._gives_way_from = math.inf if settings.lockstep else 0.0
        self._has_shortcut = "actuator" in self.nodes and not settings.lockstep
        self._could_overtake = True  # since its last command, it has sent the actuator something
        self._unpublished: list[bytes] | None = None  # commands that have taken the shortcut
        self._sent: Counter[str] = Counter()
        self._taken: dict[tuple[str, str], tuple[int, int]] = {}  # epoch and number
        self.dropped: Counter[str] = Counter()
        self._publishers = {
            topic.name: ros.create_publisher(
                codec.ros_class(topic.payload),
                topic.ros_name,
                qos_of(topic.sender_depth(len(settings.sensor))),
                event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
            )
            for topic in TOPICS.values()
            if node in topic.senders
        }
        self._subscriptions = {}
        factor = RECORDER_DEPTH_FACTOR if node == EVERY_HOST else 1
        for topic in TOPICS.values():
            if node in topic.readers and reader.wants(topic):
                with_past = not node_state.late or reader.wants_past(topic)
                raw = topic.payload is Command and node != EVERY_HOST
                self._subscriptions[topic.name] = ros.create_subscription(
                    codec.ros_class(topic.payload),
                    topic.ros_name,
                    partial(self._receive_command if raw else self._receive, topic),
                    qos_of(factor * max(topic.depth, MIN_READER_DEPTH), with_past=with_past),
                    event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
                    raw=raw,
                )

    def send(self, topic: str, payload: object) -> Meta:
        """From any thread."""
        reader = self._in_this_process.get(DIRECT.get(topic, ""))
        if not reader:
            return self._publish(topic, payload)
        with reader.turn:
            meta = self._next(topic)
            if self.open and reader.open:
                reader._take_directly(topic, payload, meta)
            # The reader knows the published copy by its number, and drops it.
            if TOPICS[topic].recorded or self._publishers[topic].get_subscription_count() > 1:
                return self._publish(topic, payload)
            self._sent[topic] = meta.number
        return meta

    def _take_directly(self, topic: str, payload: object, meta: Meta) -> None:
        commands, self._unpublished = self._sent["commands"], []
        self._reader.guarded(self._reader.take, topic, payload, meta)
        self._taken[topic, meta.node] = meta.epoch, meta.number
        if self._sent["commands"] != commands:
            if time.monotonic() > self._gives_way_from:
                time.sleep(RIGHT_OF_WAY_S)
                self._gives_way_from = time.monotonic() + 10 * RIGHT_OF_WAY_S  # not in a storm
            self._publish_commands()
            self._could_overtake = False
        self._unpublished = None

    def _publish(self, topic: str, payload: object) -> Meta:
        if type(payload) is Command:
            return self._send_command(payload)
        if topic in _FOR_ACTUATOR:
            self._could_overtake = True
        message = codec.encode(payload)
        with self._lock:
            meta = self._next(topic)
            if self.open:
                self._sent[topic] = meta.number
                sent = message.meta
                sent.run, sent.node = meta.run, meta.node
                sent.epoch, sent.number = meta.epoch, meta.number
                self._publishers[topic].publish(message)
        return meta

    def _send_command(self, command: Command) -> Meta:
        with self._lock:
            meta = self._next("commands")
            if self.open:
                self._sent["commands"], data = meta.number, command_wire.pack(meta, command)
                if self._unpublished is None:
                    self._publishers["commands"].publish(data)
                else:
                    self._unpublished.append(data)
                    if self._could_overtake or not (self._has_shortcut and shortcut.send(data)):
                        self._publish_commands()
        return meta

    def _publish_commands(self) -> None:
        while self._unpublished:
            self._publishers["commands"].publish(self._unpublished.pop(0))

    def _next(self, topic: str) -> Meta:
        return Meta(self._run_id, self.name, self.epoch, self._sent[topic] + 1)

    def _receive(self, topic: Topic, message: Any) -> None:
        if self._is_news(topic, sender := message.meta):
            meta = Meta(sender.run, sender.node, sender.epoch, sender.number)
            with self.turn:
                self._reader.receive(topic, meta, message)
                self._taken[topic.name, meta.node] = meta.epoch, meta.number

    def _receive_command(self, topic: Topic, data: bytes) -> None:
        if taken := command_wire.unpack(data):
            with self.turn:
                if self._is_news(topic, taken[0]):
                    self._take_command(*taken)

    def take_from_shortcut(self, data: bytes) -> bool:
        """Only the command that is next. So none is skipped, and none that waited in the socket
        while this node was dead is performed."""
        if not (taken := command_wire.unpack(data)):
            return False
        meta = taken[0]
        with self.turn:
            is_next = self._taken.get(("commands", meta.node)) == (meta.epoch, meta.number - 1)
            if is_next and self.open:
                self._take_command(*taken)
        return is_next

    def _take_command(self, meta: Meta, command: Command) -> None:
        self._reader.take("commands", command, meta)
        self._taken["commands", meta.node] = meta.epoch, meta.number

    def _is_news(self, topic: Topic, sender: Meta) -> bool:
        """Counts what was lost before it."""
        if sender.run != self._run_id:
            return False
        epoch, number = before = self._taken.get((topic.name, sender.node), (0, 0))
        if (sender.epoch, sender.number) <= before:
            return False  # handed over already, of a dead node, or played from this run's bag
        if epoch == sender.epoch or not (self._late or epoch):
            missed = sender.number - number - 1
            if missed and topic.depth > 1:
                self.dropped[topic.name] += missed
        return True

    def names_in_process(self) -> set[str]:
        return {it.name for it in self._in_this_process.values()}

    def sent(self) -> tuple[Cursor, ...]:
        counts = self._sent.copy().items()
        return tuple(Cursor(t, self.name, n, self.epoch) for t, n in counts if t not in BOOKKEEPING)

    def taken(self) -> tuple[Cursor, ...]:
        places = self._taken.copy().items()
        return tuple(
            Cursor(topic, node, number, epoch)
            for (topic, node), (epoch, number) in places
            if topic not in BOOKKEEPING
        )

    def connected(self) -> bool:
        return all(
            publisher.get_subscription_count() >= len(self.nodes.intersection(TOPICS[name].readers))
            for name, publisher in self._publishers.items()
        )

    def is_matched(self) -> bool:
        return all(
            subscription.get_publisher_count() >= len(self.nodes.intersection(TOPICS[name].senders))
            for name, subscription in self._subscriptions.items()
        )

    def has_outside_reader(self, topic: str) -> bool:
        """By name, since a dead node of ours is counted for as long as DDS remembers it."""
        publisher, ours = self._publishers[topic], TOPICS[topic].readers
        if publisher.get_subscription_count() <= len(self.nodes.intersection(ours)):
            return False
        readers = self._ros.get_subscriptions_info_by_topic(publisher.topic_name)
        return any(not it.node_name.startswith(ours) for it in readers)

    def close(self, within_s: float) -> None:
        """Send no more, and give what the recorder needs the time to arrive."""
        with self._lock:
            self.open = False
        self.delivered(within_s)

    def delivered(self, within_s: float) -> bool:
        """Whether every reader has all that was sent on the recorded topics."""
        deadline = time.monotonic() + within_s
        return all(
            publisher.wait_for_all_acked(Duration(seconds=max(0, deadline - time.monotonic())))
            for name, publisher in self._publishers.items()
            if TOPICS[name].recorded and self._sent[name]
        )
