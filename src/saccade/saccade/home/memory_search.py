"""Finds the passages of a home's memory that bear on a question, within a fixed budget."""

import contextlib
import itertools
import os
import re
import sqlite3
import textwrap
import threading
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from saccade.home import files
from saccade.home.memory import LEARNED_RULES, PREFERENCES, SESSION
from saccade.home.proven_rules import Sharing
from saccade_core.attention.events import Note
from saccade_core.errors import BadInput
from saccade_core.observations import Source

if TYPE_CHECKING:
    from saccade.home.memory_meanings import Meanings

MEMORY_CHARACTERS = 8000
ALWAYS_FITS = MEMORY_CHARACTERS // 2  # so many characters of notes are given whole, unranked
PASSAGE_CHARACTERS = 600
QUERY_WORDS = 64
CANDIDATES = 200
NAME_CHARACTERS = 20  # what a file's heading adds in a prompt, besides its name
BY_WORDS_ALONE = "notes are recalled by their words alone"
_WORD = re.compile(r"[^\W\d_][^\W_]+|(?<![\d.])\d{3,}(?!\.?\d)")  # or a code, but no measurement
# A note that shares no other word with a question has nothing to do with it.
_STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can do does for from had has have he her his if
    in into is it its no not of on or out she so some somebody someone something that the their
    there they this to up view was were what when which who will with""".split()  # noqa: SIM905
)

_Passage = tuple[int, str, str]  # its row, its file's name and its text


class MemorySearch:
    """Ranks by meaning, and by BM25 on word stems, which finds names and codes. From any thread."""

    def __init__(self, folder: Path) -> None:
        self.faults: dict[str, str] = {}  # by file
        self._folder = folder
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._rows: dict[str, range] = {}
        self._next_row = 0
        self._notes: dict[str, dict[str, int]] = {}  # by file, each passage's row. Not of runs
        self._meanings: Meanings | None = None
        self._edits = self._edits_learned = self._note_characters = 0
        self._sharing = Sharing()
        self._lock, self._learning = threading.Lock(), threading.Lock()
        self._index = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._index.execute("CREATE VIRTUAL TABLE memory USING fts5(name, text, tokenize=porter)")

    def share(self, sources: tuple[Source, ...], *, guarded: bool) -> None:
        """The run's sensors, and whether the settings make any local-only. Until it is told, it
        gives no learned rule that reads a sensor."""
        sharing = Sharing(sources, guarded or any(it.local_only for it in sources))
        if sharing != self._sharing:
            self._sharing = sharing
            if LEARNED_RULES in self._stamps:
                self._index_file(LEARNED_RULES)

    def refresh(self) -> bool:
        """Reads the files that have changed, and says whether any had."""
        stamps = dict(self._stamp_files())
        changed = [it for it in stamps | self._stamps if stamps.get(it) != self._stamps.get(it)]
        for name in changed:
            self._index_file(name)
        with self._lock:
            self._stamps = stamps
        return bool(changed)

    @property
    def lacks_meanings(self) -> bool:
        """Whether `learn_meanings` would be of use."""
        return self._edits != self._edits_learned and self._note_characters > ALWAYS_FITS

    @property
    def edits_learned(self) -> int:
        return self._edits_learned

    def learn_meanings(self) -> None:
        """Slow: it loads the sentence model, and reads the new passages. Raises `Unavailable`."""
        from saccade.home.memory_meanings import Meanings
        from saccade_drivers.networks.sentences import SentenceEncoder

        with self._learning:
            if not self._meanings:
                encode = SentenceEncoder()
                self._meanings = Meanings(lambda text: encode(_gist(text)))
            with self._lock:
                edits, passages = self._edits, set[str]().union(*self._notes.values())
            self._meanings.learn(sorted(passages))
            self._edits_learned = edits

    def matches(self, *subjects: str) -> list[_Passage]:
        """The best by words and the best by meaning, in turns."""
        words = dict.fromkeys(_WORD.findall(" ".join(subjects).lower()))
        telling = [it for it in words if it not in _STOP_WORDS][:QUERY_WORDS]
        nearest = self._meanings.nearest([*filter(_gist, subjects)]) if self._meanings else []
        with self._lock:
            # Only what the index has now: a passage may have been deleted, or become local-only.
            meant = [
                (rows[text], name, text)
                for text in nearest
                for name, rows in self._notes.items()
                if text in rows
            ]
            turns = itertools.zip_longest(meant, self._matching(telling))
        return list(dict.fromkeys(it for turn in turns for it in turn if it))

    def recall(self, *subjects: str) -> tuple[Note, ...]:
        """The best matches, then the newest notes and the last run's summary if they fit."""
        matches = self.matches(*subjects)
        chosen: dict[str, dict[int, str]] = {}
        room = MEMORY_CHARACTERS
        with self._lock:
            for row, name, text in (*matches, *self._newest()):
                cost = len(text) + 1 + (0 if name in chosen else len(name) + NAME_CHARACTERS)
                if cost <= room and row not in chosen.get(name, ()):
                    chosen.setdefault(name, {})[row] = text
                    room -= cost
        return tuple(
            Note(name, "\n".join(texts[row] for row in sorted(texts)))
            for name, texts in sorted(chosen.items())
        )

    def _index_file(self, name: str) -> None:
        self.faults.pop(name, None)
        try:
            text = files.read(self._folder / f"{name}.md")
        except BadInput as error:
            self.faults[name], text = str(error), ""
        self._put(name, list(_passages(self._sharing.shown(text, self._folder.parent))))

    def _matching(self, words: list[str]) -> list[_Passage]:
        """Runs resemble one another, so their summaries must not crowd out the notes."""
        if not words:
            return []
        query = (
            "SELECT rowid, name, text FROM memory(?) WHERE (name GLOB ?) = ? ORDER BY rank LIMIT ?"
        )
        any_word = " OR ".join(f'"{word}"' for word in words)
        notes, sessions = (
            self._index.execute(query, (any_word, f"{SESSION}*", of_runs, limit)).fetchall()
            for of_runs, limit in ((False, CANDIDATES), (True, 3))
        )
        return [*notes[:6], *sessions, *notes[6:]]

    def _newest(self) -> Iterator[_Passage]:
        names = sorted(self._stamps, key=self._stamps.__getitem__, reverse=True)
        sessions = [name for name in names if name.startswith(SESSION)][:1]
        notes = [name for name in names if not name.startswith(SESSION)][:CANDIDATES]
        for name in (*notes, *sessions):
            rows = self._rows.get(name, range(0))[-CANDIDATES:]
            query = "SELECT rowid, name, text FROM memory WHERE rowid >= ? AND rowid < ?"
            yield from reversed(self._index.execute(query, (rows.start, rows.stop)).fetchall())

    def _put(self, name: str, passages: list[str]) -> None:
        with self._lock:
            old = self._rows.pop(name, range(0))
            self._index.executemany("DELETE FROM memory WHERE rowid = ?", zip(old))
            rows = range(self._next_row, self._next_row + len(passages))
            self._index.executemany(
                "INSERT INTO memory(rowid, name, text) VALUES (?, ?, ?)",
                ((row, name, text) for row, text in zip(rows, passages, strict=True)),
            )
            self._next_row = rows.stop
            if passages:
                self._rows[name] = rows
            if not name.startswith(SESSION):
                self._note_characters -= _cost(name, self._notes.pop(name, {}))
                if passages:
                    self._notes[name] = dict(zip(passages, rows, strict=True))
                    self._note_characters += _cost(name, self._notes[name])
                self._edits += 1

    def _stamp_files(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                name = entry.name.removesuffix(".md")
                if name not in (entry.name, PREFERENCES) and name.isprintable() and name[:1] != ".":
                    with contextlib.suppress(OSError):
                        found = entry.stat()
                        yield name, (found.st_mtime_ns, found.st_ctime_ns, found.st_size)


@cache
def search_of(home: Path) -> MemorySearch:
    """One for each process, so that Glance's and Focus's nodes share an index."""
    return MemorySearch(home / "memory")


def _gist(text: str) -> str:
    """The sentence model would find "a dog is in view" much like "a van is in view"."""
    return " ".join(it for it in text.split() if it.lower() not in _STOP_WORDS)


def _cost(name: str, passages: Collection[str]) -> int:
    """Of a file's passages in a prompt."""
    return sum(len(it) + 1 for it in passages) + (len(name) + NAME_CHARACTERS) * bool(passages)


def _passages(text: str) -> Iterator[str]:
    """Paragraphs and list items, each with the heading above it."""
    heading = ""
    for part in re.split(r"\n\s*\n|\n(?=[-*#]+ )", re.sub(r"<!--.*?-->", "", text)):
        if re.fullmatch(r"#+ .{0,100}", part := part.strip()):
            heading = f"{part}\n"
        elif part:
            pieces = textwrap.wrap(part, PASSAGE_CHARACTERS, replace_whitespace=False)
            yield from (heading + pieces[0], *pieces[1:])
            heading = ""
    if heading:
        yield heading.strip()
