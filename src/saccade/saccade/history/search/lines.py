"""The text in a recorded message that can be searched. Keys, copies and window titles cannot."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from saccade.graph.messages import Fault
from saccade.history.search.moments import MomentKind
from saccade.history.search.sources import RUN_ITSELF
from saccade_core.attention.events import Utterance
from saccade_core.incidents import Incident, Pose
from saccade_core.observations import Region
from saccade_core.senses.events import ItemKind, Sense, Signal

_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"?')  # a line that was cut lacks its last quote


class IndexedLine(NamedTuple):
    source: str
    kind: MomentKind
    text: str
    t: float | None  # None if the message has no time of its own
    local_only: bool = False
    boxes: tuple[Region, ...] = ()  # of each row of text that was read in a picture
    incident: str = ""
    pose: Pose | None = None
    unix_ns: int = 0  # if the message has a date of its own


def topics_of(version: int) -> set[str]:
    """A bag of format 1 has no incidents, but what was said."""
    return {
        "signals",
        "warnings",
        *(("utterances", "rule_utterances") if version == 1 else ("alerts",)),
    }


def line_of(payload: object) -> IndexedLine | None:
    match payload:
        case Signal(sense=Sense.SCREEN | Sense.CAMERA) as it:
            rows = [row for row in it.listing.items if row.kind is ItemKind.TEXT and not row.gone]
            text = "\n".join(" ".join(row.label.split()) for row in rows)
            boxes = tuple(row.box for row in rows)
            return IndexedLine(it.source, MomentKind.OCR, text, it.t, it.local_only, boxes)
        case Signal(sense=Sense.VOICE) as it:
            return IndexedLine(
                it.source, MomentKind.SPEECH, " ".join(_strings(it.body)), it.t, it.local_only
            )
        case Signal(sense=Sense.TOPIC) as it:
            return IndexedLine(
                it.source, MomentKind.LOG, " | ".join(_strings(it.body)), it.t, it.local_only
            )
        case Incident() as it:
            said = _alert(it.text, it.watch), it.t, it.local_only
            return IndexedLine(RUN_ITSELF, MomentKind.ALERT, *said, (), it.id, it.pose, it.unix_ns)
        case Utterance() as it:
            return IndexedLine(
                RUN_ITSELF, MomentKind.ALERT, _alert(it.text, it.watch), it.t, it.local_only
            )
        case Fault() as it:
            return IndexedLine(RUN_ITSELF, MomentKind.WARNING, it.text, None)
    return None


def unmasked(
    text: str, boxes: Sequence[Region], masks: Iterable[Region]
) -> tuple[str, list[Region]]:
    """Without the rows that a mask touches."""
    if not boxes:
        return text, []
    rows = zip(text.split("\n"), boxes, strict=True)
    kept = [(row, box) for row, box in rows if box and not any(map(box.overlaps, masks))]
    return "\n".join(row for row, _ in kept), [box for _, box in kept]


def _alert(text: str, watch: str) -> str:
    return text if watch.casefold() in text.casefold() else f"{text} | {watch}"


def _strings(body: str) -> list[str]:
    found = _STRING.findall(body)
    for at, string in enumerate(found):
        with suppress(ValueError):  # it was cut within an escape
            found[at] = json.loads(f'"{string}"').encode(errors="replace").decode()
    return [it for it in found if it.strip()]
