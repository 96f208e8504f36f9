"""Sensors. The entry point is called as `open(argument, settings)` and returns a `Sensor`.

`argument` is what follows the first colon of the spec. Opening raises `BadInput` with the fix.
A lesser problem is logged with `logging.warning`, which the node turns into a warning event.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from saccade_core.observations import NO_HEADER, Header, Kind, Probe, Region

Pixels = NDArray[np.uint8]  # height x width x 3, blue first
Samples = NDArray[np.float32]  # mono, -1 to 1
SAMPLE_RATE_HZ = 16_000


@dataclass(frozen=True, slots=True)
class Picture:
    """A frame or a repaint. Pixels are fetched on demand, so a reflex pays for its region alone."""

    width: int
    height: int
    crop: Callable[[Region], Pixels]  # from any thread, until the sensor closes; not to be changed
    changed: Region | None = None  # bounds what may differ from the last picture; None: anything
    t: float | None = None  # seconds into a recording; None for a live device
    topic: str = ""  # the ROS topic that it came on: a bag may have several cameras
    latched: bool = False  # that topic is, so the picture may be its only one
    header: Header = NO_HEADER  # as its driver stamped it, if it did
    recorded_ns: int = 0  # `t` on the recording's own clock, since 1970; 0 if it has none

    @classmethod
    def of(cls, pixels: Pixels, t: float | None = None) -> "Picture":
        def crop(region: Region) -> Pixels:
            return pixels[region.y : region.y + region.height, region.x : region.x + region.width]

        return cls(pixels.shape[1], pixels.shape[0], crop, t=t)


@dataclass(frozen=True, slots=True)
class Sound:
    """The next 32 ms or so of audio, at `SAMPLE_RATE_HZ`. With no samples, it has broken off."""

    samples: Samples
    t: float | None = None  # seconds into a recording, at the last sample
    recorded_ns: int = 0  # as a picture's


@dataclass(frozen=True, slots=True)
class State:
    """A new state of keys, buttons, notes or windows.

    It answers probes rather than listing what is held, so that typed text never leaves the sensor.
    """

    holds: Callable[[Probe], bool]
    t: float | None = None
    events: tuple[object, ...] = ()  # what brought it about, for its sense's reporter alone


@dataclass(frozen=True, slots=True)
class Alive:
    """Nothing new, but the sensor works: a still screen, an idle keyboard."""

    t: float | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """One of a ROS topic."""

    topic: str
    type: str  # such as "sensor_msgs/msg/Imu"
    read: Callable[[], Any]  # decodes it, once; None if that fails
    t: float | None = None
    events: tuple[object, ...] = ()  # for its sense's reporter
    latched: bool = False  # its publishers keep it for subscribers that come later
    late: bool = False  # it has waited in a queue for too long to tell of the present
    recorded_ns: int = 0  # as a picture's


@dataclass(frozen=True, slots=True)
class Down:
    """A live sensor has nothing to give for now, and will go on without being reopened."""

    cause: str  # it continues a sentence that starts with the sensor's spec
    t: float | None = None


@dataclass(frozen=True, slots=True)
class Break:
    """A gap or a jump in a recording: until the next picture or message, none is known."""

    t: float
    periodic: frozenset[str] = frozenset()  # the topics whose last message will be stale by then


Sample = Picture | Sound | State | Alive | Message | Down | Break


class Sensor(Protocol):
    """It may also have `senses`, a tuple of `Sense`. Without, pictures make it a camera and sound
    a microphone."""

    kinds: frozenset[Kind]  # the probes that it can serve
    bounds: Region | None  # its pictures' size, and a monitor's place on the desktop
    live: bool  # False: samples carry `t` and come unpaced; the caller keeps time

    def stream(self) -> Iterator[Sample]:
        """Samples, from the current state on. A live sensor yields at least every 0.25 s.

        It ends with a recording, and raises when a device is lost.
        """

    def close(self) -> None:
        """Called once, after the last use of `stream`, if any."""
