"""Writes the plain files under a home's `memory/`. Nothing that a person wrote there is lost."""

import contextlib
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from saccade.home import files
from saccade_core.errors import BadInput

PREFERENCES = "preferences"
LEARNED_RULES = "rules-learned"
SESSION = "session-"
MAX_NOTE_CHARACTERS = 4000
MAX_NOTE_FILE_CHARACTERS = 100_000
SESSIONS_KEPT = 200

_NAME = re.compile(r"(?:memory/)?(\w[\w -]{0,63})(?:\.md)?")
_SEAL = "\n<!-- pruned when old, unless you edit it: "
LIST_START, LIST_END = "<!-- saccade keeps the list from here -->", "<!-- to here -->"


class Memory:
    def __init__(self, home: Path) -> None:
        self._folder = home / "memory"

    def append(self, name: str, line: str) -> None:
        """Adds an item to the list in NAME.md, unless it is there."""
        self._add(self._folder / f"{name}.md", f"- {' '.join(line.split())}", "\n")

    def remove(self, name: str, line: str) -> None:
        """Takes back an item that `append` added, unless a person has changed it."""
        path, item = self._folder / f"{name}.md", f"- {' '.join(line.split())}"

        def change(text: str) -> str:
            return "\n".join(it for it in text.split("\n") if it.rstrip() != item)

        with files.locked(self._folder):
            if not files.edit(path, change)[1].strip():
                path.unlink(missing_ok=True)

    def note(self, file: str, text: str) -> str:
        """A model's write, which only ever adds. Gives the file's name, or raises `BadInput`."""
        found = _NAME.fullmatch(file.strip())
        if not found:
            raise BadInput('a memory file has a plain name, such as "boss-2", and no folder')
        path = self._folder / f"{found[1]}.md"
        if found[1].lower() in (PREFERENCES, LEARNED_RULES) or found[1].startswith(SESSION):
            raise BadInput(f"{path.name} is not for notes: choose another name")
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise BadInput(f"{path.name} is a link or no plain file, and is never written")
        if not 0 < len(text.strip()) <= MAX_NOTE_CHARACTERS:
            raise BadInput(f"a note has 1 to {MAX_NOTE_CHARACTERS:,} characters")
        if len(files.read(path)) + len(text) > MAX_NOTE_FILE_CHARACTERS:
            raise BadInput(f"{path.name} is full: choose another name")
        self._add(path, "".join(c for c in text.strip() if c.isprintable() or c == "\n"), "\n\n")
        return path.name

    def list_rules(self, lines: Iterable[str]) -> None:
        """Rewrites the marked part of rules-learned.md."""
        items = "".join(f"- {line}\n" for line in lines)

        def change(text: str) -> str:
            if not items and LIST_START not in text:
                return text
            before, _, rest = (text or "# Learned rules that work\n\n").partition(LIST_START)
            after = rest.partition(LIST_END)[2] if LIST_END in rest else f"\n{rest}"
            return f"{before}{LIST_START}\n{items}{LIST_END}{after}"

        with files.locked(self._folder):
            files.edit(self._folder / f"{LEARNED_RULES}.md", change)

    def sum_up(self, run_id: str, text: str) -> None:
        """The oldest summaries make room, but for any that a person has written in."""
        with files.locked(self._folder):
            path = self._folder / f"{SESSION}{run_id}.md"
            files.write(path, _sealed(text), durable=False)
            for old in sorted(self._folder.glob(f"{SESSION}*.md"))[:-SESSIONS_KEPT]:
                with contextlib.suppress(BadInput, OSError):
                    found = files.read(old)
                    if old != path and found == _sealed(found.rpartition(_SEAL)[0]):
                        old.unlink()

    def _add(self, path: Path, text: str, gap: str) -> None:
        def change(before: str) -> str:
            if f"\n{text}\n" in f"\n{before}\n":
                return before
            return f"{before.rstrip()}{gap}{text}\n" if before.strip() else f"{text}\n"

        with files.locked(self._folder):
            files.edit(path, change)


def _sealed(text: str) -> str:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=4).hexdigest()
    return f"{text}{_SEAL}{digest} -->\n"
