"""Searches one home, for the command line, the page and assistants alike."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from saccade.history.search import folder_of, phrases, ranking, sources, thumbnails, vectors
from saccade.history.search.backlog import bags_of, forget_gone
from saccade.history.search.database import Database, note, rows, value, with_database
from saccade.history.search.indexer import Indexer, counts, hurrying, progress_of
from saccade.history.search.indexer_process import IndexerProcess
from saccade.history.search.moments import FoundMoment, IndexPhase, IndexProgress
from saccade.history.search.results import SearchResults
from saccade.settings import Settings
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.perceivers import image_text
from saccade_drivers.perceivers.image_text import Vector
from saccade_drivers.sensors import Pixels

REPORT_PERIOD_S = 0.25
LONGEST_QUERY = 2000  # characters; the model reads about fifty words

Report = Callable[[IndexProgress], None]


class Search:
    """From any thread. Each half of the model is loaded when it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._home = settings, Path(settings.home)
        self._folder = folder_of(self._home)
        self._loading = threading.Lock()
        self._image_half: Callable[[Pixels], Vector] | None = None
        self._text_half: Callable[[str], Vector] | None = None
        self._child: IndexerProcess | None = None

    def state(self) -> IndexProgress:
        child = self._child
        starting = bool(child and child.is_running)
        if not self._folder.is_dir():
            return IndexProgress(IndexPhase.OFF)
        it = with_database(self._folder, partial(progress_of, home=self._home))
        if starting and it.phase is not IndexPhase.MODEL:
            return replace(it, phase=IndexPhase.INDEXING, fault="")
        if child and not starting and it.phase is IndexPhase.BEHIND:
            return replace(it, fault=it.fault or child.fault)
        return it

    def update(
        self, report: Report = lambda it: None, stop: threading.Event | None = None
    ) -> IndexProgress:
        """Indexes what is recorded, at full speed. Raises `Unavailable`."""
        stop = stop or threading.Event()
        self._make_folder()
        while not stop.is_set():
            with hurrying(self._home) as alone:
                if alone:
                    with_database(self._folder, partial(self._index, report=report, stop=stop))
                    break
            report(self.state())
            stop.wait(REPORT_PERIOD_S)
        return self.state()

    def begin(self) -> None:
        """Has a child process `update` the index, so that this one loads no model for it."""
        self._make_folder()
        with self._loading:
            if not (self._child and self._child.is_running):
                self._child = IndexerProcess(self._settings, hurry=True)

    def moments(
        self,
        words: str = "",
        *,
        like: bytes | None = None,
        like_id: int | None = None,
        since_ns: float = -math.inf,
        until_ns: float = math.inf,
        limit: int = 10,
        shared_only: bool = False,
    ) -> list[FoundMoment]:
        """The nearest first, of what is indexed. `like` is an image, and `like_id` a moment's."""
        words = words[:LONGEST_QUERY].encode(errors="replace").decode().replace("\0", " ").strip()
        if not words and like is None and like_id is None:
            raise BadInput("there is nothing to search for: give words, or a picture")
        if limit < 1:
            raise BadInput(f"cannot list {limit} moments: ask for 1 or more")
        try:
            example = None if like is None else thumbnails.seen(like, ())
        except ValueError:
            raise BadInput("the example is no image: give a JPEG or a PNG") from None

        def search(database: Database) -> list[FoundMoment]:
            query = self._query(database, words, example, like_id)
            known = self._sources(database)
            database.execute("BEGIN")  # what is dropped meanwhile can still be read
            newest = max(known, default=0)
            hidden = [it.id for it in known.values() if shared_only and it.local_only]
            # An alert or a warning may tell of what a later mask covers.
            masked = {it.bag for it in known.values() if shared_only and it.masks}
            told = (it for it in known.values() if it.source.name == sources.RUN_ITSELF)
            hidden += (it.id for it in told if it.bag in masked)
            hidden += (
                it for (it,) in database.execute("SELECT id FROM sources WHERE id > ?", (newest,))
            )
            scope = vectors.Scope(since_ns, until_ns, hidden)
            results = SearchResults(database, self._home, known, scope)
            hits = () if query is None else vectors.nearest(database, query, scope, _sensors(known))
            texts = phrases.matching(database, words, scope, limit, shared_only=shared_only)
            return ranking.merged(
                [results.of_picture(it) for it in islice(hits, limit)],
                [(it.match, results.of_text(it)) for it in texts],
            )[:limit]

        return with_database(self._folder, search) if self._folder.is_dir() else []

    def picture(self, picture_id: int, *, shared_only: bool = False) -> bytes | None:
        """A small JPEG. None if it has been dropped, or waits for a later mask."""

        def read(database: Database) -> bytes | None:
            known = self._sources(database)
            query = """SELECT source, jpeg FROM frames JOIN pictures USING (id)
                WHERE id = ? AND NOT stale"""
            for source, jpeg in rows(database, query, picture_id):
                if source in known and not (shared_only and known[source].local_only):
                    return bytes(jpeg)
            return None

        exists = self._folder.is_dir() and 0 < picture_id < 2**63
        return with_database(self._folder, read) if exists else None

    def unload(self) -> None:
        self._image_half = self._text_half = None

    def _make_folder(self) -> None:
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise Unavailable(f"{self._folder}: cannot be made: {error.strerror}") from None

    def _index(self, database: Database, report: Report, stop: threading.Event) -> None:
        def tell(phase: IndexPhase) -> None:
            note(database, "phase", phase.value)
            report(IndexProgress(phase, indexer.share, *counts(database)))

        def embed(pixels: Pixels) -> Vector:
            if not self._image_half:
                tell(IndexPhase.MODEL)
            return self._embed_picture(pixels)

        indexer, due = Indexer(self._settings, embed), 0.0
        note(database, "fault", "")
        note(database, "phase", IndexPhase.INDEXING.value)
        try:
            for _ in indexer.steps(database):
                if stop.is_set():
                    return
                if time.monotonic() >= due:
                    due = time.monotonic() + REPORT_PERIOD_S
                    tell(IndexPhase.INDEXING)
            if value(database, "SELECT 1 FROM frames LIMIT 1") and not image_text.is_fetched():
                tell(IndexPhase.MODEL)  # the cache was cleared, or the home was moved here
                image_text.fetch()
        except Unavailable as error:
            note(database, "fault", str(error))
            raise

    def _sources(self, database: Database) -> dict[int, sources.IndexedSource]:
        forget_gone(database, self._home)
        sources.note_bags(database, bags_of(self._home))
        return sources.guarded(database, self._settings)

    def _query(
        self, database: Database, words: str, example: Pixels | None, like_id: int | None
    ) -> Vector | None:
        """None if no picture can be searched."""
        parts = []
        if like_id is not None:
            stored = "SELECT vector FROM frames WHERE id = ? AND NOT stale"
            if not 0 < like_id < 2**63 or not (vector := value(database, stored, like_id)):
                raise BadInput("that picture is no longer in the index")
            parts.append(vectors.unpacked([vector])[0])
        if value(database, "SELECT 1 FROM frames LIMIT 1") and image_text.is_fetched():
            if example is not None:
                parts.append(self._embed_picture(example))
            if words:
                parts.append(self._embed_words(words))
        return image_text.unit(sum(parts[1:], parts[0])) if parts else None

    def _embed_picture(self, pixels: Pixels) -> Vector:
        with self._loading:
            half = self._image_half = self._image_half or image_text.ImageHalf()
        return half(pixels)

    def _embed_words(self, words: str) -> Vector:
        with self._loading:
            half = self._text_half = self._text_half or image_text.TextHalf()
        return half(" ".join(words.split()).strip(phrases.QUOTES + ".?! "))


def _sensors(known: dict[int, sources.IndexedSource]) -> dict[int, int]:
    numbers: dict[object, int] = {}
    return {
        id_: numbers.setdefault((it.source.spec, it.source.topics[:1], it.local_only), id_)
        for id_, it in known.items()
    }
