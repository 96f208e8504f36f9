"""The last pictures and readings that a home has recorded, for editing while no agent runs."""

import contextlib
import time
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from saccade.bag.reader import Bag, BagMessage
from saccade.learning.bag_backtest import latest_parts
from saccade_core.attention.events import Frame
from saccade_core.errors import BadInput
from saccade_core.observations import ProbeKey, Reading, Source

FRAMES_KEPT = 12  # of each source, for a gauge of change
REREAD_S = 30
OBSERVATIONS_KEPT = 2000  # all readings are restated every few seconds


@dataclass
class LastRecording:
    run: str = ""
    sources: tuple[Source, ...] = ()
    frames: dict[str, list[Frame]] = field(default_factory=dict)  # by source, oldest first
    readings: dict[ProbeKey, Reading] = field(default_factory=dict)
    t: float = 0.0  # at its end
    ended_unix_s: float = 0.0


def last_recording(home: Path) -> LastRecording:
    """The newest that has a picture, or else the newest. Empty if the home has none."""
    newest = LastRecording()
    for path in reversed(latest_parts(home)):
        with contextlib.suppress(BadInput, OSError):
            found = _read(path, edition(path))
            if found.frames:
                return found
            newest = newest if newest.run else found
    return newest


def edition(path: Path) -> object:
    """Changes as a part does, though only now and then while it is being written."""
    found, now = path.stat(), time.time()
    return ("open", now // REREAD_S) if now - found.st_mtime < REREAD_S else found.st_size


@lru_cache(maxsize=3)
def _read(path: Path, edition: object) -> LastRecording:
    bag = Bag(path)
    recording = LastRecording(bag.run_id, bag.sources)
    frames: dict[str, deque[BagMessage]] = {}
    observations: deque[BagMessage] = deque(maxlen=OBSERVATIONS_KEPT)
    for message in bag.messages({"frames", "observations"}):
        recording.ended_unix_s = message.stored.log_ns / 1e9
        if message.topic == "observations":
            observations.append(message)
        elif message.picture and not (frame := outline(message)).blank:
            frames.setdefault(frame.source, deque(maxlen=FRAMES_KEPT)).append(message)
    recording.frames = {name: [it.decoded().payload for it in own] for name, own in frames.items()}
    readings = (reading for it in observations for reading in it.decoded().payload.readings)
    recording.readings = {it.probe: it for it in readings}
    recording.t = max((it[-1].t for it in recording.frames.values()), default=0.0)
    return recording


def outline(message: BagMessage) -> Frame:
    """Without its picture, which is slow to take out."""
    frame: Frame = message._replace(picture=None).decoded().payload
    return frame
