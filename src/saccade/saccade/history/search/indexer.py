"""Brings the index up to date with the home's bags, a small step at a time."""

import fcntl
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from saccade.history.search import folder_of, sources
from saccade.history.search.backlog import (
    TEXT,
    Pass,
    backlog_of,
    bags_of,
    forget_gone,
    keep_place,
)
from saccade.history.search.database import Database, noted_as, trim, value
from saccade.history.search.moments import IndexPhase, IndexProgress
from saccade.history.search.part_reading import PartReading
from saccade.history.search.picture_pass import (
    Embed,
    Samplers,
    index_pictures,
    mask_stale_pictures,
    samplers_for,
)
from saccade.history.search.text_pass import index_text, mask_stale_text
from saccade.settings import Settings
from saccade_core.errors import BadInput, Unavailable

GB = 10**9
MOST_OF_THE_DISK = 0.1
SAMPLERS_KEPT = 4  # parts: the one being recorded, and those of the backlog that were broken off
HURRY = "hurry.lock"

log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, settings: Settings, embed: Embed) -> None:
        self.share = 0.0  # of the recorded bytes, as of the last step
        self._settings, self._home, self._embed = settings, Path(settings.home), embed
        self._samplers: dict[Path, tuple[int, Samplers]] = {}  # with the place that they are at

    def steps(self, database: Database) -> Iterator[None]:
        """Over what is recorded now. It may be left after any step. Raises `Unavailable`."""
        disk_bytes = shutil.disk_usage(folder_of(self._home)).total
        cap_bytes = min(self._settings.search_cap_gb * GB, MOST_OF_THE_DISK * disk_bytes)
        trim(database, round(cap_bytes))
        for _ in self._steps(database):
            trim(database, round(cap_bytes))
            yield

    def _steps(self, database: Database) -> Iterator[None]:
        # The sizes come first: a bag that names no sensor after that had no frame by then.
        backlog = backlog_of(database, self._home)
        sources.note_bags(database, bags_of(self._home))
        forget_gone(database, self._home)
        by_bag: dict[str, dict[str, sources.IndexedSource]] = {}
        for source in sources.guarded(database, self._settings).values():
            by_bag.setdefault(source.bag, {})[source.source.name] = source
        self.share = backlog.share
        yield from mask_stale_text(database)
        for it in backlog.passes:
            before = self.share
            for share in self._read(database, it, by_bag.get(it.key[0], {})):
                self.share = min(1.0, before + (share - it.share) * it.weight / backlog.weight)
                yield
        yield from mask_stale_pictures(database, self._embed)

    def _read(
        self, database: Database, it: Pass, known: dict[str, sources.IndexedSource]
    ) -> Iterator[float]:
        place = it
        try:
            reading = PartReading(database, it, known)
            if known:
                for _ in index_text(reading) if it.kind == TEXT else self._pictures(reading):
                    place = reading.place
                    yield place.share
                return
        except Unavailable:
            raise
        except BadInput as error:
            if it.kind == TEXT and it.path.exists():
                log.warning("%s. What follows in it is not searched", error)
        keep_place(database, place._replace(share=1.0), finished=True)
        yield 1.0

    def _pictures(self, reading: PartReading) -> Iterator[None]:
        it = reading.place
        after_ns, samplers = self._samplers.pop(it.path, (None, None))
        if samplers is None or after_ns != it.after_ns:
            samplers = samplers_for(it)
        for _ in index_pictures(reading, samplers, self._embed):
            self._samplers[it.path] = reading.place.after_ns, samplers
            if len(self._samplers) > SAMPLERS_KEPT:
                del self._samplers[next(iter(self._samplers))]
            yield
            del self._samplers[it.path]  # a step that fails leaves them ahead of the index
        self._samplers[it.path] = reading.place.after_ns, samplers


def counts(database: Database) -> tuple[int, int]:
    """Of frames and of texts."""
    frames, texts = (value(database, f"SELECT count(*) FROM {it}") for it in ("frames", "texts"))
    return frames, texts


def progress_of(database: Database, home: Path) -> IndexProgress:
    backlog = backlog_of(database, home)
    frames, texts = counts(database)
    stale = value(database, "SELECT count(*) FROM frames WHERE stale")
    if is_hurried(home):
        phase = IndexPhase(noted_as(database, "phase") or IndexPhase.INDEXING)
    else:
        phase = (
            IndexPhase.BEHIND
            if stale or any(it.share < 1 for it in backlog.passes)
            else IndexPhase.READY
        )
    share = backlog.share * (1 - stale / max(1, frames))
    return IndexProgress(phase, share, frames, texts, noted_as(database, "fault") or "")


@contextmanager
def hurrying(home: Path) -> Iterator[bool]:
    """Whether this process may index at full speed. Meanwhile an agent's indexer rests."""
    with (folder_of(home) / HURRY).open("a") as lock:
        taken = False
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            taken = True
        yield taken


def is_hurried(home: Path) -> bool:
    with suppress(FileNotFoundError), (folder_of(home) / HURRY).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
