"""A file or a text as Glance and Focus receive it: frames, signal lines and ticks."""

import datetime
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from saccade.capture import sources
from saccade.capture.feed import Feed
from saccade.capture.schedule import EPSILON_S, Schedule
from saccade.evaluation.labels import SOURCE
from saccade.graph.messages import Audio, Crops, Scene
from saccade.models.signal_setup import setup_of
from saccade.settings import Settings
from saccade_core.acting import Notice
from saccade_core.attention.events import Frame, Tick
from saccade_core.observations import Probe, Source
from saccade_core.senses.clock import TimeStatus
from saccade_core.senses.events import OFF, Report, Sense, SensePlan, Signal
from saccade_core.senses.lines import line_of, text_tokens
from saccade_core.senses.stream import SignalStream
from saccade_drivers.sensors import Sensor
from saccade_drivers.settings.privacy import Mask

if TYPE_CHECKING:
    from saccade_drivers.perceivers.audio_sense import AudioDescriber
    from saccade_drivers.perceivers.scenes import SceneDescriber
    from saccade_drivers.perceivers.voice import VoiceDescriber


class Preview(NamedTuple):
    """A frame as it has been scaled for Glance."""

    digest: str
    image: bytes


Input = Frame | Preview | Crops | Signal | Tick

LINE_TOKENS = 100_000  # the cores cut lines to their own budgets
log = logging.getLogger(__name__)


def open_file(path: Path, settings: Settings) -> tuple[Source, Sensor]:
    """As the only sensor of a run. Privacy settings of other sensors do not concern it."""
    spec = f"{SOURCE}:{path}"
    names = ("", SOURCE, spec)
    alone = {
        "sensor": [spec],
        "masks": [mask for mask in settings.masks if Mask.parse(mask).sensor in names],
        "local_only": [name for name in settings.local_only if name in names],
    }
    (opened,) = sources.open_sensors(settings.model_copy(update=alone)).items()
    return opened


def told(reports: Sequence[Report]) -> Iterator[Input]:
    """All at once, at the time of the last, so that there is one glance."""
    now = max(report.t for report in reports)
    yield Tick(now)
    for it in reports:
        text = line_of(it, it.t, LINE_TOKENS)
        yield Signal(it.t, text, text_tokens(text), it.source, it.sense, sound=it.sound)
    yield Tick(now)
    yield Tick(now, last=True)


class Playback:
    """Steps through a recording as `--lockstep` does, with the parts that the nodes use."""

    def __init__(self, source: Source, sensor: Sensor, settings: Settings, *, read: bool) -> None:
        """Unless a model is to `read` them, there are no signal lines."""
        self._source, self._sensor, self._settings = source, sensor, settings
        self._sent: list[object] = []
        self._feed = Feed(source, False, settings, self._send, log.warning)
        self._schedule = Schedule(1 / settings.capture_fps, 0.0)
        self._stream = None
        if read and settings.signals != "off":
            self._stream = SignalStream(setup_of(settings, (source,)))
            self._feed.sense_reporter.tune(self._stream.plan, 0.0)
        self._t = 0.0

    def measure(self, probes: Iterable[Probe]) -> None:
        """Crops for these come with the inputs from now on."""
        self._feed.plan(probes, self._t)

    def look(self) -> None:
        self._schedule.look = True

    def inputs(self, end_s: float = math.inf) -> Iterator[Input]:
        for sample in self._sensor.stream():
            t = sample.t or 0.0
            while self._schedule.due < min(t, end_s) - EPSILON_S:
                yield from self._moment(self._schedule.due)
            if t >= end_s:
                self._t = end_s
                break
            self._t = max(self._t, t)
            self._feed.accept(sample, self._t)
            self._feed.send_reports(self._t)
            yield from self._delivered()
            if self._schedule.look:
                yield from self._moment(self._t)
        else:
            yield from self._moment(self._t)
        yield Tick(self._t, last=True)

    def first_moment(self) -> Iterator[Input]:
        """All that a still image has: one glance, whatever the rates."""
        return self.inputs(end_s=2 * EPSILON_S)

    def _moment(self, t: float) -> Iterator[Input]:
        """Every sample up to `t` is in."""
        self._t = max(self._t, t)
        self._feed.expire(self._t)  # a bag's camera may have stopped
        self._feed.send_reports(self._t)
        while self._schedule.owes(self._t):
            yield from self._tick()

    def _tick(self) -> Iterator[Input]:
        tick, frames_due = self._schedule.take(self._t)
        if frames_due:
            self._feed.send_frame()
        yield from self._delivered()
        yield tick
        now = datetime.datetime.now().astimezone()
        clock = now.replace(tzinfo=None).isoformat(timespec="seconds")
        yield from self._lines(TimeStatus(clock, now.tzname() or "UTC", 0.0, 0.0), tick)
        yield from self._delivered()

    def _send(self, topic: str, payload: object) -> None:
        if topic == "previews" and isinstance(payload, Frame):
            payload = Preview(payload.digest, payload.image)
        self._sent.append(payload)

    def _delivered(self) -> Iterator[Input]:
        sent, self._sent = self._sent, []
        for it in sent:
            match it:
                case Frame() | Preview() | Crops():
                    yield it
                case Scene():
                    seen = self._scenes.describe(it.t, it.tuning, it.pixels, it.region, it.asked)
                    self._feed.sense_reporter.described()
                    yield from self._lines(*seen)
                case Audio():
                    yield from self._lines(*self._heard(it))

    def _heard(self, audio: Audio) -> Iterator[Report]:
        for tuning in self._stream.plan.tunings if self._stream else ():
            if tuning.sense is Sense.VOICE and tuning.mode != OFF:
                yield from self._voice.hear(audio.t, audio.samples, tuning).reports
            elif tuning.sense is Sense.AUDIO and tuning.mode != OFF:
                yield from self._audio_describer.hear(audio.t, audio.samples, tuning)

    def _lines(self, *events: Report | TimeStatus | Tick) -> Iterator[Signal]:
        for event in events:
            for output in self._stream.step(event) if self._stream else ():
                match output:
                    case Signal():
                        yield output
                    case SensePlan():
                        self._feed.sense_reporter.tune(output, self._t)
                    case Notice(text):
                        log.warning("%s", text)

    @cached_property
    def _scenes(self) -> "SceneDescriber":
        from saccade_drivers.perceivers.scenes import SceneDescriber

        return SceneDescriber(self._settings)

    @cached_property
    def _voice(self) -> "VoiceDescriber":
        from saccade_drivers.perceivers.voice import VoiceDescriber

        return VoiceDescriber(self._source.name, self._settings)

    @cached_property
    def _audio_describer(self) -> "AudioDescriber":
        from saccade_drivers.perceivers.audio_sense import AudioDescriber

        return AudioDescriber(self._source.name, self._settings)
