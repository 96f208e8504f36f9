"""The base of the speakers that turn text into sound."""

from abc import ABC, abstractmethod

from saccade_core.attention.events import Utterance
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert
from saccade_drivers.speakers.outputs import open_output
from saccade_drivers.speakers.turn_taking import TurnTaking


class Voice(ABC):
    def __init__(self, name: str, settings: SpeakerSettings) -> None:
        self._output = open_output(name, settings)
        self._room = TurnTaking()
        self._last: tuple[Alert, bytes] | None = None  # a retry does not pay for the sound again

    def check(self) -> None:
        self._output.check()

    def start(self, room: TurnTaking) -> None:
        self._room = room
        self._warm()
        self._output.warm()

    def say(self, utterance: Utterance) -> None:
        alert = Alert.of(utterance)
        if not any(character.isalnum() for character in alert.text):
            return
        if not self._last or self._last[0] != alert:
            self._last = alert, self._synthesise(alert)
        self._output.play(alert, self._last[1], self._room)

    def close(self) -> None:
        self._output.close()

    @abstractmethod
    def _warm(self) -> None:
        """Load what the first sentence would otherwise wait for."""

    @abstractmethod
    def _synthesise(self, alert: Alert) -> bytes:
        """A WAV file of 16-bit samples."""
