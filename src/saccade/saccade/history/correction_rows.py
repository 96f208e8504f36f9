"""Puts the corrections into the index: beside their entries, or as rows of their own."""

import contextlib
import hashlib
import logging
import math
import os
import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from saccade.history import database
from saccade.history.case_files import PICTURES, CaseFiles, CaseFromCorrection
from saccade.history.correction_files import MEMORY_NAME, CorrectionFiles, StoredCorrection
from saccade.history.entries import Correction, EntryKind, HistoryEntry
from saccade.history.updating import Updater
from saccade.home import files
from saccade.home.examples import key_of
from saccade_core.errors import BadInput
from saccade_core.incidents import incident_id
from saccade_core.senses.events import quoted

NAMED_WITHIN_S = 0.051  # a case's name has its time to a tenth of a second
_CASE_NAME = re.compile(r"(wrong|missed) at (\d{1,9}\.\d) s of (\d{8}-\d{6})(-\w+)")

log = logging.getLogger(__name__)


def refresh(home: Path, updater: Updater) -> None:
    kept = CorrectionFiles(home)
    with database.opened(home / database.NAME) as db:
        if db.execute("SELECT corrections FROM state").fetchone() == (_stamp(home),):
            return
    if any(it.state != "kept" for it in kept.all()):
        try:
            kept.finish()
        except BadInput as error:
            log.warning("%s", error)
    with updater.writing() as db:
        db.execute("UPDATE state SET corrections = ?", (_stamp(home),))
        db.execute("DELETE FROM corrections")
        db.execute("DELETE FROM entries WHERE kind = ?", (EntryKind.CORRECTION.value,))
        stored = kept.all()
        for it in (*stored, *of_earlier_releases(home, stored)):
            if it.state != "undoing":
                _put(db, it, has_picture=bool(it.case and it.case.image))
        database.revise(db)


def picture_of(home: Path, correction_id: str) -> bytes:
    """An earlier release kept only the part that the watch was about."""
    kept = CorrectionFiles(home)
    if picture := kept.picture(correction_id):
        return picture
    for it in of_earlier_releases(home, kept.all()):
        if it.correction.id == correction_id and it.case:
            with contextlib.suppress(OSError):
                return (CaseFiles(home).folder / PICTURES / Path(it.case.image).name).read_bytes()
    return b""


def _stamp(home: Path) -> str:
    found = []
    for folder in (CorrectionFiles(home).folder, CaseFiles(home).folder):
        with contextlib.suppress(OSError), os.scandir(folder) as listing:
            found += [
                (it.name, it.inode(), it.stat().st_size, it.stat().st_mtime_ns)
                for it in listing
                if it.name.endswith((".json", ".jsonl"))
            ]
    return hashlib.blake2b(repr(sorted(found)).encode(), digest_size=8).hexdigest()


def _put(db: sqlite3.Connection, stored: StoredCorrection, *, has_picture: bool) -> None:
    it = stored.correction
    if not it.made_ns:
        it = _placed(db, it)
    taken = db.execute("SELECT 1 FROM corrections WHERE entry = ?", (it.entry,)).fetchone()
    beside = db.execute("SELECT 1 FROM entries WHERE id = ?", (it.entry,)).fetchone() and not taken
    row = it.id, it.entry if beside else it.id, it.run, it.unix_ns, it.model_dump_json()
    db.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?)", row)
    if not beside:
        own = HistoryEntry(
            **it.model_dump(include={"id", "run", "t", "unix_ns", "watch", "words", "source"}),
            kind=EntryKind.CORRECTION,
            logged_ns=it.made_ns,
            text=it.comment,
            picture_t=it.t,
            local_only=it.local_only,
            snapshot_local_only=it.local_only,
        )
        # The cap is the archive's, so such a picture is noted but takes none of it.
        database.put_entry(db, own, None, -has_picture)


def _placed(db: sqlite3.Connection, it: Correction) -> Correction:
    """An earlier release's, by the run, the time and the words that its case names."""
    kind = EntryKind.QUIET if it.should_alert else EntryKind.INCIDENT
    found = db.execute(
        "SELECT id, unix_ns, watch FROM entries WHERE run = ? AND t BETWEEN ? AND ? "
        "AND kind = ? AND words_key = ? AND rule = ''",
        (it.run, it.t - NAMED_WITHIN_S, it.t + NAMED_WITHIN_S, kind.value, key_of(it.words)),
    ).fetchone()
    if found:
        return it.model_copy(update=dict(zip(("entry", "unix_ns", "watch"), found, strict=True)))
    if (run := database.run_of(db, it.run)) and run.origin_ns:
        return it.model_copy(update={"unix_ns": run.origin_ns + round(it.t * 1e9)})
    return it


def of_earlier_releases(home: Path, stored: list[StoredCorrection]) -> Iterator[StoredCorrection]:
    """Those left only a case, whose name tells its moment, and a note."""
    known = {it.case.name for it in stored if it.case}
    try:
        cases = [it for it in CaseFiles(home).all() if it.name not in known]
        notes = files.read(home / "memory" / f"{MEMORY_NAME}.md").split("\n") if cases else []
    except BadInput as error:
        log.warning("%s", error)
        return
    spare = [it[2:] for it in notes if it.startswith("- ")]
    spare = [it for it in spare if all(it != other.note for other in stored)]
    for case in cases:
        if correction := _correction_of(case):
            note = next((it for it in spare if _is_about(it, correction)), "")
            if note:
                spare.remove(note)
            yield StoredCorrection(state="kept", correction=correction, note=note, case=case)


def _correction_of(case: CaseFromCorrection) -> Correction | None:
    if not (named := _CASE_NAME.fullmatch(case.name)):
        return None
    try:
        started_s = datetime.strptime(named[3], "%Y%m%d-%H%M%S").timestamp()
    except ValueError:
        return None
    words, t = _text(case.line.get("watch")), float(named[2])
    return Correction(
        id=incident_id(case.key, case.local_only),
        run=named[3] + named[4],
        t=t,
        unix_ns=math.floor(max(0, min(started_s + t, 9e9)) * 1e9),
        should_alert=named[1] == "missed",
        watch=words,
        words=words,
        comment=_text(case.line.get("comment")),
        local_only=case.local_only,
    )


def _text(value: object) -> str:
    return str(value or "").encode(errors="replace").decode()


def complaint(it: Correction) -> str:
    watch = f" for the watch {quoted(it.words)}" if it.words else ""
    fault = "should have been given" if it.should_alert else "was wrong"
    return f"the user says an alert{watch} {fault}."


def _is_about(note: str, it: Correction) -> bool:
    has_words = note.endswith(f"Their words: {quoted(it.comment)}")
    return complaint(it) in note and (has_words if it.comment else " Their words: " not in note)
