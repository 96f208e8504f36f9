"""Decides where the messages for each topic's probes come from: a bag, or else the ROS graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from saccade_msgs.msg import Gauge

from saccade.nodes.base import AgentNode
from saccade.nodes.capture.topic_gauges import NAMED, TopicGauges
from saccade.robot.subscriptions import DEPTH, Subscriptions, nearest
from saccade_core.observations import Kind, Probe, Reading, topic_of
from saccade_core.topic_probes import is_topic
from saccade_drivers.sensors import Message

NAMED_TOPIC = "gauges"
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
    ) -> None:
        self._warn, self._subscriptions, self._gauges = node.warn, subscriptions, gauges
        self._recorded, self._now, self._wake_by = recorded, now, wake_by
        self._named = subscriptions.resolved(NAMED_TOPIC)
        self._live: set[str] = set()
        self._unrecorded: set[str] = set()
        node.ros.create_subscription(Gauge, NAMED_TOPIC, self._hear_named, NAMED_QOS)

    def plan(self, probes: Iterable[Probe], thresholds: Iterable[Reading]) -> dict[Probe, str]:
        """Returns the full name of each probe's topic."""
        names, written = {}, {}
        for probe in probes:
            if probe.kind is Kind.NAMED:
                names[probe] = self._named
            elif is_topic(topic := topic_of(probe)):
                names[probe] = self._subscriptions.resolved(topic)
                written[names[probe]] = topic
            elif topic:
                self._warn(f'"{topic}" cannot be the name of a ROS topic; its rules wait')
        by_topic = defaultdict(list)
        for probe, name in names.items():
            by_topic[name].append(probe)
        self._gauges.plan(by_topic, thresholds, self._now())

        live = written.keys() - self._recorded.keys()
        for name in sorted(self._live - live):
            self._subscriptions.remove(name, self)
        for name in sorted(live - self._live):
            self._subscriptions.add(written[name], self)
        self._live = live
        self._name_unrecorded({name for name in written if not self._recorded.get(name)})
        return names

    def _name_unrecorded(self, names: set[str]) -> None:
        """At once: in lockstep, the run may be over before a missing publisher would be named."""
        for name in sorted(names - self._unrecorded) if self._recorded else ():
            if name in self._recorded:
                self._warn(f"the bag has no messages on {name}; its rules wait")
            else:
                near = nearest(name, list(self._recorded))
                advice = f' (did you mean "{near}"?)' if near else ""
                self._warn(f"the bag has no {name}{advice}, so it is looked for in the ROS graph")
        self._unrecorded = names

    def hear(self, message: Message) -> None:
        self._gauges.take(message, self._now())
        self._wake_by(self._gauges.expiry_due)

    def troubled(self, topic: str, cause: str) -> None:
        self._warn(f"{topic} {cause}; its rules wait" if cause else f"{topic} is back")

    def _hear_named(self, gauge: Any) -> None:
        if self._named not in self._recorded:
            self.hear(Message(self._named, NAMED, lambda: gauge))
