"""Decides where the messages for each topic's probes come from: a bag, or else the ROS graph."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from saccade_msgs.msg import Gauge

from saccade.capture.hangs import Hangs
from saccade.capture.topic_gauges import TopicGauges
from saccade.capture.topic_names import NAMED_TOPIC, by_topic, written_topics
from saccade.graph.messages import Phase
from saccade.nodes.capture.mqtt_routes import MqttRoutes
from saccade.robot.lateness import Delay, Lateness, subscribe_stamped
from saccade.robot.subscriptions import DEPTH, Subscriptions
from saccade.robot.summaries import DIAGNOSTICS, LOG, NAMED
from saccade.robot.topic_suggestion import topic_suggestion
from saccade.ros.node import AgentNode
from saccade_core.mqtt_probes import is_mqtt
from saccade_core.observations import Kind, Probe, Reading
from saccade_core.outages import AgentPart
from saccade_core.topic_probes import NEVER
from saccade_drivers.sensors import Message

# It is there before its publishers are, and best effort matches every one of them.
NAMED_QOS = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)


class TopicRoutes:
    """All on the executor's thread. `recorded` has the bags' topics, with their message counts."""

    is_sensor = False

    def __init__(
        self,
        node: AgentNode,
        subscriptions: Subscriptions,
        gauges: TopicGauges,
        recorded: Mapping[str, int],
        now: Callable[[], float],
        wake_by: Callable[[float], None],
        hangs: Hangs,
    ) -> None:
        self._warn, self._subscriptions, self._gauges = node.warn, subscriptions, gauges
        self._recorded, self._now, self._wake_by = recorded, now, wake_by
        self._node, self._hangs = node, hangs
        self._lateness: dict[str, Lateness] = {}  # of each gauge that a rule awaits from a node
        self._logged = False  # a rule reads logs or statuses
        self._named = subscriptions.resolved(NAMED_TOPIC)
        self._live: set[str] = set()
        self._unrecorded: set[str] = set()
        self._failing: set[str] = set()
        self._mqtt = MqttRoutes(node, gauges, now, wake_by, hangs)
        subscribe_stamped(node.ros, Gauge, NAMED_TOPIC, self._on_named_gauge, NAMED_QOS)

    def plan(self, probes: list[Probe], thresholds: Iterable[Reading]) -> dict[Probe, str]:
        """Returns the full name of each probe's topic."""
        of_broker = {it: it.source for it in probes if it.kind is Kind.TOPIC and is_mqtt(it.source)}
        others = (it for it in probes if it not in of_broker)
        topics = written_topics(others, self._node.sources, self._warn)
        names = {probe: self._subscriptions.resolved(topic) for probe, topic in topics.items()}
        written = {names[it]: topic for it, topic in topics.items() if it.kind is not Kind.NAMED}
        awaited = (it.text for it in names if it.kind is Kind.NAMED)
        max_age_s = self._node.settings.max_age_s
        self._lateness = {it: self._lateness.get(it) or Lateness(max_age_s) for it in awaited}
        self._logged = any(it.kind in (Kind.LOG, Kind.DIAGNOSTIC) for it in names)
        self._gauges.plan(by_topic(names | of_broker), thresholds, self._now())
        self._mqtt.plan(set(of_broker.values()))

        expiring = {name for it, name in names.items() if it.level != NEVER}
        self._subscriptions.occasional = set(names.values()) - expiring
        live = written.keys() - self._recorded.keys()
        for name in sorted(self._live - live):
            self._subscriptions.remove(name, self)
        for name in sorted(live - self._live):
            self._subscriptions.add(written[name], self)
        self._live, self._failing = live, self._failing & live
        self._name_unrecorded({name for name in written if not self._recorded.get(name)})
        return names | of_broker

    def parts(self) -> list[AgentPart]:
        """A topic whose gauges keep their values is sent only now and then."""
        parts = self._mqtt.parts()
        for name in self._live - self._subscriptions.occasional:
            tried = name in self._failing or name in self._gauges.heard_at
            parts.append(AgentPart(f"the topic {name}", name in self._failing if tried else None))
        return parts

    def _name_unrecorded(self, names: set[str]) -> None:
        """At once: in lockstep, the run may be over before a missing publisher would be named."""
        for name in sorted(names - self._unrecorded) if self._recorded else ():
            if name in self._recorded:
                self._warn(f"the bag has no messages on {name}; its rules wait")
            else:
                advice = topic_suggestion(name, list(self._recorded))
                self._warn(f"the bag has no {name}{advice}, so it is looked for in the ROS graph")
        self._unrecorded = names

    def look_up(self) -> None:
        """Follow the namespaces in which other robots' nodes run."""
        if self._logged:
            nodes = self._node.ros.get_node_names_and_namespaces()
            self._gauges.own_reports.in_graph = {it.split("/")[1] for _, it in nodes if "/" in it}

    def on_message(self, message: Message) -> None:
        now = self._now()
        if self._hangs.is_hung():
            message = replace(message, late=True)
        skipped = message.late and message.type not in (LOG, DIAGNOSTICS)
        if skipped and self._node.phase is Phase.RUNNING:
            self._warn(f"messages on {message.topic} came too late for its rules to act on them")
        self._gauges.take(message, now)
        self._wake_by(self._gauges.expiry_due)

    def on_problem(self, topic: str, cause: str) -> None:
        (self._failing.add if cause else self._failing.discard)(topic)
        self._warn(f"{topic} {cause}; its rules wait" if cause else f"{topic} is back")

    def _on_named_gauge(self, gauge: Any, delay: Delay) -> None:
        if self._named not in self._recorded:
            lateness, hung = self._lateness.get(gauge.name.lower()), self._hangs.is_hung()
            late = bool(lateness and lateness.is_late(delay, time.monotonic(), hung=hung))
            self.on_message(Message(self._named, NAMED, lambda: gauge, late=late))
