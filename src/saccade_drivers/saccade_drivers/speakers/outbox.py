"""One speaker's undelivered alerts, a file each.

An agent holds a lock on each file that is its to deliver. The kernel frees the locks of one that
dies, and the next agent on that home adopts its alerts.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from saccade_drivers.atomic_files import DRAFTS, PRIVATE, replacing, sync
from saccade_drivers.speakers import Alert

MAX_SET_ASIDE = 10
_ABANDONED_S = 60.0  # a younger draft may be another agent's, not yet locked
_LAST_DUE_S = 1e11  # in the year 5138: beyond it lie times that no calendar can print


class _StoredAlert(BaseModel):
    model_config = ConfigDict(
        ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="strings"
    )

    version: Literal[1]
    alert: Alert


class Outbox:
    """Not thread-safe."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._folder, self._warn = folder, warn
        self._held: dict[str, tuple[Path, BinaryIO]] = {}

    def put(self, alert: Alert) -> None:
        """Raises OSError. It outlives this process at once, and a power cut after `flush`."""
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / f"{alert.id}.json"
        with contextlib.ExitStack() as on_failure:
            with replacing(path, mode=PRIVATE) as file:
                fcntl.flock(file, fcntl.LOCK_EX)  # before it has a name that others look for
                lock = on_failure.enter_context(os.fdopen(os.dup(file.fileno()), "wb"))
                file.write(_StoredAlert(version=1, alert=alert).model_dump_json().encode())
            on_failure.pop_all()
        self._held[alert.id] = path, lock

    def flush(self, alert: Alert) -> None:
        """Waits for the disk. Unlike the other methods, it may run beside them."""
        sync(self._folder / f"{alert.id}.json")

    def remove(self, alert: Alert) -> None:
        if held := self._held.get(alert.id):
            try:
                held[0].unlink(missing_ok=True)
            except OSError as error:  # the lock stays, so that this run does not adopt it
                self._warn(f"{held[0]} cannot be deleted, so it may be repeated: {error.strerror}")
            else:
                self.release(alert)

    def release(self, alert: Alert) -> None:
        """Leave it to the next agent."""
        if held := self._held.pop(alert.id, None):
            held[1].close()

    def adopt(self, limit: int) -> list[Alert]:
        """Up to `limit` of the alerts that no living agent holds, oldest first."""
        alerts: list[Alert] = []
        for path in self._by_age("*.json"):
            with contextlib.suppress(OSError):  # locked, or delivered since it was listed
                if len(alerts) < limit and (alert := self._claim(path)):
                    alerts.append(alert)
        for draft in self._by_age(DRAFTS):
            with contextlib.suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_S:
                    draft.unlink()
        return sorted(alerts, key=lambda alert: alert.due_s)

    def _claim(self, path: Path) -> Alert | None:
        with contextlib.ExitStack() as closing:
            file = closing.enter_context(path.open("rb"))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.stat()  # its owner may have deleted it between our opening and locking
            try:
                alert = _StoredAlert.model_validate_json(file.read()).alert
            except ValidationError:
                alert = None
            if alert is None or alert.id != path.stem or not 0 <= alert.due_s < _LAST_DUE_S:
                self._set_aside(path)
                return None
            self._held[alert.id] = path, file
            closing.pop_all()
            return alert

    def _set_aside(self, path: Path) -> None:
        for old in self._by_age("*.unreadable")[: 1 - MAX_SET_ASIDE]:
            old.unlink(missing_ok=True)
        aside = path.rename(path.with_suffix(".unreadable"))
        self._warn(f"an undelivered alert is damaged or of a newer format; it is now {aside}")

    def _by_age(self, pattern: str) -> list[Path]:
        dated = []
        for path in self._folder.glob(pattern):
            with contextlib.suppress(OSError):
                dated.append((path.stat().st_mtime_ns, path))
        return [path for _, path in sorted(dated)]
