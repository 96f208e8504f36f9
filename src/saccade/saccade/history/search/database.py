"""The index's file: its tables, its cap, and its replacement when it is damaged."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, TypeVar

import apsw  # Python's own `sqlite3` is often too old to erase a deleted text from its index

from saccade.home.files import locked
from saccade_core.errors import Unavailable
from saccade_core.incidents import Pose

NAME = "index.sqlite"
VERSION = 1  # raised with the tables or the model
BUSY_MS = 120_000  # another writer may be of the lowest priority, on a busy machine
PAGE_BYTES = 8192  # smaller ones slow a search; larger ones waste room round each picture
DROPPED_AT_ONCE = 10

T = TypeVar("T")
Database = apsw.Connection

# `log_ns` is when a message was recorded. It orders a bag, and so makes a repeated write harmless.
# A `stale` row shows what a later mask hides, and is in no result until that has been blanked.
_TABLES = f"""
PRAGMA page_size = {PAGE_BYTES};
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE notes (name TEXT PRIMARY KEY, value);
CREATE TABLE sources (
  id INTEGER PRIMARY KEY, bag TEXT, run TEXT, name TEXT, began_ns INT, source TEXT,
  recorded_masks TEXT, masks TEXT DEFAULT '[]', UNIQUE (bag, name));
CREATE TABLE passes (
  bag TEXT, part INT, kind TEXT, after_ns INT, origin_ns INT, share REAL, stamp TEXT,
  PRIMARY KEY (bag, part, kind));
CREATE TABLE frames (
  id INTEGER PRIMARY KEY AUTOINCREMENT, source INT, stale INT, unix_ns INT, last_ns INT,
  vector BLOB, log_ns INT, part INT, t REAL, last_t REAL, pose TEXT, UNIQUE (log_ns, source));
CREATE INDEX frames_in_time ON frames (source, t);
CREATE INDEX stale_frames ON frames (id) WHERE stale;
CREATE TABLE pictures (id INTEGER PRIMARY KEY, width INT, height INT, jpeg BLOB);
CREATE TRIGGER frame_dropped AFTER DELETE ON frames BEGIN
  DELETE FROM pictures WHERE id = old.id; END;
CREATE TABLE texts (
  id INTEGER PRIMARY KEY, source INT, stale INT, unix_ns INT, log_ns INT, part INT, t REAL,
  pose TEXT, kind TEXT, text TEXT, boxes TEXT, incident TEXT, local_only INT,
  UNIQUE (log_ns, source));
CREATE INDEX stale_texts ON texts (id) WHERE stale;
CREATE VIRTUAL TABLE words USING fts5(
  text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN
  INSERT INTO words (rowid, text) VALUES (new.id, spaced(new.text)); END;
CREATE TRIGGER text_dropped AFTER DELETE ON texts BEGIN
  INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, spaced(old.text)); END;
CREATE TRIGGER text_changed AFTER UPDATE OF text ON texts BEGIN
  INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, spaced(old.text));
  INSERT INTO words (rowid, text) VALUES (new.id, spaced(new.text)); END;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, UnicodeDecodeError, json.JSONDecodeError)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Han


def spaced(text: str) -> str:
    """Where a script has no spaces, each character is a word, and so a word is a phrase."""
    return _UNSPACED.sub(r" \g<0> ", text)


def with_database(folder: Path, work: Callable[[Database], T]) -> T:
    """If the file turns out damaged, `work` starts again on an empty one. Raises `Unavailable`."""
    path = folder / NAME
    try:
        with suppress(*_DAMAGE), _opened(path) as database:
            return work(database)
        for ending in ("-wal", "-shm", ""):
            Path(f"{path}{ending}").unlink(missing_ok=True)
        with _opened(path) as database:
            return work(database)
    except apsw.Error as error:
        raise Unavailable(f"{path}: cannot be used: {error}") from None


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    with closing(apsw.Connection(str(path))) as database:
        database.set_busy_timeout(BUSY_MS)
        database.create_scalar_function(
            "spaced", lambda *it: spaced(str(it[0])), 1, deterministic=True
        )
        if (version := database.pragma("user_version")) > VERSION:
            raise Unavailable(f"{path}: is of a later release: upgrade saccade, or delete it")
        if not version:
            with locked(path.parent):
                if not database.pragma("user_version"):  # another process may have come first
                    database.execute(_TABLES).fetchall()
        database.pragma("synchronous", "NORMAL")  # a power cut loses only the last frames
        database.pragma("secure_delete", "ON")  # or what a mask blanks would stay in the file
        database.pragma("journal_size_limit", 256 * PAGE_BYTES)
        yield database


@contextmanager
def writing(database: Database) -> Iterator[None]:
    """All or nothing. Nothing slow may happen in it, as other writers wait."""
    try:
        database.execute("BEGIN IMMEDIATE")
        yield
        database.execute("COMMIT")
    finally:
        if database.in_transaction:
            database.execute("ROLLBACK")


def rows(database: Database, query: str, *arguments: Any) -> list[Any]:
    """Each as a tuple."""
    return database.execute(query, arguments).fetchall()


def records(database: Database, query: str, *arguments: Any) -> list[dict[str, Any]]:
    """Each by the names of its columns."""
    cursor = database.execute(query, arguments)
    return [
        dict(zip((it for it, _ in cursor.get_description()), row, strict=True)) for row in cursor
    ]


def value(database: Database, query: str, *arguments: Any) -> Any:
    """None if there is no row."""
    found = rows(database, query, *arguments)
    return found[0][0] if found else None


def note(database: Database, name: str, noted: str | int) -> None:
    if noted != noted_as(database, name):
        database.execute("REPLACE INTO notes VALUES (?, ?)", (name, noted))


def noted_as(database: Database, name: str) -> Any:
    return value(database, "SELECT value FROM notes WHERE name = ?", name)


def horizon_ns(database: Database) -> int:
    """What was recorded up to then has been dropped for room, and is not indexed again."""
    return int(noted_as(database, "horizon_ns") or 0)


def trim(database: Database, cap_bytes: int) -> None:
    """Drops the oldest moments until it fits."""
    oldest = """SELECT max(log_ns) FROM (
        SELECT log_ns FROM frames UNION ALL SELECT log_ns FROM texts ORDER BY log_ns LIMIT ?)"""
    while database.pragma("page_count") * PAGE_BYTES > cap_bytes:
        if not database.pragma("freelist_count"):
            with writing(database):
                if (until_ns := value(database, oldest, DROPPED_AT_ONCE)) is None:
                    return
                for table in ("frames", "texts"):
                    database.execute(f"DELETE FROM {table} WHERE log_ns <= ?", (until_ns,))
                note(database, "horizon_ns", max(until_ns, horizon_ns(database)))
        database.pragma("incremental_vacuum")


def stored_pose(pose: Pose | None) -> str | None:
    return None if pose is None else json.dumps(astuple(pose))


def read_pose(stored: str | None) -> Pose | None:
    return Pose(*json.loads(stored)) if stored else None
