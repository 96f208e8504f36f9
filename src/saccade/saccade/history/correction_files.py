"""The home's `corrections/`, and what each correction adds elsewhere: a case, a note, an example.

A correction's file is written first, and lists all of those. Its `state` says whether they are
still to be added or removed, so whoever comes after a kill finishes the work.
"""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from saccade.history.case_files import CaseFiles, CaseFromCorrection
from saccade.history.entries import Correction
from saccade.home import files
from saccade.home.examples import Example, Examples
from saccade.home.memory import Memory
from saccade_core.errors import BadInput, quoted
from saccade_core.observations import Region
from saccade_drivers.atomic_files import replacing, sync

FOLDER = "corrections"
MEMORY_NAME = "feedback"
MOST_CASES = 1000  # of corrections; beyond it the oldest lose their cases and pictures

log = logging.getLogger(__name__)


class StoredCorrection(BaseModel):
    version: Literal[1] = 1
    state: Literal["adding", "kept", "undoing"] = "adding"
    correction: Correction
    note: str  # its line in memory/feedback.md
    case: CaseFromCorrection | None
    crop: Region | None = None  # of its picture, for the case
    example: Example | None = None
    replaced: Example | None = None  # what that picture was an example of before


class CorrectionFiles:
    """Each method may raise `BadInput`."""

    def __init__(self, home: Path) -> None:
        self._home, self.folder, self._cases = home, home / FOLDER, CaseFiles(home)

    def all(self) -> list[StoredCorrection]:
        """The oldest first."""
        found = []
        for path in self.folder.glob("[!.]*.json"):
            try:
                if text := files.read(path):  # or it has just been undone
                    found.append(StoredCorrection.model_validate_json(text))
            except (BadInput, ValidationError):
                log.warning("%s: is damaged, or of a later format: skipped", path)
        return sorted(found, key=lambda it: (it.correction.made_ns, it.correction.id))

    def picture(self, correction_id: str) -> bytes:
        with contextlib.suppress(OSError):
            return self.picture_path(correction_id).read_bytes()
        return b""

    def picture_path(self, correction_id: str) -> Path:
        return self.folder / f"{Path(correction_id).name}.jpg"

    @contextlib.contextmanager
    def _locked(self) -> Iterator[list[StoredCorrection]]:
        """Gives them all, once any that a killed process left half done are finished."""
        try:
            with files.locked(self.folder):
                for stored in [it for it in self.all() if it.state != "kept"]:
                    try:
                        (self._apply if stored.state == "adding" else self._retract)(stored)
                    except BadInput as error:  # which must not stand in the way of the others
                        log.warning("%s", error)
                yield self.all()
        except OSError as error:
            place = error.filename or self.folder
            raise BadInput(f"{place}: cannot be written: {error.strerror}") from None

    def finish(self) -> None:
        with self._locked():
            pass

    def add(self, stored: StoredCorrection, picture: bytes) -> list[str]:
        """Gives the causes of whatever could not be added beside it."""
        correction = stored.correction
        with self._locked() as others:
            if any(it.correction.id == correction.id for it in others):
                raise BadInput("this is marked already")
            if picture:
                with replacing(self.picture_path(correction.id), durable=True) as file:
                    file.write(picture)
            if example := stored.example:
                with contextlib.suppress(BadInput):  # adding it meets the same fault
                    before = Examples(self._home, correction.words).read()
                    stored.replaced = next((it for it in before if it.id == example.id), None)
            self._write(stored)
            faults = self._apply(stored)
            for old in [it for it in (*others, stored) if it.case][:-MOST_CASES]:
                self._drop_case(old)
        return faults

    def undo(self, correction_id: str, adopted: StoredCorrection | None = None) -> Correction:
        """`adopted` stands for one that has no file here, as an earlier release's."""
        with self._locked() as kept:
            stored = next((it for it in kept if it.correction.id == correction_id), adopted)
            if not stored:
                raise BadInput(f"there is no correction {quoted(correction_id)} to undo")
            stored.state = "undoing"
            self._write(stored)
            self._retract(stored)
        return stored.correction

    def _apply(self, stored: StoredCorrection) -> list[str]:
        """The correction stands even if one of these cannot be added."""
        correction, faults = stored.correction, []
        picture = self.picture(correction.id)
        try:
            if stored.case:
                self._cases.add(stored.case, picture, stored.crop)
        except BadInput as error:
            stored.case = None
            faults.append(f"It is no case: {error}")
        try:
            Memory(self._home).append(MEMORY_NAME, stored.note)
        except BadInput as error:
            faults.append(f"It is not in memory: {error}")
        try:
            if stored.example and picture:
                Examples(self._home, correction.words).add([(stored.example, picture)])
        except BadInput as error:
            stored.example = None
            faults.append(f"It is no example: {error}")
        stored.correction = correction.model_copy(update={"taught": bool(stored.example)})
        stored.state = "kept"
        self._write(stored)
        return faults

    def _retract(self, stored: StoredCorrection) -> None:
        correction = stored.correction
        others = [it for it in self.all() if it.correction.id != correction.id]
        if stored.example:
            self._unteach(stored, stored.example, others)
        if stored.note and all(it.note != stored.note for it in others):
            Memory(self._home).remove(MEMORY_NAME, stored.note)
        if stored.case:
            self._cases.remove(stored.case)
        self.picture_path(correction.id).unlink(missing_ok=True)
        self._path(correction.id).unlink(missing_ok=True)
        sync(self.folder)

    def _unteach(
        self, stored: StoredCorrection, example: Example, others: list[StoredCorrection]
    ) -> None:
        """A still scene gives one picture to several corrections, of which the last decides."""

        def is_ours(it: Example | None) -> bool:
            return bool(it and it.model_copy(update={"correction": True}) == example)

        examples = Examples(self._home, stored.correction.words)
        for later in others:
            if is_ours(later.replaced) and later.correction.words == stored.correction.words:
                later.replaced = stored.replaced
                self._write(later)
        if current := next(filter(is_ours, examples.read()), None):
            if stored.replaced:
                examples.add([(stored.replaced, examples.path(current).read_bytes())])
            else:
                examples.remove([example.id])

    def _drop_case(self, stored: StoredCorrection) -> None:
        """Its words stay, and so does a case that a person has changed."""
        if stored.case and self._cases.is_unchanged(stored.case):
            self._cases.remove(stored.case)
            self.picture_path(stored.correction.id).unlink(missing_ok=True)
            stored.case = None
            self._write(stored)

    def _path(self, correction_id: str) -> Path:
        return self.picture_path(correction_id).with_suffix(".json")

    def _write(self, stored: StoredCorrection) -> None:
        text = stored.model_dump_json(indent=1) + "\n"
        files.write(self._path(stored.correction.id), text, durable=True)
        sync(self.folder)
