"""Payloads that only the wiring uses. Those of the cores are defined beside the cores.

Each mirrors the `saccade_msgs` type of the same name, where its fields are described.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from saccade_core.attention.events import Shot
from saccade_core.incidents import Pose
from saccade_core.observations import NO_HEADER, Header, Probe, Reading, Region, Source
from saccade_core.senses.events import Tuning
from saccade_drivers.sensors import Pixels, Samples


class Phase(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    ENDING = "ending"
    ENDED = "ended"


@dataclass(frozen=True, slots=True)
class Meta:
    run: str
    node: str
    epoch: int
    number: int


@dataclass(frozen=True, slots=True)
class Run:
    phase: Phase
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True, slots=True)
class Wake:
    t: float
    end: bool = False


@dataclass(frozen=True, slots=True)
class Look:
    t: float


@dataclass(frozen=True, slots=True)
class Demand:
    probes: tuple[Probe, ...] = ()
    devices: tuple[str, ...] = ()
    later: tuple[Probe, ...] = ()
    thresholds: tuple[Reading, ...] = ()


@dataclass(frozen=True, slots=True)
class Crop:
    region: Region
    probes: tuple[Probe, ...]
    pixels: Pixels


@dataclass(frozen=True, slots=True)
class Crops:
    t: float
    source: str
    crops: tuple[Crop, ...]
    header: Header = NO_HEADER


@dataclass(frozen=True, slots=True)
class Audio:
    t: float
    source: str
    probes: tuple[Probe, ...]
    samples: Samples


@dataclass(frozen=True, slots=True)
class Readings:
    t: float
    readings: tuple[Reading, ...]


@dataclass(frozen=True, slots=True)
class ViewDone:
    source: str
    region: Region
    again: bool = False


@dataclass(frozen=True, slots=True)
class SceneDone:
    source: str


@dataclass(frozen=True, slots=True)
class FrameRate:
    fastest_hz: float


@dataclass(frozen=True, slots=True)
class Glanced:
    t: float
    shots: tuple[Shot, ...]


@dataclass(frozen=True, slots=True)
class WatchStates:
    met: tuple[str, ...] = ()
    unmet: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Safety:
    armed: bool
    stopped: bool


@dataclass(frozen=True, slots=True)
class Scene:
    t: float
    tuning: Tuning
    asked: bool
    region: Region
    pixels: Pixels
    header: Header = NO_HEADER


@dataclass(frozen=True, slots=True)
class Speaking:
    text: str


@dataclass(frozen=True, slots=True)
class Interruption:
    t: float


@dataclass(frozen=True, slots=True)
class Inquiry:
    id: str
    t: float
    source: str = ""


@dataclass(frozen=True, slots=True)
class Circumstances:
    id: str
    recorded_ns: int = 0
    pose: Pose | None = None
    snapshot: bytes = field(default=b"", repr=False)


@dataclass(frozen=True, slots=True)
class LiveNames:
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Fault:
    text: str


@dataclass(frozen=True, slots=True)
class Cursor:
    topic: str
    node: str
    number: int
    epoch: int = 0


@dataclass(frozen=True, slots=True)
class Status:
    busy: bool
    sent: tuple[Cursor, ...]
    taken: tuple[Cursor, ...]
    late: bool = False


@dataclass(frozen=True, slots=True)
class Span:
    topic: str
    node: str
    epoch: int
    first: int
    last: int


@dataclass(frozen=True, slots=True)
class Journal:
    consumed: tuple[Span, ...] = ()
    sent: tuple[Cursor, ...] = ()
    last: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    url: str
