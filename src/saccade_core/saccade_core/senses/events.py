"""What the signal stream takes in and gives out."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NewType

from saccade_core.commands import Origin
from saccade_core.observations import NO_HEADER, Header, Region

Wav = NewType("Wav", bytes)  # a whole WAV file
NO_SOUND = Wav(b"")
OFF = "off"


class Sense(StrEnum):
    """One thing that a source can tell of. A microphone has two: voice and audio."""

    SCREEN = "screen"
    CAMERA = "camera"
    KEY = "key"
    MOUSE = "mouse"
    PAD = "pad"
    MIDI = "midi"
    VOICE = "voice"
    AUDIO = "audio"
    APP = "app"
    CLIP = "clip"
    SYS = "sys"
    TOPIC = "topic"  # the messages of ROS topics, other than images
    TIME = "time"  # has no source
    WARN = "warn"  # has no source


@dataclass(frozen=True, slots=True)
class Tuning:
    """How one sense of one source reports."""

    source: str
    sense: Sense
    mode: str = OFF  # "on" for a sense that has no modes
    rate_hz: float = 0.0  # of a mode that reports periodically
    res_px: int = 0  # the longer side of an image
    region: Region | None = None


@dataclass(frozen=True, slots=True)
class Steer:
    """An `S` or `?` statement."""

    t: float
    clx: str
    origin: Origin


@dataclass(frozen=True, slots=True)
class SensePlan:
    tunings: tuple[Tuning, ...]  # all of them, in place of the earlier plan's
    queries: tuple[Tuning, ...] = ()  # each to be answered once, now, changed or not


class ItemKind(StrEnum):
    TEXT = "txt"
    OBJECT = "obj"


@dataclass(frozen=True, slots=True)
class SceneItem:
    """A line of text or an object, and its place in the source's picture."""

    kind: ItemKind
    label: str
    box: Region
    gone: bool = False


@dataclass(frozen=True, slots=True)
class Listing:
    """What an OCR or YOLO line lists."""

    items: tuple[SceneItem, ...] = ()
    only_changes: bool = False  # the other items of the last listing still stand


NO_LISTING = Listing()


@dataclass(frozen=True, slots=True)
class Report:
    """A line on its way to the stream, which writes it as `[TAG t=T NOTE] BODY`."""

    t: float
    source: str
    sense: Sense
    tag: str  # KEY, SCREEN OCR, ...
    body: str = ""  # text from the world is `quoted`
    note: str = ""  # "512x288 jpeg"
    asked: bool = False  # it answers a query
    width: int = 0  # of the image
    height: int = 0
    image: bytes = field(default=b"", repr=False)
    sound: Wav = field(default=NO_SOUND, repr=False)
    sound_s: float = 0.0
    listing: Listing = NO_LISTING
    header: Header = NO_HEADER


@dataclass(frozen=True, slots=True)
class Signal:
    """A line as models read it."""

    t: float
    text: str
    tokens: int  # estimated, with its image or sound
    source: str
    sense: Sense
    asked: bool = False
    local_only: bool = False  # never to reach a hosted model
    image: bytes = field(default=b"", repr=False)
    sound: Wav = field(default=NO_SOUND, repr=False)
    tag: str = ""  # the parts of `text`, for readers other than models
    body: str = ""
    listing: Listing = NO_LISTING
    header: Header = NO_HEADER


def quoted(text: str) -> str:
    """One JSON string on one line, which can neither end its quotes nor look like a new signal."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() and c != "[" else _escape(c) for c in escaped)


def _escape(character: str) -> str:
    return "\\u005b" if character == "[" else json.dumps(character)[1:-1].replace("\x7f", "\\u007f")
