"""Brings the index up to date with the archive and the bags, and the archive with the bags.

Each step is one transaction under the archive's lock. It writes the plain files first, so after a
kill the step is only done again.
"""

import contextlib
import hashlib
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from saccade.bag import directory
from saccade.bag.part import number_of
from saccade.bag.reader import Bag
from saccade.history import database
from saccade.history.archive import Archive, day_of
from saccade.history.entries import Ending, HistoryEntry, RunRecord
from saccade.history.extraction import BagProgress, Extracted, PartReader
from saccade.home import files
from saccade.home.folder import GUEST_MARK
from saccade_core.errors import BadInput

LINES_SHARE = 0.1  # of the cap; pictures have the rest


class BagOnDisk(NamedTuple):
    folder: Path
    sizes: dict[str, int]  # of its parts, by name

    @classmethod
    def at(cls, folder: Path) -> "BagOnDisk":
        sizes = {}
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            for it in listing:
                if it.name.endswith(".mcap") and not it.name.startswith("."):
                    with contextlib.suppress(FileNotFoundError):
                        if size := it.stat().st_size:  # an empty one has only just been begun
                            sizes[it.name] = size
        return cls(folder, sizes)

    @property
    def key(self) -> str:
        """Its folder's name, which need not be UTF-8."""
        return os.fsencode(self.folder.name).hex()

    @property
    def stamp(self) -> str:
        return hashlib.blake2b(repr(sorted(self.sizes.items())).encode(), digest_size=8).hexdigest()


class Changed(NamedTuple):
    growing: bool
    part: str  # a name, which starts with its run's date
    folder: Path


def folder_named(key: str) -> str:
    return os.fsdecode(bytes.fromhex(key))


class Updater:
    """Raises `OSError`, `BadInput` and `database.Unusable`."""

    def __init__(self, home: Path) -> None:
        self._bags, self._index, self._archive = home / "bags", home / database.NAME, Archive(home)
        self._compared: dict[str, int] = {}  # the days, as they were when last compared

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with files.locked(self._archive.folder), database.opened(self._index) as db:
            yield db

    def start_anew(self, unusable: database.UnusableIndex) -> None:
        """Unless another process has replaced that index meanwhile."""
        with files.locked(self._archive.folder):
            if database.identity_of(self._index) in (None, unusable.identity):
                database.create(self._index)

    def load_archive(self) -> None:
        """The days that differ from the index. Where a person has erased lines, it is built anew,
        so that no word of them stays in its file."""
        days = self._archive.days()
        with database.opened(self._index) as db:
            known = _days_in(db)
            due = [it for it in days if it not in known or days[it] != self._compared.get(it)]
            differing = [it for it in due if not self._is_abreast(db, it)]
        for day in sorted({*differing, *known.keys() - days.keys()}, reverse=True):
            with self.writing() as db:  # another writer may have been half way
                indexed_bytes = _days_in(db).get(day)
                is_there = (self._archive.folder / day).is_dir()
                if indexed_bytes is not None and (
                    not is_there or self._archive.line_bytes(day) < indexed_bytes
                ):
                    raise database.UnusableIndex(database.identity_of(self._index))
                if is_there and not self._is_abreast(db, day):
                    self._load_day(db, day)
        self._compared = days

    def _is_abreast(self, db: sqlite3.Connection, day: str) -> bool:
        indexed = db.execute("SELECT line_bytes FROM days WHERE name = ?", (day,)).fetchone()
        pictured = "SELECT count(*) FROM entries WHERE picture_bytes > 0 AND day = ?"
        with contextlib.suppress(FileNotFoundError):
            return bool(
                indexed == (self._archive.line_bytes(day),)
                and db.execute(pictured, (day,)).fetchone()[0] <= self._archive.picture_count(day)
            )
        return False

    def _load_day(self, db: sqlite3.Connection, day: str) -> None:
        for it in self._archive.read(day):
            if isinstance(it, HistoryEntry):
                picture = self._archive.picture_path(day, it.run, it.id)
                database.put_entry(db, it, day, picture.stat().st_size if picture.exists() else 0)
            elif not (known := database.run_of(db, it.id)) or known.last_ns <= it.last_ns:
                database.put_run(db, it, day)
        row = day, self._archive.line_bytes(day)
        db.execute("INSERT OR REPLACE INTO days VALUES (?, ?)", row)
        _changed(db, relink=True)

    def backlog(self) -> list[Changed]:
        """Those that are being recorded first, then the newest. It forgets those that are gone."""
        with database.opened(self._index) as db:
            known = {it[0]: it[1:] for it in db.execute("SELECT folder, stamp, idle FROM bags")}
        changed = []
        for bag in map(BagOnDisk.at, self._bags.glob("[!.]*")):
            if bag.sizes:
                stamp, was_idle = known.pop(bag.key, ("", True))
                if stamp != bag.stamp or (not was_idle and _is_idle(bag.folder)):
                    changed.append(Changed(not _is_idle(bag.folder), max(bag.sizes), bag.folder))
        if known:
            with self.writing() as db:
                db.executemany("DELETE FROM bags WHERE folder = ?", [(it,) for it in known])
                _changed(db, relink=False)
        return sorted(changed, reverse=True)

    def read_on(self, folder: Path) -> Iterator[None]:
        """Reads all that the bag has now, and yields after each part but the last."""
        begun = BagOnDisk.at(folder).sizes.keys()
        done: set[str] = set()  # so that a part which keeps growing is read once
        while self._step(folder, begun - done, done):
            yield

    def _step(self, folder: Path, names: set[str], done: set[str]) -> bool:
        """Whether more is to be read."""
        with self.writing() as db:
            idle = _is_idle(folder)  # first: a recorder lets go only after its last write
            on_disk = BagOnDisk.at(folder)
            try:
                bag = _opened(on_disk)
                row = db.execute("SELECT progress, run FROM bags WHERE folder = ?", (on_disk.key,))
                stored, run_id = row.fetchone() or ("", "")
                known = run_id == bag.run_id
                progress = (
                    BagProgress.model_validate_json(stored) if known else BagProgress.start(bag)
                )
            except BadInput as error:
                if isinstance(error.__context__, OSError):
                    raise error.__context__ from None
                _put_bag(db, on_disk, None, idle=idle, whole=True)  # another program's, or too new
                return False
            progress.parts = {it: at for it, at in progress.parts.items() if it in on_disk.sizes}
            sizes = on_disk.sizes.items()
            unread = {name for name, size in sizes if not progress.has_read(name, size)}
            due = [it for it in bag.files if it.name in unread & names]
            for file in due[:1]:
                self._add(db, PartReader(bag, file, progress).read(), idle=idle)
                done.add(file.name)
                unread.remove(file.name)
            _put_bag(db, on_disk, progress, idle=idle, whole=not unread)
            if not known:
                _changed(db, relink=False)
            is_guest = GUEST_MARK in bag.files[0].name and (self._bags / bag.run_id).exists()
            if progress.run.started_ns and not (is_guest or (idle and unread)):
                self._note_run(db, progress.run_so_far(idle=idle))
            return len(due) > 1

    def _add(self, db: sqlite3.Connection, found: Iterable[Extracted], *, idle: bool) -> None:
        new: dict[str, tuple[HistoryEntry, int]] = {}
        for entry, picture in found:
            if not db.execute("SELECT 1 FROM entries WHERE id = ?", (entry.id,)).fetchone():
                if picture:  # a power cut may follow an incident; old bags have too many to wait
                    self._archive.add_picture(entry, picture, durable=not idle)
                new.setdefault(entry.id, (entry, len(picture)))
        by_day = defaultdict(list)
        for entry, picture_bytes in new.values():
            by_day[day := day_of(entry.logged_ns), entry.run].append(entry)
            database.put_entry(db, entry, day, picture_bytes)
        for (day, run_id), entries in by_day.items():
            _count(db, day, self._archive.add(day, run_id, entries))
            _changed(db, relink=idle)

    def _note_run(self, db: sqlite3.Connection, run: RunRecord) -> None:
        """What is left of a pruned bag, or a copy of half of one, knows less than the archive."""
        known, day = database.run_of(db, run.id), day_of(run.last_ns)
        if known:
            if run.last_ns < known.last_ns:
                return
            watches = tuple({it.name: it for it in (*known.watches, *run.watches)}.values())
            started_ns = min(known.started_ns, run.started_ns)
            run = run.model_copy(update={"started_ns": started_ns, "watches": watches})
            if run.ending is Ending.RUNNING and day == day_of(known.last_ns):
                moving = {"last_ns": run.last_ns, "origin_ns": run.origin_ns}
                known = known.model_copy(update=moving)
        database.put_run(db, run, day)
        if run != known:
            _count(db, day, self._archive.add(day, run.id, [run]))
            _changed(db, relink=False)

    def trim(self, cap_bytes: int) -> bool:
        """The oldest pictures go first, and whole days only once the lines outgrow their share.
        Gives whether anything went."""
        with self.writing() as db:
            days = db.execute("SELECT name, line_bytes FROM days ORDER BY name DESC").fetchall()
            line_bytes, old_days = sum(size for _, size in days), []
            while line_bytes > LINES_SHARE * cap_bytes:
                day, size = days.pop()
                line_bytes -= size
                old_days.append(day)
                db.execute("DELETE FROM entries WHERE day = ?", (day,))
                db.execute("DELETE FROM runs WHERE day = ?", (day,))
                db.execute("DELETE FROM days WHERE name = ?", (day,))
            pictured = "FROM entries WHERE picture_bytes > 0"
            (picture_bytes,) = db.execute(f"SELECT total(picture_bytes) {pictured}").fetchone()
            excess, old_pictures = line_bytes + picture_bytes - cap_bytes, []
            oldest = f"SELECT id, run, day, picture_bytes {pictured} ORDER BY day, logged_ns"
            with contextlib.closing(db.execute(oldest)) as pictures:
                while excess > 0:
                    entry_id, run_id, day, size = pictures.fetchone()
                    self._archive.picture_path(day, run_id, entry_id).unlink(missing_ok=True)
                    old_pictures.append((entry_id,))
                    excess -= size
            db.executemany("UPDATE entries SET picture_bytes = 0 WHERE id = ?", old_pictures)
            if old_days or old_pictures:
                _changed(db, relink=bool(old_days))
            db.commit()  # a day that outlasts a kill here is loaded, and then trimmed, again
            for day in old_days:
                self._archive.remove(day)
        return bool(old_days or old_pictures)


def _opened(on_disk: BagOnDisk) -> Bag:
    """By any part that is whole at its start, so that a damaged first one hides no other."""
    paths = sorted((on_disk.folder / it for it in on_disk.sizes), key=number_of)
    for path in paths[:-1]:
        with contextlib.suppress(BadInput):
            return Bag(path).only(paths)
    return Bag(paths[-1] if paths else on_disk.folder).only(paths)


def _is_idle(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return directory.is_idle(folder)
    return True


def _days_in(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT name, line_bytes FROM days"))


def _count(db: sqlite3.Connection, day: str, added_bytes: int) -> None:
    db.execute(
        "INSERT INTO days VALUES (?, ?) "
        "ON CONFLICT DO UPDATE SET line_bytes = line_bytes + excluded.line_bytes",
        (day, added_bytes),
    )


def _put_bag(
    db: sqlite3.Connection, bag: BagOnDisk, progress: BagProgress | None, *, idle: bool, whole: bool
) -> None:
    run_id, stored = (progress.run.id, progress.model_dump_json()) if progress else ("", "")
    row = bag.key, run_id, bag.stamp if whole else "", idle, stored
    db.execute("INSERT OR REPLACE INTO bags VALUES (?, ?, ?, ?, ?)", row)


def _changed(db: sqlite3.Connection, *, relink: bool) -> None:
    """With `relink`, corrections are to look for their entries again."""
    database.revise(db)
    if relink:
        db.execute("UPDATE state SET corrections = ''")
