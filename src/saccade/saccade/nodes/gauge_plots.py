"""Publishes each gauge on `gauge/NAME`, for plotting, while it has a subscriber."""

import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.event_handler import PublisherEventCallbacks
from saccade_msgs import msg

from saccade.graph.topics import GAUGE_TOPICS
from saccade.ros.codec import wire_text
from saccade.ros.node import AgentNode
from saccade_core.commands import Origin
from saccade_core.observations import Kind, Observation
from saccade_core.rules.definitions import Gauge, Table
from saccade_core.rules.gauge_values import GaugeValues

MAX_TOPICS = 200  # each costs every node of the ROS graph a little
DEPTH = 100
BACKLOG = 4096
LOOKUP_PERIOD_S = 0.5
BATCH_PERIOD_S = 0.05
RESTATE_S = 0.4  # of the run's time, so that a steady value draws a line


def topic_names(names: Iterable[str]) -> dict[str, str]:
    """A name that is valid in ROS stays as it is. Any other gets the nearest one that is free."""
    valid = {name: _valid(name) for name in sorted(names)}
    topics = {name: it for name, it in valid.items() if it == name}
    for name, wanted in valid.items():
        topic, number = wanted, 1
        while name not in topics and topic in topics.values():
            topic = f"{wanted}_{(number := number + 1)}"
        topics.setdefault(name, topic)
    return {name: GAUGE_TOPICS + topic for name, topic in topics.items()}


def _valid(name: str) -> str:
    words = "_".join(re.findall("[A-Za-z0-9]+", name))
    return words if words[:1].isalpha() else f"gauge_{words}".rstrip("_")


class GaugePlots:
    """The rules' thread only queues each observation, once its commands are out, and only while a
    gauge is `plotted`. A thread of its own computes the values again, so no firing depends on it.

    `changed` is called on the executor's thread when `plotted` has changed.
    """

    def __init__(self, node: AgentNode, changed: Callable[[], None]) -> None:
        self._node, self._changed = node, changed
        self.plotted: tuple[Gauge, ...] = ()
        self._offered: dict[str, Gauge] = {}  # by topic
        self._queue: deque[tuple[Observation, int]] = deque(maxlen=BACKLOG)
        self._publishers: dict[str, Any] = {}
        self._clock = node.ros.get_clock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._values = GaugeValues()
        self._followed: dict[str, Gauge] = {}
        self._sent: dict[str, tuple[float, float]] = {}  # when, and what

    def offer(self, table: Table) -> None:
        of_others = (
            it for rule in table.rules for it in rule.gauges if it.probe.kind is Kind.NAMED
        )
        gauges = {it.name: it for it in (*of_others, *table.gauges)}
        # Each watch gets tripwires by itself, and theirs would crowd the user's out of any list.
        tripwires = (it for it in table.rules if it.guards and it.origin is Origin.LEARNED)
        for name in {it.name for rule in tripwires for it in rule.gauges}:
            gauges.pop(name, None)
        if len(gauges) > MAX_TOPICS:
            self._node.warn(f"only the first {MAX_TOPICS} gauges, by name, have a topic to plot")
        topics = topic_names(sorted(gauges)[:MAX_TOPICS])
        self._offered = {topic: gauges[name] for name, topic in topics.items()}
        if self._offered and not self._thread:
            self._thread = self._node.spawn(self._serve)

    def take(self, seen: Observation) -> None:
        if self.plotted:
            self._queue.append((seen, self._clock.now().nanoseconds))

    def close(self) -> None:
        self._closing.set()
        if self._thread:
            self._thread.join(LOOKUP_PERIOD_S)

    def _serve(self) -> None:
        lookup_due = 0.0
        while not self._closing.is_set():
            if time.monotonic() >= lookup_due:
                lookup_due = time.monotonic() + LOOKUP_PERIOD_S
                self._look_up()
            self._closing.wait(BATCH_PERIOD_S if self._followed else LOOKUP_PERIOD_S)
            while self._queue:
                self._publish(*self._queue.popleft())

    def _look_up(self) -> None:
        ros, offered = self._node.ros, self._offered
        for topic in self._publishers.keys() - offered.keys():
            ros.destroy_publisher(self._publishers.pop(topic))
        for topic in offered.keys() - self._publishers.keys():
            quiet = PublisherEventCallbacks(use_default_callbacks=False)
            if not self._closing.is_set():
                made = ros.create_publisher(msg.Gauge, topic, DEPTH, event_callbacks=quiet)
                self._publishers[topic] = made
        heard = (it for it, by in self._publishers.items() if by.get_subscription_count())
        if (followed := {it: offered[it] for it in heard}) != self._followed:
            self._followed, self._sent = followed, {}
            self._values.follow(followed.values())
            self._node.post(self._adopt, tuple(followed.values()))

    def _adopt(self, plotted: tuple[Gauge, ...]) -> None:
        self.plotted = plotted
        self._changed()

    def _publish(self, seen: Observation, stamp_ns: int) -> None:
        self._values.observe(seen)
        for topic, gauge in self._followed.items():
            value = self._values.of(gauge)
            sent_t, sent = self._sent.get(topic, (math.inf, math.nan))
            same = value == sent or (math.isnan(value) and math.isnan(sent))
            if not same or seen.t >= sent_t + RESTATE_S:
                self._sent[topic] = seen.t, value
                message = msg.Gauge(name=wire_text(gauge.name), value=float(value))
                message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp_ns, 10**9)
                self._publishers[topic].publish(message)
