"""Publishes each incident to an MQTT broker, keeps the agent's state there, and takes its stop."""

import json
import logging
import re
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from paho.mqtt.client import MQTTMessage, MQTTMessageInfo

from saccade_core.attention.events import Utterance
from saccade_drivers.incident_json import incident_json
from saccade_drivers.mqtt.connection import Connection
from saccade_drivers.mqtt.topics import OFFLINE, ONLINE, STATES, AgentSettings, Topics, slug
from saccade_drivers.speakers import Alert, NotDelivered
from saccade_drivers.speakers.turn_taking import TurnTaking

SUBSCRIBERS_RETURN_S = 30.0  # after an outage, they may be slower to reconnect than we are
Stop = Callable[[Callable[[], object]], None]  # stops the agent, and then makes that call

log = logging.getLogger(__name__)


class MqttSpeaker:
    remote = True
    limits: ClassVar[Mapping[str, Any]] = {"max_on_disk": 10_000, "longest_retry_s": 4.0}

    def __init__(self, settings: AgentSettings) -> None:
        self._settings, self._topics = settings, Topics(settings)
        self._connection = self._new_connection("")
        self._in_flight: tuple[str, MQTTMessageInfo] | None = None
        self._answer: tuple[int, Any] = 0, None  # the broker's last, unless it was a plain yes
        self._stop: Stop | None = None
        self._lock = threading.Lock()  # guards all below
        self._of_agent: dict[str, str] = {}
        self._watches: Mapping[str, bool | None] | None = None
        self._levels: set[str] = set()  # of the watches that the broker has, of earlier runs too
        self._sent: dict[str, str] = {}

    def _new_connection(self, client_id: str) -> Connection:
        ca_file = self._settings.mqtt_ca_file
        connection = Connection(ca_file, self._on_state, self._on_message, client_id)
        connection.client.on_publish = self._on_publish
        return connection

    def represent(self, stop: Stop) -> None:
        """Before `start`. Without it, as for `saccade do`, only incidents are published."""
        self._stop, self._connection = stop, self._new_connection(self._topics.id)
        self._connection.client.will_set(self._topics.status, OFFLINE, qos=1, retain=True)
        self._connection.subscribe(self._topics.stop, marks_retained=True)
        self._connection.subscribe(self._topics.watches + "+")

    def start(self, room: TurnTaking) -> None:
        self._connection.start()

    def show(
        self, watches: Mapping[str, bool | None] | None, *, armed: bool, stopped: bool
    ) -> None:
        """Whether each watch is met. `watches` is None until it is known which there are."""
        with self._lock:
            self._watches = watches
            self._of_agent = self._topics.of_agent(armed=armed, stopped=stopped)
            self._sync()

    def _sync(self) -> None:
        """At QoS 0, as a new connection sends it all again, and paho would resend what is old."""
        if self._connection.problem or not self._of_agent:
            return
        topics, wanted = self._topics, dict(self._of_agent)
        names = {slug(name): name for name in self._watches or ()}
        for level in self._levels - names.keys():
            if self._watches is None:
                wanted[topics.watches + level] = STATES[None]
            else:  # an empty payload deletes it
                wanted |= dict.fromkeys(topics.of_watch(level, "", None), "")
        if self._watches is not None:
            self._levels = set(names)
            for level, name in names.items():
                wanted |= topics.of_watch(level, name, self._watches[name])
        wanted[topics.status] = ONLINE
        for topic, payload in wanted.items():
            if payload != self._sent.get(topic):
                self._connection.client.publish(topic, payload, retain=True)
        self._sent = {topic: payload for topic, payload in wanted.items() if payload}

    def _on_state(self, problem: str) -> None:
        if problem or self._connection.tried.is_set():
            log.warning("the MQTT broker %s", problem or "is back")
        with self._lock:
            self._sent = {}
            self._sync()

    def _on_message(self, message: MQTTMessage) -> None:
        if not message.payload:  # a retained one is being deleted
            return
        if message.topic == self._topics.stop and self._stop:
            # Once it has acted, or it would undo a `saccade resume` at each new connection.
            delete = partial(self._connection.client.publish, message.topic, b"", retain=True)
            self._stop(delete if message.retain else bool)
        elif message.retain and re.fullmatch(r"[a-z0-9_-]+", message.topic.rpartition("/")[2]):
            with self._lock:
                self._levels.add(message.topic.rpartition("/")[2])
                self._sync()

    def say(self, utterance: Utterance) -> None:
        alert, connection = Alert.of(utterance), self._connection
        if not alert.incident:
            return
        connection.tried.wait(self._settings.speaker_timeout_s)
        if problem := connection.problem:
            raise NotDelivered(f"the broker {problem}")
        body = incident_json(alert.incident) | {"late": alert.late}
        self._deliver(alert.id, json.dumps(body | {"event_type": body["severity"]}))
        if snapshot := alert.shareable_snapshot:  # once, as a broker may take none so large
            connection.client.publish(self._topics.snapshot, snapshot)

    def _deliver(self, alert_id: str, payload: str) -> None:
        """paho itself sends again what has had no answer, so a retry only waits for that."""
        connection, timeout_s = self._connection, self._settings.speaker_timeout_s
        if not self._in_flight or self._in_flight[0] != alert_id:
            self._answer = 0, None
            self._in_flight = alert_id, connection.client.publish(self._topics.incident, payload, 1)
        sent = self._in_flight[1]
        try:
            sent.wait_for_publish(timeout_s)
        except RuntimeError:
            self._in_flight = None
            raise NotDelivered("the broker has just gone") from None
        if not sent.is_published():
            raise NotDelivered(f"the broker gave no answer in {timeout_s:g} s")
        self._in_flight, (mid, code) = None, self._answer
        if mid == sent.mid and code.is_failure:
            raise NotDelivered(f"the broker refuses it ({code}): check its access list")
        if mid == sent.mid and time.monotonic() < connection.returned_at + SUBSCRIBERS_RETURN_S:
            raise NotDelivered("the broker is back, and its subscribers are not yet")

    def _on_publish(self, _client: Any, _data: Any, mid: int, code: Any, _more: Any) -> None:
        if code.value:  # it is refused, or nobody has subscribed
            self._answer = mid, code

    def close(self) -> None:
        self._connection.close()
