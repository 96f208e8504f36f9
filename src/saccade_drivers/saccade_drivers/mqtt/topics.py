"""The topics of one agent, and how Home Assistant discovers them."""

import hashlib
import json
import re
import socket
from typing import Protocol

from saccade_core.incidents import Severity

ONLINE, OFFLINE = "online", "offline"
STATES = {True: "ON", False: "OFF", None: "None"}  # as Home Assistant spells them
_PLAIN_WORDS = re.compile(r"(?!.{61})[a-z0-9]+( [a-z0-9]+)*")


class AgentSettings(Protocol):
    """What the `mqtt` speaker reads."""

    @property
    def agent_name(self) -> str: ...
    @property
    def namespace(self) -> str: ...
    @property
    def mqtt_topic(self) -> str: ...
    @property
    def mqtt_discovery(self) -> str: ...
    @property
    def mqtt_ca_file(self) -> str: ...
    @property
    def speaker_timeout_s(self) -> float: ...


def slug(text: str) -> str:
    """Fit for a level of a topic and for an id. Different texts give different ones."""
    words = "_".join(re.findall("[a-z0-9]+", text.lower()))[:60]
    if _PLAIN_WORDS.fullmatch(text):
        return words
    return f"{words}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


class Topics:
    def __init__(self, settings: AgentSettings) -> None:
        # Most agents keep the default namespace, and a lab's share one broker.
        place = f"{socket.gethostname()} {settings.namespace}".removesuffix(" saccade")
        self._name = settings.agent_name or place
        base = settings.mqtt_topic or "saccade/" + re.sub(r"[^\w.-]+", "_", self._name)
        self.id, self._prefix = slug(base), settings.mqtt_discovery
        self.status, self.stop = f"{base}/status", f"{base}/stop"
        self.armed, self.stopped = f"{base}/armed", f"{base}/stopped"
        self.incident, self.snapshot = f"{base}/incident", f"{base}/snapshot"
        self.watches = f"{base}/watch/"

    def of_agent(self, *, armed: bool, stopped: bool) -> dict[str, str]:
        """Retained messages, by topic."""
        kinds = [it.value for it in Severity]
        return {
            self.armed: STATES[armed],
            self.stopped: STATES[stopped],
            **self._entity("binary_sensor", "armed", "Armed", state_topic=self.armed),
            **self._entity("binary_sensor", "stopped", "Stopped", state_topic=self.stopped),
            **self._entity(
                "event", "incident", "Incident", state_topic=self.incident, event_types=kinds
            ),
            **self._entity("image", "snapshot", "Snapshot", image_topic=self.snapshot),
            # Retained, so that a press outlasts a break in the agent's connection.
            **self._entity("button", "stop", "Stop", command_topic=self.stop, qos=1, retain=True),
        }

    def of_watch(self, level: str, name: str, met: bool | None) -> dict[str, str]:
        topic = self.watches + level
        entity = self._entity("binary_sensor", f"watch_{level}", name, state_topic=topic)
        return {**entity, topic: STATES[met]}

    def _entity(self, component: str, key: str, name: str, **config: object) -> dict[str, str]:
        if self._prefix == "off":
            return {}
        config |= {
            "name": name,
            "unique_id": f"{self.id}_{key}",
            "availability_topic": self.status,
            "device": {"identifiers": [self.id], "name": self._name, "model": "saccade"},
            "origin": {"name": "saccade"},
        }
        return {f"{self._prefix}/{component}/{self.id}/{key}/config": json.dumps(config)}
