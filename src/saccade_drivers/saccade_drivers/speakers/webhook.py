"""Posts each alert as JSON."""

import base64
import contextlib

from saccade_core.attention.events import Utterance
from saccade_drivers.incident_json import incident_json
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, Refused
from saccade_drivers.speakers.service import Service
from saccade_drivers.speakers.turn_taking import TurnTaking


class Webhook:
    remote = True

    def __init__(self, settings: SpeakerSettings) -> None:
        example = "https://HOST/PATH"
        self._service = Service("webhook", "SACCADE_WEBHOOK", example, settings.speaker_timeout_s)

    def start(self, room: TurnTaking) -> None:
        self._service.warm()

    def say(self, utterance: Utterance) -> None:
        alert = Alert.of(utterance)
        if snapshot := alert.shareable_snapshot:
            with contextlib.suppress(Refused):  # too large, perhaps, and the words matter more
                return self._post(alert, base64.b64encode(snapshot).decode())
        return self._post(alert, None)

    def _post(self, alert: Alert, snapshot: str | None) -> None:
        about = incident_json(alert.incident) if alert.incident else {}
        body = {
            "id": alert.id,
            "text": alert.text,
            "watch": alert.watch or None,
            "reason": alert.reason,
            "time": alert.due.isoformat(timespec="milliseconds"),
            "t": alert.t,
            "late": alert.late,
            "unconfirmed": alert.unconfirmed,
            **{name: about.get(name) for name in ("agent", "rule", "severity", "values", "pose")},
            "captured_time": about.get("time"),
            "captured_t": about.get("t"),
            "snapshot": snapshot,
        }
        self._service.post(self._service.url, {"Idempotency-Key": alert.id}, json=body)
