"""What one sensor gives a demonstration. It goes to the recorder alone, past no budget or model."""

import threading
import time
from collections.abc import Callable

import cv2

from saccade.graph.messages import Readings
from saccade_core.attention.events import Frame, digest_of
from saccade_core.clx import join_chord
from saccade_core.observations import Kind, Probe, ProbeKey, Reading, Region
from saccade_core.senses.reporters.raw import KeyDown, KeyUp
from saccade_drivers.sensors import Picture, Sample, State

NOTICE = (
    "this is a demonstration: every key that you press, in any window, is written to the bag, "
    "passwords included"
)
# Colour at full resolution: a threshold that is fitted on these must hold on the live pixels.
JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 85),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
IDLE_S = 0.2


class DemonstrationRecorder:
    """`take` is on the sensor's thread and the reflex path. `film` has a thread of its own."""

    def __init__(
        self,
        source: str,
        fps: float,
        send: Callable[[str, object], object],
        warn: Callable[[str], None],
    ) -> None:
        self._source, self._period_s, self._send, self._warn = source, 1 / fps, send, warn
        self._held: dict[int, ProbeKey] = {}  # the keys of their probes, by key code
        self._latest: tuple[float, Picture] | None = None
        self._is_new = threading.Event()
        self._digest = ""

    def take(self, sample: Sample, t: float) -> None:
        if isinstance(sample, Picture):
            self._latest = t, sample
            self._is_new.set()
        elif isinstance(sample, State):
            readings = []
            for event in sample.events:
                if isinstance(event, KeyDown) and event.key:
                    chord = join_chord(event.modifiers, event.key)
                    self._held[event.code] = Probe(Kind.KEY, text=chord).key
                    readings.append(Reading(self._held[event.code], 1.0))
                elif isinstance(event, KeyUp) and event.code in self._held:
                    readings.append(Reading(self._held.pop(event.code), 0.0))
            if readings:
                self._send("presses", Readings(t, tuple(readings)))

    def record_frames(self, stopping: threading.Event) -> None:
        """A change after a lull is taken at once, so that its time is exact."""
        due = 0.0
        while not stopping.wait(max(0.0, due - time.monotonic())):
            if self._is_new.wait(IDLE_S) and self._latest:
                self._is_new.clear()
                due = max(due, time.monotonic() - self._period_s / 2) + self._period_s
                try:
                    self._send_frame(*self._latest)
                except Exception as error:  # the sensor's own thread finds out too, and reopens it
                    self._warn(f"a picture could not be read: {error}")

    def _send_frame(self, t: float, picture: Picture) -> None:
        whole = Region(0, 0, picture.width, picture.height)
        image = cv2.imencode(".jpg", picture.crop(whole), JPEG)[1].tobytes()
        if (digest := digest_of(image)) != self._digest:
            self._digest = digest
            self._send("footage", Frame(t, self._source, whole, digest, image))
