"""`history.sqlite`: its tables, and how it is opened. Nothing is in it alone."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from saccade.history.entries import EntryKind, HistoryEntry, RunRecord
from saccade.home.examples import key_of
from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import replacing

NAME = "history.sqlite"
VERSION = 1  # raise it with any change to the tables, or to what is read from a bag
BUSY_S = 30.0
_TABLES = f"""
PRAGMA user_version = {VERSION};
CREATE TABLE entries (
    id TEXT PRIMARY KEY, kind TEXT, unix_ns INTEGER, run TEXT, t REAL,
    watch TEXT, watch_key TEXT, words_key TEXT, rule TEXT, severity TEXT,
    day TEXT, logged_ns INTEGER, picture_bytes INTEGER, json TEXT
);
CREATE INDEX by_time ON entries (unix_ns, id, kind, watch_key, words_key, rule, severity, watch);
CREATE INDEX by_run ON entries (run, t);
CREATE INDEX pictures ON entries (day, logged_ns, picture_bytes) WHERE picture_bytes > 0;
CREATE TABLE runs (id TEXT PRIMARY KEY, started_ns INTEGER, last_ns INTEGER, day TEXT, json TEXT);
CREATE TABLE corrections (id TEXT PRIMARY KEY, entry TEXT, run TEXT, unix_ns INTEGER, json TEXT);
CREATE INDEX by_entry ON corrections (entry);
CREATE TABLE bags (folder TEXT PRIMARY KEY, run TEXT, stamp TEXT, idle INTEGER, progress TEXT);
CREATE TABLE days (name TEXT PRIMARY KEY, line_bytes INTEGER);
CREATE TABLE state (revision INTEGER, corrections TEXT);
INSERT INTO state VALUES (0, '');
"""
_NOT_DAMAGE = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_NOMEM),
}


class UnusableIndex(Exception):
    """The index is missing, damaged or of another version, and is to be built anew."""

    def __init__(self, identity: int | None) -> None:
        self.identity = identity


def identity_of(path: Path) -> int | None:
    """A new index takes the place of the old one as another file."""
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_ino
    return None


@contextlib.contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. No connection is kept, so the file may be deleted at any time."""
    if (identity := identity_of(path)) is None:
        raise UnusableIndex(identity)
    try:
        uri = f"{path.absolute().as_uri()}?mode=rw"
        with contextlib.closing(sqlite3.connect(uri, BUSY_S, uri=True)) as db, db:
            if db.execute("PRAGMA user_version").fetchone() != (VERSION,):
                raise UnusableIndex(identity)
            yield db
    except (ValidationError, UnicodeDecodeError):
        raise UnusableIndex(identity) from None
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _NOT_DAMAGE and identity_of(path) == identity:
            raise BadInput(f"{path}: cannot be used: {error}") from None
        raise UnusableIndex(identity) from None


def check(path: Path) -> None:
    with opened(path) as db:
        if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise UnusableIndex(identity_of(path))


def create(path: Path) -> None:
    """An empty one, in place of any other. Raises `OSError`."""
    with contextlib.closing(sqlite3.connect(":memory:")) as db, replacing(path) as file:
        db.executescript(_TABLES)
        revise(db)
        db.commit()
        file.write(db.serialize())
        Path(f"{path}-journal").unlink(missing_ok=True)


def revise(db: sqlite3.Connection) -> None:
    """In microseconds, so that it differs after a rebuild too, and JavaScript can hold it."""
    db.execute("UPDATE state SET revision = max(revision + 1, ?)", (time.time_ns() // 1000,))


def put_entry(
    db: sqlite3.Connection, it: HistoryEntry, day: str | None, picture_bytes: int = 0
) -> None:
    """`day` is the folder of the archive that has it."""
    keys = (key_of(words) if words else "" for words in (it.watch, it.words))
    db.execute(
        "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(it.id, it.kind.value, it.unix_ns, it.run, it.t, it.watch, *keys, it.rule),
            *(it.severity, day, it.logged_ns, picture_bytes),
            it.model_dump_json(exclude_defaults=True),
        ),
    )


def put_run(db: sqlite3.Connection, it: RunRecord, day: str) -> None:
    row = it.id, it.started_ns, it.last_ns, day, it.model_dump_json()
    db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", row)
    start = HistoryEntry(
        id=it.id,
        kind=EntryKind.RUN,
        run=it.id,
        t=0.0,
        unix_ns=it.started_ns,
        logged_ns=it.started_ns,
        text=", ".join(it.sensors),
        agent=it.agent,
    )
    put_entry(db, start, day)


def run_of(db: sqlite3.Connection, run_id: str) -> RunRecord | None:
    row = db.execute("SELECT json FROM runs WHERE id = ?", (run_id,)).fetchone()
    return RunRecord.model_validate_json(row[0]) if row else None
