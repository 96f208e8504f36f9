"""Each version of `rules/live.toml` with its reason and evidence, a JSON file each."""

import contextlib
import datetime
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from saccade.home import files
from saccade_core.errors import BadInput

Act = Literal["edit", "add", "propose", "fit", "approve", "suspend", "retire", "score", "rollback"]
MAKING = ("propose", "fit")
VERSIONS_KEPT = 500
AUTOMATIC = "reflect"  # the author of the only versions that are pruned


def _now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")


class Version(BaseModel):
    format_version: Literal[1] = 1
    number: int = 0
    time: str = Field(default_factory=_now)
    act: Act
    by: str
    subjects: list[str] = []  # the rules' ids
    reason: str = ""
    evidence: str = ""
    restores: int | None = None  # of a rollback; 0 is the table before any version
    table: str = ""


class RuleHistory:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def numbers(self) -> list[int]:
        return sorted(int(it.stem) for it in self._folder.glob("*.json") if it.stem.isdecimal())

    def __getitem__(self, number: int) -> Version:
        path = self._path(number)
        if not path.exists():
            raise BadInput(f"there is no version {number}: `saccade rules list --history` has them")
        try:
            return Version.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            raise BadInput(
                f"{path}: is damaged, or of a later format: move it away, or upgrade saccade"
            ) from None

    def newest_first(self) -> Iterator[Version]:
        return (self[number] for number in reversed(self.numbers()))

    def record(self, version: Version) -> Version:
        version = version.model_copy(update={"number": max(self.numbers(), default=0) + 1})
        with files.locked(self._folder):
            text = version.model_dump_json(indent=1) + "\n"
            files.write(self._path(version.number), text, durable=True)
        return version

    def prune(self, standing: Collection[str]) -> None:
        """Of the old versions it keeps a person's, each that made a `standing` rule or has changed
        its state since, and the one before each of those, which a rollback of it goes to."""
        unexplained, precedes_kept = set(standing), False
        for age, number in enumerate(reversed(self.numbers())):
            with contextlib.suppress(BadInput, OSError):  # one that cannot be read stays
                version = self[number]
                changed = unexplained & {*version.subjects} if version.act != "score" else set()
                if version.act in MAKING:
                    unexplained -= changed
                kept = bool(changed) or version.by != AUTOMATIC
                if age >= VERSIONS_KEPT and not (kept or precedes_kept):
                    self._path(number).unlink()
                precedes_kept = kept

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}.json"
