"""Keeps the `mqtt` speaker told of the watches and the gate."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from saccade.graph.topics import TOPICS
from saccade.ros import codec
from saccade.ros.endpoints import qos_of
from saccade.ros.node import AgentNode
from saccade_core.acting import Actuation
from saccade_core.outages import Outages

if TYPE_CHECKING:
    from saccade_drivers.speakers.mqtt import MqttSpeaker

DEPTH = 8
JUDGING_NODES = ("capture", "glance")


class MqttState:
    """It subscribes beside the topic table, so that an agent without MQTT pays nothing."""

    def __init__(
        self, node: AgentNode, speaker: "MqttSpeaker", gate: Actuation, outages: Outages
    ) -> None:
        self._node, self._speaker, self._gate = node, speaker, gate
        self._outages = outages
        self._names: tuple[str, ...] | None = None
        self._met: dict[str, bool] = {}
        self._shown: object = None
        self._subscribe("attention", self._on_attention)
        self._subscribe("watch_states", self._on_watch_states)

    def _subscribe(self, name: str, take: Callable[[Any], None]) -> None:
        topic, run_id = TOPICS[name], self._node.settings.run_id
        self._node.ros.create_subscription(
            codec.ros_class(topic.payload),
            topic.ros_name,
            lambda it: take(codec.decode(topic.payload, it)) if it.meta.run == run_id else None,
            qos_of(DEPTH),
        )

    def _on_attention(self, attention: Any) -> None:
        self._names = tuple(watch.name for watch in attention.watches)

    def _on_watch_states(self, states: Any) -> None:
        self._met = dict.fromkeys(states.met, True) | dict.fromkeys(states.unmet, False)

    def work(self, now: float) -> None:
        if any(map(self._outages.is_silent, JUDGING_NODES)):
            self._met = {}
        gate = self._gate
        if (state := (self._names, self._met, gate.armed, gate.stopped)) != self._shown:
            self._shown, names = state, self._names
            watches = None if names is None else {it: self._met.get(it) for it in names}
            self._speaker.show(watches, armed=gate.armed, stopped=gate.stopped)
