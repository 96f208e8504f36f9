"""Sends each alert to a phone, through an ntfy topic."""

import contextlib

from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from saccade_core.incidents import Severity
from saccade_drivers.incident_json import iso_time
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, Refused
from saccade_drivers.speakers.service import Service
from saccade_drivers.speakers.turn_taking import TurnTaking

MAX_MESSAGE_BYTES = 2000  # percent-encoded, it must pass the 8 kB that proxies allow a URL
MAX_TITLE_BYTES = 200
MAX_TAGS_BYTES = 380
# 3 is ntfy's default.
PRIORITIES = {Severity.INFO: 2, Severity.WARNING: 3, Severity.ERROR: 4, Severity.CRITICAL: 5}
_EXAMPLE = "https://ntfy.sh/YOUR-TOPIC"


class Ntfy:
    remote = True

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
            _details(alert)
        )
        if snapshot := alert.shareable_snapshot:
            attaching = url.copy_merge_params({"message": message, "filename": "snapshot.jpg"})
            with contextlib.suppress(Refused):  # a server may take no attachments, or no more
                return service.post(attaching, content=snapshot)
        return service.post(url, content=message.encode())


def _details(alert: Alert) -> dict[str, str]:
    """A phone shows the tags below the message."""
    if not (it := alert.incident):
        return {"title": _shortened(alert.watch or "saccade", MAX_TITLE_BYTES)}
    title = it.watch or (f"{it.agent}: rule {it.rule}" if it.rule else it.agent)
    tags = [f"severity={it.severity}", f"id={it.id}", f"agent={it.agent}"]
    tags += [f"time={iso_time(it.unix_ns)}", *([f"pose={it.pose}"] if it.pose else [])]
    tags += [f"{each.name}={each.value:.6g}" for each in it.values]
    return {
        "title": _shortened(title, MAX_TITLE_BYTES),
        "priority": str(PRIORITIES[it.severity]),
        "tags": _shortened(",".join(tag.replace(",", ";") for tag in tags), MAX_TAGS_BYTES),
    }


def _shortened(text: str, limit_bytes: int) -> str:
    data = text.encode()
    return text if len(data) <= limit_bytes else data[:limit_bytes].decode(errors="ignore") + "…"
