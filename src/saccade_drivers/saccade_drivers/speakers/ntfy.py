"""Sends each alert to a phone, through an ntfy topic."""

import contextlib

from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, Refused
from saccade_drivers.speakers.service import Service
from saccade_drivers.speakers.turn_taking import TurnTaking

MAX_MESSAGE_BYTES = 2000  # percent-encoded, it must pass the 8 kB that proxies allow a URL
MAX_TITLE_BYTES = 200
_EXAMPLE = "https://ntfy.sh/YOUR-TOPIC"


class Ntfy:
    def __init__(self, settings: SpeakerSettings) -> None:
        self._service = Service("ntfy", "SACCADE_NTFY", _EXAMPLE, settings.speaker_timeout_s)
        if not self._service.url.path.strip("/"):
            raise BadInput(f"SACCADE_NTFY_URL names no topic: write it as {_EXAMPLE}")

    def start(self, room: TurnTaking) -> None:
        self._service.warm()

    def say(self, utterance: Utterance) -> None:
        alert, service = Alert.of(utterance), self._service
        message = _shortened(alert.text, MAX_MESSAGE_BYTES)
        # Text goes in the query, since a header can hold neither a newline nor most letters.
        url = service.url.copy_with(path=service.url.path.rstrip("/")).copy_merge_params(
            {"title": _shortened(alert.watch or "saccade", MAX_TITLE_BYTES)}
        )
        if snapshot := alert.shareable_snapshot:
            attaching = url.copy_merge_params({"message": message, "filename": "snapshot.jpg"})
            with contextlib.suppress(Refused):  # a server may take no attachments, or no more
                return service.post(attaching, content=snapshot)
        return service.post(url, content=message.encode())


def _shortened(text: str, limit_bytes: int) -> str:
    data = text.encode()
    return text if len(data) <= limit_bytes else data[:limit_bytes].decode(errors="ignore") + "…"
