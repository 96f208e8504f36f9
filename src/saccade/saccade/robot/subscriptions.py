"""One subscription for each topic that is wanted, with the type and QoS of its publishers."""

import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from rclpy.event_handler import SubscriptionEventCallbacks

from saccade.graph.topics import GAUGE_TOPICS
from saccade.robot.camera import IMAGE_TYPES
from saccade.robot.lateness import Delay, Lateness, subscribe_stamped
from saccade.robot.message_types import Decoder, installed
from saccade.robot.offers import Offer, common_offer, ids_of
from saccade.robot.summaries import LOG
from saccade.robot.topic_suggestion import topic_suggestion
from saccade.robot.twists import TWIST, twist_of
from saccade.ros.transport import is_closed
from saccade.settings import Settings
from saccade_drivers.sensors import Message

ABSENT_AFTER_S = 2.0
DISCOVERY_S = 1.5  # at the start, for all topics together
FIRST_MESSAGE_S = 3.0  # the same
POLL_S = 0.02
GAPS_KEPT = 10
SLOW_FACTOR = 3.0  # a slow topic is silent after this many of its longest recent gaps
DEPTH, LARGE_DEPTH = 2000, 5  # the first keeps a spike in a fast topic while this process lags
_LARGE_TYPES = (*IMAGE_TYPES, "sensor_msgs/msg/PointCloud2", "nav_msgs/msg/OccupancyGrid")
_Decode = Callable[[bytes], Any]


class _DecodedOnce:
    """`functools.cache` takes too long to set up for each message."""

    __slots__ = ("_data", "_decode", "_message")

    def __init__(self, decode: _Decode, data: bytes) -> None:
        self._decode, self._message = decode, None
        self._data: bytes | None = data

    def __call__(self) -> Any:
        if (data := self._data) is not None:
            self._message, self._data = self._decode(data), None
        return self._message


class Subscriber(Protocol):
    is_sensor: bool

    def on_message(self, message: Message) -> None: ...

    def on_problem(self, topic: str, cause: str) -> None:
        """`cause` continues a sentence about the topic, and is empty once it is over."""


@dataclass
class _Topic:
    written: str  # ROS remaps a name each time that it is given, so it is never given the result
    name: str
    heard_t: float
    published_t: float
    lateness: Lateness
    listeners: list[Subscriber] = field(default_factory=list)
    subscription: Any = None
    offer: Offer = field(default_factory=Offer)  # that it is subscribed by
    publishers: frozenset[bytes] = frozenset()
    messages: int = 0
    gaps_s: deque[float] = field(default_factory=lambda: deque(maxlen=GAPS_KEPT))
    problem: str = ""

    @property
    def type(self) -> str:
        return self.offer.type


class Subscriptions:
    """All on the executor's thread."""

    def __init__(
        self, ros: Any, settings: Settings, now: Callable[[], float], hung: Callable[[], bool]
    ) -> None:
        self._ros, self._settings, self._now, self._hung = ros, settings, now, hung
        self._topics: dict[str, _Topic] = {}
        self._created = time.monotonic()
        self.occasional: set[str] = set()  # topics whose silence is no fault
        self.lost: Counter[str] = Counter()  # messages, by topic

    @property
    def waiting(self) -> bool:
        return any(not topic.publishers for topic in self._topics.values())

    def resolved(self, written: str) -> str:
        return str(self._ros.resolve_topic_name(written))

    def add(self, written: str, listener: Subscriber) -> None:
        name, now = self.resolved(written), self._now()
        lateness = Lateness(self._settings.max_age_s)
        topic = self._topics.setdefault(name, _Topic(written, name, now, now, lateness))
        if listener not in topic.listeners:
            # What it holds comes only to a new subscriber.
            if topic.offer.latched and topic.type != LOG:
                self._unsubscribe(topic)
            topic.listeners.append(listener)
            self._adapt(topic)

    def remove(self, name: str, listener: Subscriber) -> None:
        topic = self._topics[name]
        topic.listeners.remove(listener)
        if not topic.listeners:
            self._unsubscribe(self._topics.pop(name))

    def await_type(self, name: str) -> str:
        """Before the executor spins. Empty if the topic is not published, or not yet."""
        topic = self._topics[name]
        while not topic.type and time.monotonic() < self._created + DISCOVERY_S:
            time.sleep(POLL_S)
            self._adapt(topic)
        return topic.type

    def await_message(self, name: str) -> None:
        """Before the executor spins. Its listeners get the first message, if it comes soon."""
        topic = self._topics[name]
        while topic.subscription and not topic.messages:
            subscription = topic.subscription
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, True)
            if taken:
                subscription.callback(*taken)
            elif time.monotonic() < self._created + FIRST_MESSAGE_S:
                time.sleep(POLL_S)
            else:
                return

    def look_up(self) -> None:
        """Follow the publishers as they come and go, and say which topics give nothing."""
        for topic in self._topics.values():
            self._adapt(topic)
            if (cause := self._problem(topic)) and cause != topic.problem:
                topic.problem = cause
                self._report_problem(topic, cause + self._advice(topic))

    def _adapt(self, topic: _Topic) -> None:
        publishers = self._ros.get_publishers_info_by_topic(topic.written)
        before, topic.publishers = topic.publishers, ids_of(publishers)
        if not publishers:
            return
        topic.published_t = self._now()
        if not before:
            topic.heard_t = self._now()
        asked, offer = topic.offer, common_offer(publishers, topic.type)
        # To ask more of the same publishers would bring their old messages a second time.
        asks_too_much = asked.reliable > offer.reliable or asked.latched > offer.latched
        all_are_new = before.isdisjoint(topic.publishers)
        if offer.type != asked.type or asks_too_much or (offer != asked and all_are_new):
            self._unsubscribe(topic)
            topic.offer = offer
            self._subscribe(topic)

    def _subscribe(self, topic: _Topic) -> None:
        if not (message_class := installed(topic.type)):
            return
        qos = topic.offer.qos(LARGE_DEPTH if topic.type in _LARGE_TYPES else DEPTH)
        events = SubscriptionEventCallbacks(
            message_lost=lambda event: self.lost.update({topic.name: event.total_count_change}),
            use_default_callbacks=False,
        )
        decoder = Decoder(topic.name, topic.type)
        decode = partial(twist_of, decoder) if topic.type == TWIST else decoder
        on_message = partial(self._on_data, topic, decode)
        topic.subscription = subscribe_stamped(
            self._ros,
            message_class,
            topic.written,
            on_message,
            qos,
            event_callbacks=events,
            raw=True,
        )

    def _unsubscribe(self, topic: _Topic) -> None:
        if topic.subscription:
            self._ros.destroy_subscription(topic.subscription)
        topic.subscription, topic.offer = None, topic.offer._replace(type="")

    def _on_data(self, topic: _Topic, decode: _Decode, data: bytes, delay: Delay) -> None:
        now, publishers = self._now(), len(topic.publishers)
        late = topic.lateness.is_late(delay, time.monotonic(), publishers, hung=self._hung())
        if topic.messages:
            topic.gaps_s.append(now - topic.heard_t)
        topic.heard_t, topic.messages = now, topic.messages + 1
        if topic.problem:
            topic.problem = ""
            self._report_problem(topic, "")
        message = Message(
            topic.name,
            topic.type,
            _DecodedOnce(decode, data),
            latched=topic.offer.latched,
            late=late,
        )
        for listener in topic.listeners:
            listener.on_message(message)

    def _problem(self, topic: _Topic) -> str:
        now = self._now()
        if not topic.publishers:
            return "has no publisher" if now - topic.published_t >= ABSENT_AFTER_S else ""
        if not topic.subscription:
            return f"has the unknown type {topic.type}: source the workspace that defines it"
        # A log, and a map that was published once, are silent by nature.
        if topic.type == LOG or (topic.offer.latched and 0 < topic.messages < GAPS_KEPT):
            return ""
        if topic.name in self.occasional and not any(it.is_sensor for it in topic.listeners):
            return ""
        usual_s = max(topic.gaps_s, default=0.0)
        if now - topic.heard_t < max(self._settings.topic_silence_s, SLOW_FACTOR * usual_s):
            return ""
        return "has gone silent" if topic.messages else "is silent: its publisher has sent nothing"

    def _advice(self, topic: _Topic) -> str:
        if topic.publishers or topic.messages:
            return ""
        others = [name for name, _ in self._ros.get_topic_names_and_types() if name != topic.name]
        plots = f"/{self._settings.namespace}/{GAUGE_TOPICS}"  # often named like their topics
        others = [name for name in others if not name.startswith(plots)]
        if question := topic_suggestion(topic.name, others):
            return question
        if self._settings.transport == "loopback" and is_closed():
            return " on this host (to hear other hosts, name them in the setting peers)"
        return ""

    def _report_problem(self, topic: _Topic, cause: str) -> None:
        """Once: a sensor speaks for the gauges of its topic."""
        for listener in [it for it in topic.listeners if it.is_sensor] or topic.listeners:
            listener.on_problem(topic.name, cause)
