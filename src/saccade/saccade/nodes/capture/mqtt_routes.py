"""Brings the messages of the MQTT topics that gauges read. It connects once a gauge has one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from saccade.capture.hangs import Hangs
from saccade.capture.payload_gauge import PAYLOAD
from saccade.capture.topic_gauges import TopicGauges
from saccade.ros.node import AgentNode
from saccade_core.errors import BadInput
from saccade_core.mqtt_probes import MQTT
from saccade_core.outages import AgentPart
from saccade_drivers.sensors import Message

if TYPE_CHECKING:
    from saccade_drivers.mqtt.connection import Connection


class MqttRoutes:
    def __init__(
        self,
        node: AgentNode,
        gauges: TopicGauges,
        now: Callable[[], float],
        wake_by: Callable[[float], None],
        hangs: Hangs,
    ) -> None:
        self._node, self._gauges, self._hangs = node, gauges, hangs
        self._now, self._wake_by = now, wake_by
        self._connection: Connection | None = None
        self._topics: set[str] = set()  # each with `MQTT` before it

    def parts(self) -> list[AgentPart]:
        down: bool | None = True
        if connection := self._connection:
            down = bool(connection.problem) if connection.tried.is_set() else None
        topics = [
            AgentPart(
                f"the MQTT topic {it.removeprefix(MQTT)}", self._gauges.has_stopped(it, self._now())
            )
            for it in self._topics
        ]
        return [AgentPart("the MQTT broker", down), *topics] if topics else []

    def plan(self, topics: set[str]) -> None:
        before, self._topics = self._topics, topics
        if topics and not self._connection:
            self._connection, before = self._connect(), set()
        if connection := self._connection:
            for topic in before - topics:
                connection.unsubscribe(topic.removeprefix(MQTT))
            for topic in topics - before:
                connection.subscribe(topic.removeprefix(MQTT))
            connection.start()

    def _connect(self) -> "Connection | None":
        from saccade_drivers.mqtt.connection import Connection

        on_state, on_message = (
            partial(self._node.guarded, it) for it in (self._on_state, self._on_message)
        )
        try:
            return Connection(self._node.settings.mqtt_ca_file, on_state, on_message)
        except BadInput as error:
            self._node.warn(f"{error} (until then, the rules that read MQTT wait)")
            return None

    def _on_state(self, problem: str) -> None:
        if problem:
            self._gauges.forget(self._topics, self._now())
            self._node.warn(f"the MQTT broker {problem}; its gauges are unknown", repeat_after_s=0)
        elif self._connection and self._connection.tried.is_set():
            self._node.warn("the MQTT broker is back, for its gauges", repeat_after_s=0)

    def _on_message(self, message: Any) -> None:
        """A retained message may be of any age, so it counts as a late one."""
        now, kept = self._now(), bool(message.retain)
        text = message.payload.decode(errors="replace").strip("\0\ufeff \t\r\n")
        late = kept or self._hangs.is_hung()
        taken = Message(MQTT + message.topic, PAYLOAD, lambda: text, latched=kept, late=late)
        self._gauges.take(taken, now)
        self._wake_by(self._gauges.due)
