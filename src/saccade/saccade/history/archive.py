"""The plain files under the home's `history/`, by which entries outlive their bags.

A folder for each day in UTC holds RUN.jsonl, with a line for each entry, and RUN.ID.jpg. Lines are
only added, and a later one of a run replaces the earlier. Writers hold the folder's lock.
"""

import contextlib
import logging
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from saccade.history.entries import HistoryEntry, Record, RunRecord
from saccade_drivers.atomic_files import replacing

FOLDER = "history"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_UNFIT = re.compile(r"[^\w-]")  # a bag may come from anywhere, and its ids become file names

log = logging.getLogger(__name__)


class _Line(Record):
    version: Literal[1]
    entry: HistoryEntry | None = None
    run: RunRecord | None = None


def day_of(unix_ns: int) -> str:
    return f"{datetime.fromtimestamp(unix_ns // 10**9, UTC):%Y-%m-%d}"


class Archive:
    """Raises `OSError`."""

    def __init__(self, home: Path) -> None:
        self.folder = home / FOLDER

    def days(self) -> dict[str, int]:
        """Each with the time at which a file last came or went."""
        found = {}
        for it in self.folder.glob("*/"):
            if _DAY.fullmatch(it.name):
                with contextlib.suppress(FileNotFoundError):
                    found[it.name] = it.stat().st_mtime_ns
        return found

    def picture_path(self, day: str, run_id: str, entry_id: str) -> Path:
        return self.folder / day / f"{_UNFIT.sub('_', run_id)}.{_UNFIT.sub('_', entry_id)}.jpg"

    def add_picture(self, entry: HistoryEntry, picture: bytes, *, durable: bool) -> None:
        path = self.picture_path(day_of(entry.logged_ns), entry.run, entry.id)
        path.parent.mkdir(exist_ok=True)
        with replacing(path, durable=durable) as file:
            file.write(picture)

    def add(self, day: str, run_id: str, records: Sequence[HistoryEntry | RunRecord]) -> int:
        """Gives the bytes that they take."""
        lines = (
            _Line(version=1, entry=it) if isinstance(it, HistoryEntry) else _Line(version=1, run=it)
            for it in records
        )
        data = "".join(it.model_dump_json(exclude_defaults=True) + "\n" for it in lines).encode()
        path = self.folder / day / f"{_UNFIT.sub('_', run_id)}.jsonl"
        path.parent.mkdir(exist_ok=True)
        with path.open("a+b") as file:
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                data = b"\n" + data  # a writer was killed in the middle of its line
            file.write(data)
            file.flush()
            os.fsync(file)
        return len(data)

    def read(self, day: str) -> Iterator[HistoryEntry | RunRecord]:
        for path in self._line_files(day):
            with path.open("rb") as file:
                for number, text in enumerate(file, 1):
                    try:
                        line = _Line.model_validate_json(text.removeprefix(b"\xef\xbb\xbf"))
                    except ValidationError:
                        if text.strip():
                            log.warning(
                                "%s:%d: is cut short or of a later format: skipped", path, number
                            )
                        continue
                    yield from filter(None, (line.entry, line.run))

    def line_bytes(self, day: str) -> int:
        return sum(it.stat().st_size for it in self._line_files(day))

    def picture_count(self, day: str) -> int:
        return sum(1 for _ in (self.folder / day).glob("[!.]*.jpg"))

    def remove(self, day: str) -> None:
        shutil.rmtree(self.folder / day)

    def _line_files(self, day: str) -> list[Path]:
        return sorted((self.folder / day).glob("[!.]*.jsonl"))
