"""What a search gives: moments, and how far the index has come."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from saccade_core.incidents import Pose
from saccade_drivers.incident_json import iso_time, pose_json

VERSION = 1


class MomentKind(StrEnum):
    PICTURE = "picture"
    OCR = "ocr"
    SPEECH = "speech"
    LOG = "log"
    ALERT = "alert"
    WARNING = "warning"


@dataclass(frozen=True)
class FoundMoment:
    run: str
    t: float
    unix_ns: int  # by a played recording's own clock, if it has one
    source: str  # empty for an alert or a warning
    score: float  # it orders the results of one search, and is no confidence
    kind: MomentKind
    text: str = ""
    pose: Pose | None = None
    local_only: bool = False  # neither it nor its picture may reach a hosted model
    picture: int | None = None  # its id in the index
    incident: str = ""  # an alert's id
    sensor: str = ""  # the source's spec
    recorded: bool = True  # its bag is still there, with its pictures
    twins: int = 1  # how many it stands for, which were seen from `first_ns` to `last_ns`
    first_ns: int = 0
    last_ns: int = 0


class IndexPhase(StrEnum):
    OFF = "off"  # nobody has searched this home
    MODEL = "model"
    INDEXING = "indexing"  # at full speed, for someone who waits
    BEHIND = "behind"
    READY = "ready"


@dataclass(frozen=True)
class IndexProgress:
    phase: IndexPhase
    share: float = 0.0  # of the recorded bytes
    frames: int = 0
    texts: int = 0
    fault: str = ""  # why the last update failed

    @property
    def line(self) -> str:
        held = f"{counted(self.frames, 'frame')} and {counted(self.texts, 'line')} of text"
        return {
            IndexPhase.OFF: "nothing is indexed yet",
            IndexPhase.MODEL: "preparing the image-text model",
            IndexPhase.INDEXING: f"indexing, newest first: {int(100 * self.share)}%, {held}",
            IndexPhase.BEHIND: f"{int(100 * self.share)}% of what is recorded is indexed: {held}",
            IndexPhase.READY: f"the index has {held}",
        }[self.phase]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def moment_json(it: FoundMoment) -> dict[str, Any]:
    return {
        "run": it.run,
        "t": round(it.t, 6),
        "time": iso_time(it.unix_ns),
        "source": it.source,
        "score": round(it.score, 4),
        "pose": pose_json(it.pose),
        "kind": it.kind.value,
        "text": it.text,
        "local_only": it.local_only,
        "incident": it.incident or None,
        "sensor": it.sensor,
        "recorded": it.recorded,
        "twins": it.twins,
        "first_seen": iso_time(it.first_ns),
        "last_seen": iso_time(it.last_ns),
    }


def moments_json(moments: Iterable[FoundMoment]) -> dict[str, Any]:
    return {"version": VERSION, "moments": list(map(moment_json, moments))}
