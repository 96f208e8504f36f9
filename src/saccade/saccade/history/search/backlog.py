"""The passes over the home's bags that are still to be made."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from saccade.bag.directory import PRUNED_ENDING, pruned_mark
from saccade.bag.part import number_of
from saccade.history.search import folder_of
from saccade.history.search.database import Database, horizon_ns, records, rows, writing
from saccade.home.folder import GUEST_MARK

TEXT, PICTURES = "text", "pictures"
WEIGHTS = {TEXT: 0.02, PICTURES: 0.98}  # roughly, of the time
MARK_KEPT_S = 86_400  # another process may still be reading the part that was pruned
_FORGET = "DELETE FROM passes WHERE bag = ? AND part = ? RETURNING 1"
_ERASE = "DELETE FROM {} WHERE source IN (SELECT id FROM sources WHERE bag = ?) AND (part = ? OR ?)"


class Pass(NamedTuple):
    """One reading of one part, for its text or for its pictures."""

    path: Path
    kind: str
    size_bytes: int
    changed_ns: int
    after_ns: int = 0  # what was recorded up to then is indexed
    origin_ns: int = 0  # a played recording's own clock at the run's time 0, as it stood then
    share: float = 0.0

    @property
    def key(self) -> tuple[str, int, str]:
        return self.path.parent.name, number_of(self.path), self.kind

    @property
    def stamp(self) -> str:
        return f"{self.size_bytes} {self.changed_ns}"

    @property
    def weight(self) -> float:
        return self.size_bytes * WEIGHTS[self.kind]


class Backlog(NamedTuple):
    passes: list[Pass]  # the text first, as it needs no model; the newest first
    weight: float  # of all passes, made or not

    @property
    def share(self) -> float:
        left = sum(it.weight * (1 - it.share) for it in self.passes)
        return max(0.0, 1 - left / self.weight) if self.weight else 1.0


def bags_of(home: Path) -> list[Path]:
    """A host that joined a run has recorded the same frames as the run's own."""
    folders = {it.name: it for it in home.glob("bags/*/")}
    return [
        folder
        for name, folder in folders.items()
        if GUEST_MARK not in name or name.partition(GUEST_MARK)[0] not in folders
    ]


def backlog_of(database: Database, home: Path) -> Backlog:
    """It opens no bag."""
    made = {
        (it["bag"], it["part"], it["kind"]): it for it in records(database, "SELECT * FROM passes")
    }
    passes, weight, dropped_ns = [], 0.0, horizon_ns(database)
    for path in (it for bag in bags_of(home) for it in bag.glob("*.mcap")):
        with suppress(OSError):  # it has just been pruned
            found = path.stat()
            weight += found.st_size
            for kind in WEIGHTS if found.st_size and found.st_mtime_ns > dropped_ns else ():
                it = Pass(path, kind, found.st_size, found.st_mtime_ns)
                if not (row := made.get(it.key)):
                    passes.append(it)
                elif row["stamp"] != it.stamp:
                    passes.append(Pass(*it[:4], row["after_ns"], row["origin_ns"], row["share"]))
    # A run's id starts with its date, which pruning and copying leave as it is.
    passes.sort(key=lambda it: (it.kind == TEXT, it.key), reverse=True)
    return Backlog(passes, weight)


def keep_place(database: Database, it: Pass, *, finished: bool) -> None:
    """A part that has grown since, or has been repaired, is read on from there."""
    place = it.after_ns, it.origin_ns, it.share, it.stamp if finished else ""
    database.execute("REPLACE INTO passes VALUES (?, ?, ?, ?, ?, ?, ?)", (*it.key, *place))


def forget_gone(database: Database, home: Path) -> None:
    """Moments outlast a part that was pruned, and go with one that a person has deleted.

    Its sensors stay known, as their masks and local-only marks hold for earlier runs.
    """
    began, indexed = time.time(), rows(database, "SELECT DISTINCT bag, part FROM passes")
    bags = {it.name: {*map(number_of, it.glob("*.mcap"))} for it in bags_of(home)}
    for bag, part in indexed:
        if part not in bags.get(bag, ()):
            with writing(database):
                listed = rows(database, _FORGET, bag, part)  # or another process has come first
                if listed and not pruned_mark(home / "bags" / bag, part).exists():
                    for table in ("frames", "texts"):
                        database.execute(_ERASE.format(table), (bag, part, bag not in bags))
    for mark in folder_of(home).glob(f"*{PRUNED_ENDING}"):
        with suppress(OSError):
            if mark.stat().st_mtime < began - MARK_KEPT_S:
                mark.unlink()
