"""What the agent is saying aloud, for the nodes that listen to a microphone."""

import time

from saccade.graph.messages import Speaking

LINGER_S = 1.0  # the sound card, the room and the microphone's buffers still hold the last words


class OwnSpeech:
    def __init__(self) -> None:
        self._text = ""
        self._until = 0.0

    def update(self, speaking: Speaking) -> None:
        self._text = speaking.text or self._text
        self._until = float("inf") if speaking.text else time.monotonic() + LINGER_S

    @property
    def text(self) -> str:
        return self._text if time.monotonic() < self._until else ""
