"""The labelled files under the home's `cases/` that corrections add their cases to."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from saccade.home import files
from saccade.home.labelled_cases import LOCAL_ONLY_FILE
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_drivers.atomic_files import replacing

FOLDER = "cases"
SHARED_FILE = "feedback.jsonl"
PICTURES = "pictures"
CROP_QUALITY = 95


class CaseFromCorrection(BaseModel):
    local_only: bool  # those are apart, as `eval` may ask a hosted model
    line: dict[str, Any]

    @property
    def key(self) -> str:
        """Holds when a person mends its other fields."""
        return json.dumps([self.line.get(it) for it in ("name", "watch", "image")])

    @property
    def name(self) -> str:
        return str(self.line.get("name"))

    @property
    def image(self) -> str:
        return str(self.line.get("image") or "")


class CaseFiles:
    """Lines that are not the case's own stay as they are. Each method may raise `BadInput`."""

    def __init__(self, home: Path) -> None:
        self.folder = home / FOLDER

    def path(self, *, local_only: bool) -> Path:
        return self.folder / (LOCAL_ONLY_FILE if local_only else SHARED_FILE)

    def all(self) -> Iterator[CaseFromCorrection]:
        for local_only in (False, True):
            lines = files.read(self.path(local_only=local_only)).split("\n")
            yield from filter(None, (_case_of(it, local_only) for it in lines))

    def is_unchanged(self, case: CaseFromCorrection) -> bool:
        named = (it for it in self.all() if it.name == case.name)
        return all(it == case for it in named)

    def add(self, case: CaseFromCorrection, picture: bytes, crop: Region | None) -> None:
        def change(text: str) -> str:
            if any(self._is(case, it) for it in text.split("\n")):
                return text
            return f"{text.rstrip()}\n{json.dumps(case.line, ensure_ascii=False)}\n".lstrip("\n")

        with files.locked(self.folder):
            if case.image:
                self._write_picture(self.folder / case.image, picture, crop)
            files.edit(self.path(local_only=case.local_only), change)

    def remove(self, case: CaseFromCorrection) -> None:
        def change(text: str) -> str:
            return "\n".join(it for it in text.split("\n") if not self._is(case, it))

        path = self.path(local_only=case.local_only)
        with files.locked(self.folder):
            if not files.edit(path, change)[1].strip():
                path.unlink(missing_ok=True)
            is_ours = Path(case.image).parent == Path(PICTURES)
            if is_ours and not self._is_in_use(Path(case.image).name):
                (self.folder / case.image).unlink(missing_ok=True)

    def _is_in_use(self, picture_name: str) -> bool:
        """A person may have copied its line into a file of their own."""
        with contextlib.suppress(BadInput):
            return any(picture_name in files.read(it) for it in self.folder.rglob("*.jsonl"))
        return True

    @staticmethod
    def _is(case: CaseFromCorrection, line: str) -> bool:
        found = _case_of(line, case.local_only)
        return bool(found and found.key == case.key)

    @staticmethod
    def _write_picture(path: Path, picture: bytes, crop: Region | None) -> None:
        from saccade.models import pictures  # OpenCV, which a recorder has no other use for

        try:
            path.parent.mkdir(exist_ok=True)
            with replacing(path, durable=True) as file:
                file.write(pictures.fit(picture, crop, 0, CROP_QUALITY))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise BadInput(f"{path}: cannot be written: {cause}") from None


def _case_of(line: str, local_only: bool) -> CaseFromCorrection | None:
    with contextlib.suppress(ValueError):
        return CaseFromCorrection(local_only=local_only, line=json.loads(line))
    return None
