"""The incidents that wait for Focus, a file each, so that they outlive its node and the run."""

import contextlib
import datetime
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from saccade_core.attention.events import Unjudged
from saccade_drivers.atomic_files import DRAFTS, PRIVATE, replacing, sync

FOLDER = Path("tmp", "incidents")
_LAST_UNIX_S = 1e11  # in the year 5138: beyond it lie times that no calendar can print


class _StoredIncident(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1]
    run: str
    opened_unix_s: float = Field(ge=0, le=_LAST_UNIX_S)
    incident: Unjudged


class UnjudgedFiles:
    """A home has one Focus at a time, so they need no lock."""

    def __init__(self, home: Path, run_id: str, warn: Callable[[str], None]) -> None:
        self.folder, self._run_id, self._warn = home / FOLDER, run_id, warn
        self._written: dict[str, Unjudged] = {}
        self._restored: set[str] = set()

    def restore(self, now: float) -> list[Unjudged]:
        """Those that the core lacks, oldest first, in this run's time."""
        found = []
        for record in self._records():
            it = record.incident
            if record.run != self._run_id:
                opened = datetime.datetime.fromtimestamp(record.opened_unix_s)
                age_s = max(0.0, time.time() - record.opened_unix_s)
                it = replace(it, t=now - age_s, seen_at=f"{opened:%Y-%m-%d %H:%M:%S}")
            found.append(it)
        return sorted((it for it in found if it.id not in self._written), key=lambda it: it.t)

    def adopt(self, incident: Unjudged) -> None:
        """A restored one is in the core's hands from now on. Its file keeps its first date."""
        self._written[incident.id] = incident
        self._restored.add(incident.id)

    def keep(self, waiting: Iterable[Unjudged], now: float) -> None:
        for it in waiting:
            if it.id not in self._restored and self._written.get(it.id) != it:
                self._written[it.id] = it
                self._write(it, time.time() - (now - it.t))

    def forget_all_but(self, waiting: Iterable[Unjudged]) -> None:
        for name in self._written.keys() - {it.id for it in waiting}:
            del self._written[name]
            try:
                self._path(name).unlink(missing_ok=True)
            except OSError as error:
                cause = error.strerror
                self._warn(f"{self._path(name)} cannot be deleted, so it may be repeated: {cause}")

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _write(self, incident: Unjudged, opened_unix_s: float) -> None:
        record = _StoredIncident(
            version=1, run=self._run_id, opened_unix_s=opened_unix_s, incident=incident
        )
        path = self._path(incident.id)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path, mode=PRIVATE) as file:
                file.write(record.model_dump_json().encode())
        except OSError as error:
            self._warn(
                f"{self.folder}: cannot be written: {error.strerror}. "
                "An incident that waits for Focus is told as unconfirmed if the run ends first"
            )
        else:  # no alert waits for the disk
            threading.Thread(target=sync, args=(path,), daemon=True).start()

    @property
    def has_all(self) -> bool:
        return all(self._path(name).is_file() for name in self._written)

    def _records(self) -> Iterator[_StoredIncident]:
        for draft in self.folder.glob(DRAFTS):
            with contextlib.suppress(OSError):
                draft.unlink()
        for path in sorted(self.folder.glob("*.json")):
            try:
                record = _StoredIncident.model_validate_json(path.read_bytes())
                it = record.incident
                if it.id == path.stem and len(it.shots) == len(it.images):
                    yield record
                    continue
            except (OSError, ValidationError):
                pass
            aside = path.with_suffix(".unreadable")
            with contextlib.suppress(OSError):
                path.rename(aside)
            self._warn(f"a waiting incident is damaged or of a newer format; it is now {aside}")
