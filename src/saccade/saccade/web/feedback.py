"""Keeps a person's "wrong" or "missed one": an example, a case for `eval` and a note in memory."""

import datetime
import json
from dataclasses import dataclass
from pathlib import Path

from saccade.home import examples, files
from saccade.home.cases import FORMAT_VERSION, LOCAL_ONLY_FILE
from saccade.home.memory import Memory
from saccade.models import pictures
from saccade.web.run_state import RunState
from saccade.web.timeline import Lane, Row
from saccade_core.attention.events import Attention, Frame
from saccade_core.attention.lines import cut
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Region
from saccade_core.rules.parsing.values import one_line
from saccade_core.senses.events import quoted

FOLDER = "cases"
MEMORY_NAME = "feedback"
QUOTE_CHARACTERS = 200
CROP_QUALITY = 95


@dataclass(frozen=True)
class Correction:
    t: float
    should_alert: bool
    watch: str  # its words; empty for none
    frame: Frame | None
    region: Region | None
    scene: str  # the signal lines, for want of a frame
    local_only: bool
    said: str = ""
    watch_name: str = ""


def of_row(row: Row) -> Correction:
    """The opposite of what was decided, on what Glance had been shown."""
    if not (case := row.escalation):
        raise BadInput("only what a model decided can be marked as wrong")
    frame = row.clip.key if row.clip else None
    if row.clip and not frame:
        raise BadInput("its picture is no longer in the page's memory, so no case can be made")
    spoke = row.lane is Lane.ALERT
    scene = " ".join(line.text for line in case.lines) or case.percept.summary
    about = case.words, frame, case.region, scene, row.local_only
    return Correction(case.percept.t, not spoke, *about, row.title if spoke else "", case.watch)


def of_miss(run_state: RunState, frame: Frame | None, watch_name: str) -> Correction:
    watch = next((it for it in run_state.attention.watches if it.name == watch_name), None)
    if watch_name and not watch:
        raise BadInput(f'"{watch_name}" is no watch of this run: choose another')
    if frame:
        region = watch.region if watch and watch.sensor == frame.source else None
        t, scene, private = frame.t, "", run_state.attention.is_local_only(frame.source)
    elif lines := list(run_state.sightings.recent)[-8:]:
        region, t, private = None, run_state.now, any(line.local_only for line in lines)
        scene = " ".join(line.text for line in lines)
    else:
        raise BadInput("no picture and no line has come yet, so there is no moment to keep")
    words = watch.text if watch else ""
    return Correction(t, True, words, frame, region, scene, private, watch_name=watch_name)


def keep(home: Path, run_id: str, correction: Correction, comment: str) -> Path:
    """Gives the file of cases. Local-only ones are apart, as `eval` may ask a hosted model."""
    folder, comment = home / FOLDER, one_line(comment)
    path = folder / (LOCAL_ONLY_FILE if correction.local_only else "feedback.jsonl")
    verdict = "missed" if correction.should_alert else "wrong"
    case: dict[str, object] = {
        "version": FORMAT_VERSION,
        "name": f"{verdict} at {correction.t:.1f} s of {run_id}",
        "expect_escalate": correction.should_alert,
        "watch": correction.watch,
        "comment": comment,
    }
    with files.locked(folder):
        if correction.frame:
            case["image"] = _keep_picture(folder, correction.frame, correction.region)
        else:
            case["scene"] = correction.scene
        earlier = files.read(path).rstrip()
        line = json.dumps(case, ensure_ascii=False)
        files.write(path, f"{earlier}\n{line}\n".lstrip("\n"), durable=True)
    Memory(home).append(MEMORY_NAME, _note(correction, comment))
    return path


def teach(home: Path, run_id: str, correction: Correction, attention: Attention) -> bool:
    """Makes it an example of its watch, if a picture is all that the watch is judged on.

    A watch that is judged on sound too would otherwise go deaf while the picture stands still.
    """
    frame = correction.frame
    watch = next((it for it in attention.watches if it.name == correction.watch_name), None)
    if not (frame and watch and watch.sensor in ("", frame.source)) or frame.blank:
        return False
    # The active window's title changes only with the screen.
    in_pictures = all(it.pictured or Kind.APP in it.kinds for it in attention.sources)
    has_other_senses = not (watch.sensor or in_pictures)
    if has_other_senses and attention.glance_traits.reads and not watch.plan.taught:
        return False
    region = examples.place_of(watch.region, watch.plan.polygon)
    example = examples.Example(
        id=examples.id_of(frame.image, region),
        met=correction.should_alert,
        origin=f"{run_id}@{frame.t:.1f}",
        correction=True,
        sensor=frame.source,
        region=region,
    )
    examples.Examples(home, correction.watch).add([(example, frame.image)])
    return True


def _keep_picture(folder: Path, frame: Frame, region: Region | None) -> str:
    name = f"pictures/{'-'.join(map(str, (frame.digest, *(region or ()))))}.jpg"
    try:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(pictures.fit(frame.image, region, 0, CROP_QUALITY))
    except OSError as error:
        raise BadInput(f"{folder / name}: cannot be written: {error.strerror}") from None
    return name


def _note(correction: Correction, comment: str) -> str:
    """Hosted models read memory, so it has no word that rests on a local-only sensor."""
    watch = f" for the watch {quoted(correction.watch)}" if correction.watch else ""
    fault = "should have been given" if correction.should_alert else "was wrong"
    parts = [f"{datetime.datetime.now():%Y-%m-%d %H:%M}: the user says an alert{watch} {fault}."]
    if correction.said and not correction.local_only:
        parts.append(f"It read {quoted(cut(correction.said, QUOTE_CHARACTERS))}.")
    return " ".join([*parts, f"Their words: {quoted(comment)}"] if comment else parts)
