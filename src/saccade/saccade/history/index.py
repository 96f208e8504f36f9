"""The history of a home: kept up to date, and asked."""

import contextlib
import logging
import math
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from saccade.bag.directory import PICTURES
from saccade.bag.part import Part, number_of
from saccade.history import correction_rows, database
from saccade.history.archive import Archive, day_of
from saccade.history.conditions import as_text, bounded, condition_of
from saccade.history.entries import Correction, Ending, EntryKind, Filter, HistoryEntry, RunRecord
from saccade.history.updating import Updater, folder_named
from saccade.home.folder import GUEST_MARK
from saccade_core.errors import BadInput, quoted

QUARTER_S = 900  # every zone's hours start on one
REBUILD_FIRST_S = 0.5  # what a question waits for an index that is not there
MOST_NAMED = 5
_ENTRIES = (
    "SELECT json, picture_bytes, (SELECT json FROM corrections WHERE entry = entries.id) "
    "FROM entries"
)

_T = TypeVar("_T")
log = logging.getLogger(__name__)


class PlaceInBag(NamedTuple):
    bag: Path
    part: Path
    pictures: bool  # they have not been pruned


class History:
    """For any thread, beside any number of other processes. Each method may raise `BadInput`."""

    def __init__(self, home: Path) -> None:
        self.home, self._index = home, home / database.NAME
        self._updater, self._archive = Updater(home), Archive(home)
        self._checked = False
        self._unreadable: set[Path] = set()

    def update(
        self, within_s: float = math.inf, progress: Callable[[int, int], None] | None = None
    ) -> bool:
        """Reads what is new, the newest bag first. Gives False if time ran out before the end."""
        deadline = time.monotonic() + within_s
        return self._mended(lambda: self._update(deadline, progress or (lambda done, of: None)))

    def _update(self, deadline: float, progress: Callable[[int, int], None]) -> bool:
        if not self._checked:
            database.check(self._index)
            self._checked = True
        self._updater.load_archive()
        backlog, whole = self._updater.backlog(), True
        for done, bag in enumerate(backlog):
            progress(done, len(backlog))
            # One that keeps growing is always due, and must not use up the turn of the others.
            late = done and not backlog[done - 1].growing and time.monotonic() > deadline
            if late or any(time.monotonic() > deadline for _ in self._read_on(bag.folder)):
                whole = False
                break
        correction_rows.refresh(self.home, self._updater)
        return whole

    def _read_on(self, folder: Path) -> Iterator[None]:
        """A bag that cannot be read does not hold up the others."""
        try:
            yield from self._updater.read_on(folder)
        except OSError as error:
            if not Path(error.filename or "").is_relative_to(folder):
                raise
            if not isinstance(error, FileNotFoundError) and folder not in self._unreadable:
                self._unreadable.add(folder)
                log.warning("%s: is left out of the history: %s", folder, error.strerror)

    def save(self, bag: Path) -> None:
        """When it returns, all that the history takes from this bag is in the archive."""

        def read() -> None:
            self._updater.load_archive()
            for _ in self._updater.read_on(bag):
                pass

        self._mended(read)

    def trim(self, cap_bytes: int) -> bool:
        return self._mended(lambda: self._updater.trim(cap_bytes))

    def _mended(self, work: Callable[[], _T]) -> _T:
        try:
            for _ in range(3):
                try:
                    return work()
                except database.UnusableIndex as unusable:
                    self._updater.start_anew(unusable)
        except OSError as error:
            raise BadInput(
                f"{error.filename or self._archive.folder}: {error.strerror}, so the history "
                "cannot be brought up to date"
            ) from None
        raise BadInput(f"{self._index}: is damaged again as soon as it is rebuilt: check its disk")

    def _ask(self, question: Callable[[sqlite3.Connection], _T]) -> _T:
        rebuild_s: float | None = None

        def answer() -> _T:
            nonlocal rebuild_s
            if rebuild_s is not None:
                self.update(rebuild_s)
            rebuild_s = math.inf if self._index.exists() else REBUILD_FIRST_S
            with database.opened(self._index) as db:
                return question(db)

        return self._mended(answer)

    def _rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        return self._ask(lambda db: db.execute(query, values).fetchall())

    def revision(self) -> int:
        """Changes whenever an answer would."""
        return int(self._rows("SELECT revision FROM state")[0][0])

    def entries(
        self, wanted: Filter | None = None, limit: int | None = None, after: str = ""
    ) -> list[HistoryEntry]:
        """The newest first. `after` is the `cursor` of the last entry of the page before."""
        where, values = condition_of(wanted or Filter())
        if after:
            at_ns, _, entry_id = after.partition(":")
            if not at_ns.removeprefix("-").isdecimal():
                raise BadInput(f"{quoted(after)} is no place in the history")
            where += " AND (unix_ns, id) < (?, ?)"
            values += [bounded(int(at_ns)), as_text(entry_id)]
        order = "ORDER BY unix_ns DESC, id DESC LIMIT ?"
        return self._entries(f"{where} {order}", [*values, -1 if limit is None else limit])

    def _entries(self, clause: str, values: Sequence[object]) -> list[HistoryEntry]:
        query = f"{_ENTRIES} WHERE {clause}"
        return self._ask(lambda db: [_entry(*row) for row in db.execute(query, values)])

    def entry(self, entry_id: str) -> HistoryEntry:
        """By its id, or the start of that."""
        start = as_text(entry_id.strip().lower())
        clause = "id >= ? AND id < ? ORDER BY id LIMIT ?"
        found = self._entries(clause, [start, f"{start}\x7f", MOST_NAMED]) if start else []
        if not found:
            raise BadInput(f"the history has nothing with the id {quoted(entry_id)}")
        if len(found) > 1 and found[0].id != start:
            named = ", ".join(it.id for it in found)
            raise BadInput(f"{quoted(entry_id)} fits {named}: give more of the id")
        return found[0]

    def picture(self, entry: HistoryEntry) -> bytes:
        """A whole JPEG; empty if it has none, or the cap has taken it."""
        if entry.kind is EntryKind.CORRECTION:
            return correction_rows.picture_of(self.home, entry.id)
        with contextlib.suppress(OSError):
            path = self._archive.picture_path(day_of(entry.logged_ns), entry.run, entry.id)
            return path.read_bytes()
        return b""

    def place(self, entry: HistoryEntry) -> PlaceInBag | None:
        """None once its part has been pruned. A correction and a run get their bag's first."""
        if bag := self.bag(entry.run):
            number = "*" if entry.kind in (EntryKind.CORRECTION, EntryKind.RUN) else entry.part
            for part in sorted(bag.glob(f"*_{number}.mcap"), key=number_of):
                with contextlib.suppress(BadInput):
                    return PlaceInBag(bag, part, PICTURES not in Part(part).header)
        return None

    def bag(self, run_id: str) -> Path | None:
        rows = self._rows("SELECT run, folder FROM bags WHERE run = ?", [as_text(run_id)])
        return next((it for it in self._bags(rows).values() if it.exists()), None)

    def bags(self) -> dict[str, Path]:
        """Where each run's bag lies now. A run that is not here has been pruned."""
        return self._bags(self._rows("SELECT run, folder FROM bags WHERE run != ''"))

    def _bags(self, rows: list[Any]) -> dict[str, Path]:
        """The best comes last: the original before a copy, and that before a guest's."""
        named = [(run, folder_named(key)) for run, key in rows]
        named.sort(key=lambda it: (it[0] == it[1], not it[1].startswith(it[0] + GUEST_MARK)))
        return {run: self.home / "bags" / name for run, name in named}

    def count(self, wanted: Filter | None = None) -> int:
        where, values = condition_of(wanted or Filter())
        return int(self._rows(f"SELECT count(*) FROM entries WHERE {where}", values)[0][0])

    def quarters(self, wanted: Filter | None = None) -> dict[int, int]:
        """Counts by the Unix time, in seconds, at which each quarter of an hour starts."""
        where, values = condition_of(wanted or Filter())
        quarter = f"unix_ns / {QUARTER_S * 10**9} * {QUARTER_S}"
        query = f"SELECT {quarter}, count(*) FROM entries WHERE {where} GROUP BY 1 ORDER BY 1"
        return dict(self._rows(query, values))

    def hours(
        self, wanted: Filter | None = None, zone: tzinfo | None = None
    ) -> dict[datetime, int]:
        """Each has its offset, so the hour that comes twice in autumn is two."""
        counts: Counter[datetime] = Counter()
        for unix_s, count in self.quarters(wanted).items():
            there = datetime.fromtimestamp(unix_s, zone) if zone else _local(unix_s)
            counts[datetime.fromisoformat(there.replace(minute=0).isoformat())] += count
        return dict(counts)

    def days(self, wanted: Filter | None = None, zone: tzinfo | None = None) -> dict[date, int]:
        counts: Counter[date] = Counter()
        for hour, count in self.hours(wanted, zone).items():
            counts[hour.date()] += count
        return dict(counts)

    def runs(
        self, since_ns: float = -math.inf, until_ns: float = math.inf, limit: int | None = None
    ) -> list[RunRecord]:
        """Those that overlap the span, the newest first."""
        live = "id IN (SELECT run FROM bags WHERE NOT idle)"
        clause = f"started_ns <= ? AND (last_ns >= ? OR {live}) ORDER BY started_ns DESC LIMIT ?"
        span = [bounded(until_ns), bounded(since_ns), -1 if limit is None else limit]
        return self._runs(clause, span)

    def run(self, run_id: str) -> RunRecord | None:
        return next(iter(self._runs("id = ?", [as_text(run_id)])), None)

    def _runs(self, clause: str, values: Sequence[object]) -> list[RunRecord]:
        def run_of(stored: str, has_bag: bool) -> RunRecord:
            run = RunRecord.model_validate_json(stored)
            lost = run.ending is Ending.RUNNING and not has_bag
            return run.model_copy(update={"ending": Ending.KILLED}) if lost else run

        query = f"SELECT json, id IN (SELECT run FROM bags) FROM runs WHERE {clause}"
        return self._ask(lambda db: [run_of(*row) for row in db.execute(query, values)])

    def watches(self) -> list[str]:
        return self._distinct("watch")

    def rules(self) -> list[str]:
        return self._distinct("rule")

    def _distinct(self, column: str) -> list[str]:
        return sorted(it for (it,) in self._rows(f"SELECT DISTINCT {column} FROM entries") if it)

    def corrections(
        self, since_ns: float = -math.inf, until_ns: float = math.inf, run: str = ""
    ) -> list[Correction]:
        """By the moments that they are about, the newest first."""
        where, values = condition_of(Filter(since_ns, until_ns, run=run))
        query = f"SELECT json FROM corrections WHERE {where} ORDER BY unix_ns DESC"
        return self._ask(
            lambda db: [Correction.model_validate_json(it) for (it,) in db.execute(query, values)]
        )


def _entry(stored: str, picture_bytes: int, correction: str | None) -> HistoryEntry:
    marked = Correction.model_validate_json(correction) if correction else None
    more = {"has_picture": bool(picture_bytes), "correction": marked}
    return HistoryEntry.model_validate_json(stored).model_copy(update=more)


def _local(unix_s: int) -> datetime:
    return datetime.fromtimestamp(unix_s).astimezone()
