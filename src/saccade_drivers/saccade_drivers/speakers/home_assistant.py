"""Has a media player of Home Assistant say each alert, and gives its incident as an event."""

import contextlib
import logging
from collections.abc import Mapping

from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident
from saccade_drivers.incident_json import incident_json
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered, Refused
from saccade_drivers.speakers.service import Service
from saccade_drivers.speakers.turn_taking import TurnTaking

# Home Assistant does not tell when the sound ends, so this is a guess on the long side.
START_S = 1.5
CHARACTERS_PER_S = 13.0
EVENT = "saccade_incident"

log = logging.getLogger(__name__)


class HomeAssistant:
    remote = True

    def __init__(self, settings: SpeakerSettings) -> None:
        example, timeout_s = "http://homeassistant.local:8123", settings.speaker_timeout_s
        self._service = Service(
            "home_assistant", "SACCADE_HA", example, timeout_s, needs_token=True
        )
        self._tts, self._player = settings.ha_tts_entity, settings.ha_media_player
        if not self._player.startswith("media_player."):
            raise BadInput(
                "the home_assistant speaker needs SACCADE_HA_MEDIA_PLAYER, "
                "an entity such as media_player.kitchen"
            )
        self._room = TurnTaking()
        self._event_failed = False

    def start(self, room: TurnTaking) -> None:
        self._room = room
        self._service.warm()

    def say(self, utterance: Utterance) -> None:
        alert = Alert.of(utterance)
        with self._room.sounding(alert.text) as cut:
            self._speak(alert.text)
            if alert.incident:
                self._fire_event(alert.incident)
            if cut.wait(START_S + len(alert.text) / CHARACTERS_PER_S):
                with contextlib.suppress(NotDelivered):  # not every player can stop
                    self._call("media_player/media_stop", entity_id=self._player)

    def _speak(self, text: str) -> None:
        try:
            self._call(
                "tts/speak", entity_id=self._tts, media_player_entity_id=self._player, message=text
            )
        except Refused as error:  # no fault of the text: it answers so while it starts, too
            raise NotDelivered(
                f"{error}: check SACCADE_HA_TTS_ENTITY and SACCADE_HA_MEDIA_PLAYER"
            ) from None

    def _fire_event(self, incident: Incident) -> None:
        """It has one attempt, as another would repeat the speech."""
        try:
            self._post(f"events/{EVENT}", incident_json(incident))
        except NotDelivered as error:
            if not self._event_failed:
                log.warning("Home Assistant spoke, and took no %s event: %s", EVENT, error)
            self._event_failed = True

    def _call(self, action: str, **data: str) -> None:
        self._post(f"services/{action}", data)

    def _post(self, path: str, data: Mapping[str, object]) -> None:
        base = self._service.url
        self._service.post(base.copy_with(path=f"{base.path.rstrip('/')}/api/{path}"), json=data)
