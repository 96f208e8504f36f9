"""The index's file: its tables, its cap, and its replacement when it is damaged."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any, TypeVar

import sqlite_vec

from saccade.home.files import locked
from saccade_core.errors import Unavailable
from saccade_core.incidents import Pose

NAME = "index.sqlite"
VERSION = 1  # raised with the tables or the model
BUSY_S = 120.0  # another writer may be of the lowest priority, on a busy machine
PAGE_BYTES = 16384
DROPPED_AT_ONCE = 100

T = TypeVar("T")
Database = sqlite3.Connection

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
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Han


def spaced(text: str) -> str:
    """Where a script has no spaces, each character is a word, and so a word is a phrase."""
    return _UNSPACED.sub(r" \g<0> ", text)


def with_database(folder: Path, work: Callable[[Database], T]) -> T:
    """If the file turns out damaged, `work` starts again on an empty one. Raises `Unavailable`."""
    path = folder / NAME
    try:
        try:
            with closing(_opened(path)) as database:
                return work(database)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
        for ending in ("-wal", "-shm", ""):
            Path(f"{path}{ending}").unlink(missing_ok=True)
        with closing(_opened(path)) as database:
            return work(database)
    except sqlite3.OperationalError as error:
        raise Unavailable(f"{path}: cannot be used: {error}") from None


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    if code := getattr(error, "sqlite_errorcode", None):
        return code & 0xFF in _DAMAGE
    return isinstance(error, sqlite3.OperationalError)  # garbled text, which fails in Python


def _opened(path: Path) -> Database:
    database = sqlite3.connect(path, BUSY_S, isolation_level=None)
    try:
        _prepare(database, path)
    except BaseException:
        database.close()
        raise
    return database


def _prepare(database: Database, path: Path) -> None:
    database.row_factory = sqlite3.Row
    database.enable_load_extension(True)
    sqlite_vec.load(database)
    database.enable_load_extension(False)
    database.create_function("spaced", 1, spaced, deterministic=True)
    version = value(database, "PRAGMA user_version")
    if version > VERSION:
        raise Unavailable(f"{path}: is of a later release: upgrade saccade, or delete it")
    if not version:
        with locked(path.parent):
            if not value(database, "PRAGMA user_version"):  # another process may have come first
                database.executescript(_TABLES)
    database.execute("PRAGMA synchronous = NORMAL")  # a power cut loses only the last frames
    database.execute("PRAGMA secure_delete = ON")  # or what a mask blanks would stay in the file
    database.execute(f"PRAGMA journal_size_limit = {256 * PAGE_BYTES}")


@contextmanager
def writing(database: Database) -> Iterator[None]:
    """All or nothing. Nothing slow may happen in it, as other writers wait."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def value(database: Database, query: str, *arguments: object) -> Any:
    """None if there is no row."""
    row = database.execute(query, arguments).fetchone()
    return row[0] if row else None


def note(database: Database, name: str, noted: object) -> None:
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
    while value(database, "PRAGMA page_count") * PAGE_BYTES > cap_bytes:
        if not value(database, "PRAGMA freelist_count"):
            with writing(database):
                if (until_ns := value(database, oldest, DROPPED_AT_ONCE)) is None:
                    return
                for table in ("frames", "texts"):
                    database.execute(f"DELETE FROM {table} WHERE log_ns <= ?", (until_ns,))
                note(database, "horizon_ns", max(until_ns, horizon_ns(database)))
                # A deletion alone makes the index of words larger.
                database.execute("INSERT INTO words (words, rank) VALUES ('merge', -16)")
        database.executescript("PRAGMA incremental_vacuum")


def stored_pose(pose: Pose | None) -> str | None:
    return None if pose is None else json.dumps(astuple(pose))


def read_pose(stored: str | None) -> Pose | None:
    return Pose(*json.loads(stored)) if stored else None
