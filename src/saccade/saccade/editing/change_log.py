"""What has been changed on the page, a JSON file each, with all that is needed to undo it."""

import datetime
import difflib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from saccade.home import files
from saccade.home.examples import Example
from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import replacing

FOLDER = "changes"
MAX_CHANGES = 500
MAX_BYTES = 20_000_000

About = Literal["rules", "watches", "examples"]


def _now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")


class FileChange(BaseModel):
    path: str  # relative to the home, if it is in it
    before: str
    after: str

    def diff(self) -> list[str]:
        sides = self.before.splitlines(), self.after.splitlines()
        return list(difflib.unified_diff(*sides, n=2, lineterm=""))[2:]


class ExampleChange(BaseModel):
    """The picture of one that is removed is kept beside the change."""

    words: str
    before: Example | None
    after: Example | None


class LoggedChange(BaseModel):
    version: Literal[1] = 1
    number: int = 0
    time: str = Field(default_factory=_now)
    by: str = "the page"
    about: About
    summary: str
    undoes: int | None = None
    file: FileChange | None = None
    example: ExampleChange | None = None


class ChangeLog:
    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / FOLDER

    def record(self, change: LoggedChange, picture: bytes = b"") -> LoggedChange:
        with files.locked(self._folder):
            change = change.model_copy(update={"number": max(self._numbers(), default=0) + 1})
            path = self._path(change.number)
            try:
                if picture:
                    with replacing(path.with_suffix(".jpg"), durable=True) as file:
                        file.write(picture)
                with replacing(path, durable=True) as file:
                    file.write(change.model_dump_json(indent=1).encode())
                self._prune()
            except OSError as error:
                raise BadInput(
                    f"the change is made, but cannot be logged in {self._folder}: {error.strerror}"
                ) from None
        return change

    def record_file(
        self, about: About, summary: str, path: Path, texts: tuple[str, str], **more: object
    ) -> LoggedChange:
        """`texts` are the file's before and after."""
        if texts[0] == texts[1]:
            raise BadInput("nothing has changed")
        path, home = path.absolute(), self._home.absolute()
        path = path.relative_to(home) if path.is_relative_to(home) else path
        file = FileChange(path=str(path), before=texts[0], after=texts[1])
        return self.record(
            LoggedChange(about=about, summary=summary, file=file).model_copy(update=more)
        )

    def __getitem__(self, number: int) -> LoggedChange:
        path = self._path(number)
        try:
            return LoggedChange.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            raise BadInput(f"change {number} is no longer in the log") from None
        except (OSError, ValidationError):
            raise BadInput(f"{path}: is damaged, or of a later release") from None

    def newest_first(self) -> Iterator[tuple[LoggedChange, bool]]:
        """Each that can be read, and whether it has been undone."""
        undone = set[int | None]()
        for number in sorted(self._numbers(), reverse=True):
            with suppress(BadInput):
                change = self[number]
                yield change, number in undone
                undone.add(change.undoes)

    def picture(self, number: int) -> bytes:
        with suppress(OSError):
            return self._path(number).with_suffix(".jpg").read_bytes()
        return b""

    def _numbers(self) -> list[int]:
        return [int(it.stem) for it in self._folder.glob("*.json") if it.stem.isdecimal()]

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}.json"

    def _prune(self) -> None:
        size = 0
        for count, number in enumerate(sorted(self._numbers(), reverse=True)):
            paths = [self._path(number).with_suffix(it) for it in (".jpg", ".json")]
            size += sum(it.stat().st_size for it in paths if it.exists())
            if count >= MAX_CHANGES or (count and size > MAX_BYTES):
                for path in paths:
                    path.unlink(missing_ok=True)
