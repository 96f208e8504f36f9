"""What is measured (a probe), its value (a reading) and when (an observation)."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from saccade_core.topic_probes import is_topic


class Region(NamedTuple):
    """A rectangle in a source's own pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def fits(self, width: int, height: int) -> bool:
        inside = self.x + self.width <= width and self.y + self.height <= height
        return inside and min(self.x, self.y) >= 0

    def overlaps(self, other: "Region") -> bool:
        return (
            self.x < other.x + other.width
            and other.x < self.x + self.width
            and self.y < other.y + other.height
            and other.y < self.y + self.height
        )


class Kind(StrEnum):
    """What a probe measures, and what its `text` and `level` mean."""

    COLOR = "color"  # share of pixels whose every channel is within `level` of `text` ("#rrggbb")
    DARK = "dark"  # share of pixels whose brightness is below `level` (0 to 255)
    DARK_COUNT = "dark_count"  # the number of those pixels, for `scan`
    CHANGE = "change"  # share that differs from `level` seconds ago, or if `text` is "glance", then
    NUMBER = "number"  # the first number that OCR reads; NaN if there is none
    TEXT = "text"  # 1 while OCR reads the whole words `text`, in any case; with a box
    TEMPLATE = "template"  # 1 while the image at path `text` matches by `level` or more; with a box
    OBJECT = "object"  # 1 while class `text` is detected with confidence `level`; with a box
    COUNT = "count"  # how many of `text`, a `Counted`, are tracked with confidence `level`
    TAUGHT = "taught"  # 1 while the examples of the words `text` say yes; NaN if unlike them all
    KEYWORD = "keyword"  # 1 and then 0, each time the words `text` are spoken
    SOUND = "sound"  # 1 while the audio event `text` lasts
    APP = "app"  # 1 while the active window's class or title contains `text`, in any case
    KEY = "key"  # 1 while the person holds the key or chord `text`, in CLX's normal form
    PAD = "pad"  # 1 while the person holds the gamepad button `text`
    NOTE = "note"  # 1 while the MIDI note number `text` is on
    SILENT = "silent"  # 1 once `source` has delivered nothing for `level` seconds
    TOPIC = "topic"  # the `FieldTest` `text` of the ROS topic `source`; `level` is its `max_age`
    LOG = "log"  # 1 and then 0 for each log line on `source` of `level` or more; see `Mention`
    DIAGNOSTIC = "diagnostic"  # 1 while a status on `source` is at `level` or more; see `Mention`
    WATCH = "watch"  # 1 while Glance finds the watch named `text` met, 0 while it does not
    NAMED = "named"  # the gauge `text`, as another node publishes it; `level` is its `max_age`
    EXPRESSION = "expression"  # `text`, which is computed from other gauges and never measured


PIXEL_KINDS = frozenset({Kind.COLOR, Kind.DARK, Kind.DARK_COUNT, Kind.CHANGE})
RECOGNISED_KINDS = frozenset(
    {Kind.NUMBER, Kind.TEXT, Kind.TEMPLATE, Kind.OBJECT, Kind.COUNT, Kind.TAUGHT}
)
PICTURE_KINDS = PIXEL_KINDS | RECOGNISED_KINDS
SOUND_KINDS = frozenset({Kind.KEYWORD, Kind.SOUND})
INPUT_KINDS = frozenset({Kind.KEY, Kind.PAD, Kind.NOTE})
TOPIC_KINDS = frozenset({Kind.TOPIC, Kind.LOG, Kind.DIAGNOSTIC})
MESSAGE_KINDS = frozenset({Kind.TOPIC, Kind.NAMED})
# As the `device` of such a probe, these stand for its messages, whatever value those hold.
HEARD = "heard"  # the time of the last; -inf before the first
TALLY = "count"  # how many there have been
# Words that a rule more likely means as a sensor than as a relative topic.
SENSOR_NAMES = frozenset(
    {"screen", "webcam", "rtsp", "http", "mic", "file", "bag", "app", "key", "mouse", "pad", "midi"}
)


class ProbeKey(NamedTuple):
    """A probe in its normal form, which names its readings and is quick to look up."""

    kind: Kind
    source: str
    region: Region | tuple[()]  # empty for the whole picture, so that keys can be sorted
    level: float
    text: str
    device: str = ""

    def of_device(self, device: str) -> "ProbeKey":
        """With an empty `device`, the key of all devices together."""
        return self if device == self.device else self._replace(device=device)


@dataclass(frozen=True)
class Probe:
    """One measurement, by its definition: two rules that ask the same thing share it."""

    kind: Kind
    source: str = ""  # empty: the first sensor that can serve this kind
    region: Region | None = None  # None: the whole picture
    text: str = ""
    level: float = 0.0  # where it is a confidence, 0 stands for the perceiver's default
    device: str = ""  # narrows a `diagnostics` probe to one device; see also `HEARD`

    @property
    def is_bare_silence(self) -> bool:
        """Of a sensor with that name, if one is open, and else of a relative topic."""
        return self.kind is Kind.SILENT and self.source[:1] not in "/~" and is_topic(self.source)

    @cached_property
    def key(self) -> ProbeKey:
        # A sensor's name may be in any case, and only the open sensors tell it from a topic's.
        source = self.source.lower() if self.is_bare_silence else self.source
        level = float(f"{self.level:g}")  # six digits, as bags of format 1 have it
        return ProbeKey(self.kind, source, self.region or (), level, self.text, self.device)


@dataclass(frozen=True, slots=True)
class Reading:
    """A probe's value. It stands until the next reading of that probe; NaN means unknown."""

    probe: ProbeKey
    value: float
    box: Region | None = None  # where it was found, in the source's pixels
    mention: str = ""  # the name and message of a log line or a status that matches, as a `Mention`


@dataclass(frozen=True, slots=True)
class Observation:
    """Readings that hold from `t` on. One without any is a clock tick."""

    t: float  # seconds from the start of the run; never goes back
    readings: tuple[Reading, ...] = ()


@dataclass(frozen=True, slots=True)
class Header:
    """When and where a sample was captured, as in `std_msgs/Header`."""

    stamp_ns: int = 0  # on ROS's clock; 0 if it is not known yet
    frame_id: str = ""

    def completed(self, stamp_ns: int, frame_id: str) -> "Header":
        """These fill in what the sensor has left out."""
        return Header(self.stamp_ns or stamp_ns, self.frame_id or frame_id)


NO_HEADER = Header()


@dataclass(frozen=True, slots=True)
class Source:
    """An open sensor."""

    name: str  # unique in the run: "screen", "file", "file_2"
    spec: str  # as the user wrote it: "screen:2"
    kinds: tuple[Kind, ...]  # what it can serve
    width: int = 0  # of its pictures, in pixels
    height: int = 0
    left: int = 0  # of a monitor on the desktop, in pixels
    top: int = 0
    senses: tuple[str, ...] = ()  # what it can tell the models of: screen, camera, voice, ...
    local_only: bool = False  # nothing of it may reach a hosted model
    topics: tuple[str, ...] = ()  # the ROS topics that it carries; its pictures are of the first

    @property
    def pictured(self) -> bool:
        """It has pictures, or may have: those of a topic have no size until it is published."""
        return bool(self.width) or not PICTURE_KINDS.isdisjoint(self.kinds)

    def is_called(self, name: str) -> bool:
        """By its name, its spec, or the topic of its pictures."""
        return name in (self.name, self.spec, *self.topics[: self.pictured])

    def shows_relative(self, topic: str) -> bool:
        """Whether its pictures are of that topic, as it was written or in a namespace."""
        names = self.spec.replace("topic:", "/", 1), *self.topics[:1]
        return (
            self.pictured
            and bool(self.topics)
            and any(it.lower().endswith(f"/{topic}") for it in names)
        )


def topic_of(probe: Probe) -> str:
    """The ROS topic that a probe listens to, as it was written; empty if there is none."""
    if probe.kind is Kind.SILENT and probe.source.startswith(("/", "~/", "topic:")):
        return probe.source.removeprefix("topic:")
    return probe.source if probe.kind in TOPIC_KINDS else ""


def source_of(probe: Probe, sources: tuple[Source, ...]) -> Source | None:
    """The sensor that serves a probe, if one is open. A topic's probes need none."""
    if topic := topic_of(probe):
        carriers = (it for it in sources if topic in it.topics or it.spec == f"topic:{topic}")
        return next(carriers, None)
    unsure, name = None, probe.source.lower() if probe.is_bare_silence else probe.source
    if name and probe.kind in PICTURE_KINDS and not any(it.is_called(name) for it in sources):
        name = next((it.name for it in sources if it.shows_relative(name)), name)
    for source in sources:
        able = probe.kind in source.kinds or probe.kind is Kind.SILENT
        if able and (not name or source.is_called(name)):
            if source.width or probe.kind not in PICTURE_KINDS:
                return source
            unsure = unsure or source
    return unsure
