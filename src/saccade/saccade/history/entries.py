"""What the history is made of: entries, runs and corrections."""

import math
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from saccade.home import examples
from saccade_core.attention.events import Watch
from saccade_core.incidents import Pose
from saccade_core.observations import Region, Source


class EntryKind(StrEnum):
    INCIDENT = "incident"
    QUIET = "quiet"  # Focus looked, and said nothing
    WARNING = "warning"
    RUN = "run"  # at its start
    CORRECTION = "correction"  # one that has no entry to stand beside


class Ending(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"  # its duration or its recording was over
    STOPPED = "stopped"  # by a signal or an error, in good order
    KILLED = "killed"  # its bag breaks off


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class Correction(Record):
    """A person's "this was wrong" or "missed one"."""

    id: str
    run: str
    t: float
    unix_ns: int  # of the moment that it is about
    made_ns: int = 0  # 0 if that is not known
    should_alert: bool
    entry: str = ""  # the id of what was wrong
    watch: str = ""  # its name
    words: str = ""
    source: str = ""
    comment: str = ""
    local_only: bool = False
    taught: bool = False  # it is an example of its watch


class HistoryEntry(Record):
    id: str
    kind: EntryKind
    run: str
    t: float
    unix_ns: int  # the capture time, by a played recording's own clock if it has one
    logged_ns: int  # by this machine's clock
    part: int = 0  # of the run's bag
    text: str = ""
    reason: str = ""
    rule: str = ""
    watch: str = ""  # its name
    words: str = ""  # the watch's, without its sensor and region
    severity: str = ""
    agent: str = ""
    values: dict[str, float | None] = {}
    pose: Pose | None = None
    local_only: bool = False
    snapshot_local_only: bool = False
    unconfirmed: bool = False
    judged: bool = False  # a model decided it
    summary: str = ""  # Glance's
    source: str = ""  # of its picture, if that is known
    picture_t: float = 0.0
    region: Region | None = None  # the part of it that the model was shown
    # These two are the index's, and are in no file.
    has_picture: bool = False
    correction: Correction | None = None

    @property
    def cursor(self) -> str:
        """Where a listing goes on after it."""
        return f"{self.unix_ns}:{self.id}"


class RunWatch(Record):
    """As much of a watch as a correction needs."""

    name: str
    words: str
    sensor: str = ""
    region: Region | None = None
    place: Region | None = None  # that its examples are about
    taught: bool = False

    @classmethod
    def of(cls, it: Watch) -> "RunWatch":
        return cls(
            name=it.name,
            words=it.text,
            sensor=it.sensor,
            region=it.region,
            place=examples.place_of(it.region, it.plan.polygon),
            taught=bool(it.plan.taught),
        )


class RunRecord(Record):
    id: str
    agent: str = ""
    started_ns: int = 0
    last_ns: int = 0  # of its last message
    ending: Ending = Ending.RUNNING
    sources: tuple[Source, ...] = ()
    watches: tuple[RunWatch, ...] = ()  # each that it has had
    masks: tuple[str, ...] = ()  # as in its settings
    glance_reads: bool = False
    origin_ns: int = 0  # what its entries' clock read at its time 0

    @property
    def sensors(self) -> tuple[str, ...]:
        """As the user named them."""
        return tuple(dict.fromkeys(it.spec for it in self.sources))


class Filter(NamedTuple):
    """Both ends are in it. An empty field leaves nothing out."""

    since_ns: float = -math.inf
    until_ns: float = math.inf
    kinds: tuple[EntryKind, ...] = ()
    watches: tuple[str, ...] = ()  # by name or words; an entry may have one of these,
    rules: tuple[str, ...] = ()  # or one of these
    severities: tuple[str, ...] = ()
    run: str = ""
