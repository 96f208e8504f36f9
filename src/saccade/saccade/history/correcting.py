"""A person's "this was wrong" and "missed one", and taking either back."""

import contextlib
import time
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from saccade.bag.reader import Bag
from saccade.history import correction_rows
from saccade.history.case_files import PICTURES, CaseFiles, CaseFromCorrection
from saccade.history.correction_files import CorrectionFiles, StoredCorrection
from saccade.history.entries import Correction, EntryKind, HistoryEntry, RunRecord, RunWatch
from saccade.history.index import History
from saccade.home import examples, watch_file
from saccade.home.labelled_cases import FORMAT_VERSION
from saccade_core import observations
from saccade_core.attention.events import Frame, digest_of
from saccade_core.attention.lines import cut
from saccade_core.errors import BadInput
from saccade_core.incidents import incident_id
from saccade_core.observations import Region
from saccade_core.rules.parsing.values import one_line
from saccade_core.senses.events import Signal, quoted

QUOTE_CHARACTERS = 200
COMMENT_CHARACTERS = 500
CONTEXT_S = 30.0  # the signal lines that bear on a moment, as for Focus
CONTEXT_LINES = 8


class Kept(NamedTuple):
    correction: Correction
    told: str  # what was done, for the person


class _Evidence(NamedTuple):
    picture: bytes = b""
    crop: Region | None = None
    scene: str = ""  # for want of a picture
    said: str = ""
    teaches: bool = True


def mark_wrong(history: History, entry_id: str, comment: str = "", picture: bytes = b"") -> Kept:
    """The opposite of what was decided. A quiet decision's `picture` is only in its bag."""
    history.update(0)
    entry = history.entry(entry_id)
    if not entry.judged:
        raise BadInput("only what a model decided can be marked as wrong")
    if entry.correction:
        raise BadInput("this is marked as wrong already")
    picture = history.picture(entry) or picture
    if entry.source and not picture:
        raise BadInput("its picture has been pruned, so no case can be made of it")
    lines = [] if picture else _lines_before(history, entry)
    private = entry.local_only or entry.snapshot_local_only or any(it.local_only for it in lines)
    correction = Correction(
        **entry.model_dump(include={"run", "t", "unix_ns", "watch", "words", "source"}),
        id=incident_id("wrong", entry.id),
        should_alert=entry.kind is EntryKind.QUIET,
        entry=entry.id,
        local_only=private,
    )
    scene = " ".join(it.text for it in lines) or entry.summary
    evidence = _Evidence(picture, entry.region, scene, entry.text)
    return _keep(history, correction, comment, evidence)


def mark_missed(
    history: History,
    run_id: str,
    t: float,
    watch: str = "",
    comment: str = "",
    frame: Frame | None = None,
    lines: Sequence[Signal] = (),
) -> Kept:
    """`watch` is its name. `lines` stand for the moment where there is no `frame`."""
    history.update(0)
    if not (run := history.run(run_id)):
        raise BadInput(f"the history has no run {quoted(run_id)}")
    if not (known := _watch_of(history, run, watch)) and watch:
        raise BadInput(f"{quoted(watch)} is no watch of that run: choose another")
    lines = lines[-CONTEXT_LINES:]
    if frame:
        private = any(it.local_only and it.name == frame.source for it in run.sources)
        crop = known.region if known and known.sensor == frame.source else None
        evidence = _Evidence(frame.image, crop, teaches=not frame.blank)
    elif lines:
        private = any(it.local_only for it in lines)
        evidence = _Evidence(scene=" ".join(it.text for it in lines))
    else:
        raise BadInput("no picture and no line is there, so there is no moment to keep")
    source = frame.source if frame else ""
    correction = Correction(
        id=incident_id("missed", run_id, f"{t:.1f}", watch, source),
        run=run_id,
        t=t,
        unix_ns=(run.origin_ns or run.started_ns) + round(t * 1e9),
        should_alert=True,
        watch=watch,
        words=known.words if known else "",
        source=source,
        local_only=private,
    )
    return _keep(history, correction, comment, evidence)


def undo(history: History, correction_id: str) -> Correction:
    """Takes back its example, its note and its case."""
    kept = CorrectionFiles(history.home)
    earlier = correction_rows.of_earlier_releases(history.home, kept.all())
    adopted = next((it for it in earlier if it.correction.id == correction_id), None)
    undone = kept.undo(correction_id, adopted)
    history.update(0)
    return undone


def may_teach(run: RunRecord, watch: RunWatch, source: str) -> bool:
    """If a picture is all that the watch is judged on. One that is judged on sound too would
    otherwise go deaf while the picture stands still."""
    # The active window's title changes only with the screen.
    in_pictures = all(it.pictured or observations.Kind.APP in it.kinds for it in run.sources)
    has_other_senses = not (watch.sensor or in_pictures)
    heeds_them = has_other_senses and run.glance_reads and not watch.taught
    return bool(source) and watch.sensor in ("", source) and not heeds_them


def _watch_of(history: History, run: RunRecord, name: str) -> RunWatch | None:
    """One that was added later may have been missed then, too."""
    if found := next((it for it in run.watches if it.name == name), None):
        return found
    later = watch_file.read(history.home) if name else ()
    return next((RunWatch.of(it) for it in later if it.name == name), None)


def _lines_before(history: History, entry: HistoryEntry) -> list[Signal]:
    lines: list[Signal] = []
    if place := history.place(entry):
        with contextlib.suppress(BadInput):
            signals = Bag(place.bag).only([place.part]).entries({"signals"})
            lines = [it.payload for it in signals if 0 <= entry.t - it.payload.t <= CONTEXT_S]
    return lines[-CONTEXT_LINES:]


def _keep(history: History, correction: Correction, comment: str, evidence: _Evidence) -> Kept:
    comment = one_line(comment.encode(errors="replace").decode())
    if len(comment) > COMMENT_CHARACTERS:
        raise BadInput(f"a comment may have {COMMENT_CHARACTERS} characters")
    private = correction.local_only or _has_become_local_only(history, correction)
    about = {"comment": comment, "made_ns": time.time_ns(), "local_only": private}
    correction = correction.model_copy(update=about)
    stored = StoredCorrection(
        correction=correction,
        note=_note(correction, evidence.said),
        case=_case(correction, evidence),
        crop=evidence.crop,
        example=_example(history, correction, evidence),
    )
    faults = CorrectionFiles(history.home).add(stored, evidence.picture)
    history.update(0)
    path = CaseFiles(history.home).path(local_only=correction.local_only)
    told = [
        f"Noted in memory, and saved as a case: `saccade eval {path}`" if stored.case else "Kept"
    ]
    if stored.example:
        told.append("The watch goes by it from now on, in pictures like this one")
    return Kept(stored.correction, ". ".join([*told, *faults]) + ".")


def _has_become_local_only(history: History, it: Correction) -> bool:
    """Its sensor, in any later run. Without a picture, it may rest on any of its run's."""
    if not (run := history.run(it.run)):
        return False
    specs = {source.spec for source in run.sources if it.source in ("", source.name)}
    later = (other for other in history.runs(run.started_ns) if other.id != run.id)
    return any(s.local_only and s.spec in specs for other in later for s in other.sources)


def _example(history: History, it: Correction, evidence: _Evidence) -> examples.Example | None:
    run = history.run(it.run) if evidence.picture and evidence.teaches else None
    watch = _watch_of(history, run, it.watch) if run else None
    if not (run and watch and may_teach(run, watch, it.source)):
        return None
    return examples.Example(
        id=examples.id_of(evidence.picture, watch.place),
        met=it.should_alert,
        origin=f"{it.run}@{it.t:.1f}",
        correction=True,
        sensor=it.source,
        region=watch.place,
    )


def _case(it: Correction, evidence: _Evidence) -> CaseFromCorrection | None:
    line: dict[str, object] = {
        "version": FORMAT_VERSION,
        "name": f"{'missed' if it.should_alert else 'wrong'} at {it.t:.1f} s of {it.run}",
        "expect_escalate": it.should_alert,
        "watch": it.words,
        "comment": it.comment,
    }
    if evidence.picture:
        name = "-".join(map(str, (digest_of(evidence.picture), *(evidence.crop or ()))))
        line["image"] = f"{PICTURES}/{name}.jpg"
    elif evidence.scene:
        line["scene"] = evidence.scene
    else:
        return None
    return CaseFromCorrection(local_only=it.local_only, line=line)


def _note(it: Correction, said: str) -> str:
    """Hosted models read memory, so it has no word that rests on a local-only sensor."""
    parts = [f"{datetime.now():%Y-%m-%d %H:%M}: {correction_rows.complaint(it)}"]
    if said and not it.local_only:
        parts.append(f"It read {quoted(cut(said, QUOTE_CHARACTERS))}.")
    if it.comment:
        parts.append(f"Their words: {quoted(it.comment)}")
    return " ".join(" ".join(parts).split())
