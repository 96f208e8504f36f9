"""Speakers: every way to deliver an alert, by voice, terminal, phone or webhook.

The entry point is called as `open(settings)` and returns a `Speaker`.
Opening is cheap, and raises `BadInput` for what is missing. A speaker may also have:

| Method | Called |
|---|---|
| `fetch()` | before the nodes start, to download what it needs |
| `check()` | after that, to try a device; raises `BadInput` |
| `start(room)` | on its own thread before any `say`, to warm up and to get the `Room` |
| `close()` | on another thread, perhaps during `say`; it must not block |

One with `remote = True` reaches people who are elsewhere, and is also told of outages.
"""

import time
import uuid
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Protocol

from saccade_core.attention.events import Utterance
from saccade_core.incidents import Incident


class Speaker(Protocol):
    def say(self, utterance: Utterance) -> None:
        """Deliver it, or raise. Each speaker has a thread of its own, so this may take time."""


@dataclass(frozen=True)
class Alert(Utterance):
    """An utterance on its way to the speakers, which may take longer than the run."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # the same in every attempt
    due_s: float = field(default_factory=time.time)  # since the epoch
    late: bool = False  # its text then says when it was due
    incident: Incident | None = None  # less its snapshot; None for the words of a goal

    @classmethod
    def of(cls, it: Utterance, incident: Incident | None = None) -> "Alert":
        if isinstance(it, Alert):
            return it
        # Names of files and text from screens can hold surrogates, which no encoding accepts.
        parts = {each.name: getattr(it, each.name) for each in fields(Utterance)}
        for name in ("text", "watch", "reason"):
            parts[name] = parts[name].encode(errors="replace").decode()
        if not incident:
            return cls(**parts)
        # `local_only` is all that a speaker has to heed.
        withheld = incident.snapshot_local_only and not it.local_only
        parts["snapshot"] = b"" if withheld else incident.snapshot
        return cls(**parts, id=incident.id, incident=replace(incident, snapshot=b""))

    @property
    def due(self) -> datetime:
        return datetime.fromtimestamp(self.due_s).astimezone()

    @property
    def shareable_snapshot(self) -> bytes:
        return b"" if self.local_only else self.snapshot


class NotDelivered(Exception):
    """The way is blocked, so the alert is kept and tried again. Any other error counts as this."""

    def __init__(self, cause: str, retry_after_s: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after_s = retry_after_s


class Refused(NotDelivered):
    """The fault may lie with this alert, which is soon given up so that the next can pass."""


class Withheld(Exception):
    """This speaker must not have this alert."""
