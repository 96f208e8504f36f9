"""Hands each utterance to every chosen speaker."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from std_msgs.msg import String

from saccade.nodes.actuator.voice_meter import VoiceMeter
from saccade.settings import Settings
from saccade_core.attention.events import Utterance
from saccade_core.incidents import Incident
from saccade_drivers import registry
from saccade_drivers.speakers import Alert, Speaker
from saccade_drivers.speakers.delivery import Delivery, DeliveryLimits
from saccade_drivers.speakers.outbox import Outbox
from saccade_drivers.speakers.turn_taking import TurnTaking

SPEECH_TOPIC = "speech"
SPEECH_DEPTH = 100
WITHOUT_OUTBOX = ("print", "ros")
SETTLE_WITHIN_S = 0.1  # at the end, for an attempt that is about to succeed


def check(settings: Settings) -> None:
    """Raises `BadInput` for a speaker that cannot work, and downloads what the others need."""
    speakers = [_open(name, settings) for name in dict.fromkeys(settings.speaker) if name != "ros"]
    for speaker in speakers:
        try:
            _call(speaker, "fetch")
            _call(speaker, "check")
        finally:
            _call(speaker, "close")


class RosSpeaker:
    def __init__(self, ros: Any) -> None:
        self._publisher = ros.create_publisher(String, SPEECH_TOPIC, SPEECH_DEPTH)

    def say(self, utterance: Utterance) -> None:
        text = utterance.text.replace("\0", "\ufffd")  # a ROS string would end there
        self._publisher.publish(String(data=text))


class Speakers:
    """`warn`, `speaking` and MQTT's `stop` are called from the speakers' threads."""

    def __init__(
        self,
        ros: Any,
        settings: Settings,
        warn: Callable[[str], None],
        speaking: Callable[[str], object],
        stop: Callable[[Callable[[], object]], None] | None = None,
    ) -> None:
        speakers: dict[str, Any] = {}
        for name in dict.fromkeys(settings.speaker):
            speaker = RosSpeaker(ros) if name == "ros" else _open(name, settings)
            several = getattr(speaker, "destinations", {})
            speakers |= {f"{name}-{key}": it for key, it in several.items()} or {name: speaker}
        self.mqtt: Any = speakers.get("mqtt")
        if self.mqtt and stop:
            self.mqtt.represent(stop)
        self._room = TurnTaking(speaking)
        self._deliveries = []
        self._remote = []
        for name, speaker in speakers.items():
            limits = DeliveryLimits(settings.outbox_max_age_s, **getattr(speaker, "limits", {}))
            folder = Path(settings.home, "tmp", "outbox", name)
            outbox = None if name in WITHOUT_OUTBOX else Outbox(folder, warn)
            self._deliveries.append(Delivery(name, speaker, self._room, outbox, limits, warn))
            if getattr(speaker, "remote", False):
                self._remote.append(self._deliveries[-1])

    @property
    def any_remote(self) -> bool:
        return bool(self._remote)

    @property
    def busy(self) -> bool:
        """First attempts are still in hand. Waiting for a retry does not count."""
        return any(delivery.busy for delivery in self._deliveries)

    def say(self, utterance: Utterance, incident: Incident | None = None) -> None:
        alert = Alert.of(utterance, incident)
        for delivery in self._deliveries:
            delivery.submit(alert)

    def say_remotely(self, utterance: Utterance, incident: Incident) -> None:
        for delivery in self._remote:
            delivery.submit(Alert.of(utterance, incident))

    def interrupt(self) -> None:
        self._room.interrupt()

    def health(self) -> dict[str, object]:
        return {key: value for it in self._deliveries for key, value in it.health().items()}

    def close(self) -> None:
        for delivery in self._deliveries:
            delivery.close()
        self._room.close()
        deadline = time.monotonic() + SETTLE_WITHIN_S
        for delivery in self._deliveries:
            delivery.join(deadline - time.monotonic())


def _open(name: str, settings: Settings) -> Speaker:
    speaker: Speaker = registry.load("speaker", name, also=["ros"])(settings)
    if count_on := getattr(speaker, "count_on", None):
        count_on(VoiceMeter(name, settings))
    return speaker


def _call(speaker: Speaker, optional_method: str) -> None:
    if method := getattr(speaker, optional_method, None):
        method()
