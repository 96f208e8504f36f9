"""One sensor's samples, turned into what the other nodes have asked of it."""

import math
import threading
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from saccade.capture.demonstration_recorder import DemonstrationRecorder
from saccade.capture.frame_encoder import STALLED_AFTER_S, FrameEncoder
from saccade.capture.freshness import Freshness
from saccade.capture.schedule import EPSILON_S
from saccade.capture.sense_reporter import SenseReporter
from saccade.capture.snippet_recorder import SnippetRecorder
from saccade.graph.messages import Audio, Crop, Crops, Readings
from saccade.models.pictures import jpeg
from saccade.settings import Settings
from saccade_core.attention.blindness import FROZEN
from saccade_core.observations import (
    PICTURE_KINDS,
    PIXEL_KINDS,
    RECOGNISED_KINDS,
    SOUND_KINDS,
    Header,
    Kind,
    Probe,
    ProbeKey,
    Reading,
    Region,
    Source,
)
from saccade_core.outages import AgentPart
from saccade_drivers.perceivers.pixels import is_slow, thinned
from saccade_drivers.sensors import (
    SAMPLE_RATE_HZ,
    Break,
    Message,
    Picture,
    Pixels,
    Sample,
    Sound,
    State,
)

LOST_AFTER_S = 30.0  # a view that has had no answer
# These and image topics stream. A screen or a file may stand still.
CAMERAS = ("webcam", "rtsp", "http")

Send = Callable[[str, object], object]


class Feed:
    """`accept` is the reflex path, on the sensor's thread. The `send_` methods are the slow lane,
    on another: they hold the lock only to take their work, never to copy or encode."""

    def __init__(
        self,
        source: Source,
        live: bool,
        settings: Settings,
        send: Send,
        warn: Callable[[str], None],
        stamp_ns: Callable[[float], int] = lambda t: 0,
    ) -> None:
        """`stamp_ns` gives a time of the run on ROS's clock."""
        self.source, self._stamp_ns = source, stamp_ns
        self.down = False  # its sensor is being retried
        self.heard_at = 0.0  # the time of its latest sample of any kind
        self._streams = bool(source.topics) or source.spec.startswith(CAMERAS)
        self.encoder = FrameEncoder(source, live, settings, send, warn, streams=self._streams)
        self._settings, self._send, self._warn = settings, send, warn
        self.sense_reporter = SenseReporter(source, send, warn)
        self.snippets = SnippetRecorder(source, settings.snippet_kb_per_s, send)
        fps = settings.demonstration_fps
        self.demonstration = (
            DemonstrationRecorder(source.name, fps, send, warn) if settings.demonstrate else None
        )
        self.pictures = 0
        self.begun = False
        self._lock = threading.Lock()
        self._probes: tuple[Probe, ...] = ()
        self._picture: Picture | None = None
        self._picture_t = 0.0
        self._latched: Picture | None = None  # set aside for the length of a break
        self._state: State | None = None
        self._holding: dict[ProbeKey, bool] = {}
        self._gauged: dict[Region, tuple[Probe, ...]] = {}
        self._framed: dict[Region, tuple[Probe, ...]] = {}  # too large for the reflex path
        self._viewed: dict[Region, tuple[Probe, ...]] = {}
        self._last_crops: dict[Region, bytes] = {}  # which compare sooner than arrays
        self._last_views: dict[Region, Pixels] = {}
        self._stale_views: set[Region] = set()
        self._unsettled: set[Region] = set()  # to be viewed with the next frame, changed or not
        self._views_out: dict[Region, float] = {}  # unanswered, and when each was sent
        self._frame_stale = False
        self._frozen = False  # its camera sends one picture again and again
        self.streams_live = live and self._streams and source.pictured
        self._freshness = Freshness()
        self.expiry_due = math.inf
        self._expired = (
            False  # its picture is too old for rules, though a presence may still rest on it
        )

    def plan(self, probes: Iterable[Probe], t: float) -> None:
        """Serve these from now on, starting with what is there already."""
        with self._lock:
            self._probes = tuple(probes)
            self._holding.clear()
            if self._picture:
                self._lay_out(self._picture)
                self._crop(self._picture, t, None)
            if self._state:
                self._test(self._state, t)

    def restate(self, t: float) -> None:
        """Send all again, changed or not: a reader that fell behind may have lost the latest."""
        with self._lock:
            self._holding.clear()
            self._last_crops.clear()
            for region in [it for it, sent in self._views_out.items() if t - sent > LOST_AFTER_S]:
                del self._views_out[region]
                self._last_views.pop(region, None)
            if self._picture:
                self._crop(self._picture, t, None)
            if self._state:
                self._test(self._state, t)

    def forget_sent(self, readers: set[str]) -> None:
        """These nodes are new: they have had nothing, and will not answer what went before."""
        with self._lock:
            if "recognition" in readers or "perception" in readers:
                self._views_out.clear()
                self._last_views.clear()
            if not readers.isdisjoint(("glance", "focus", "recorder", "web")):
                self.encoder.repeat()
        if "senses" in readers:
            self.sense_reporter.describe_afresh()

    def accept(self, sample: Sample, t: float, behind_s: float = 0.0) -> None:
        """`behind_s` is how late a recording is being played."""
        if isinstance(sample, Break):
            self._lose_picture(t)
            return
        self.heard_at = t
        with self._lock:
            if isinstance(sample, Picture):
                before, changed = None if self._expired else self._picture, sample.changed
                if self._streams:
                    self._freshness.on_message(t + behind_s, stream=True, latched=sample.latched)
                    self.expiry_due, self._expired = self._freshness.expires_t(), False
                if not before or (before.width, before.height) != (sample.width, sample.height):
                    self._lay_out(sample)
                    changed = None
                self._picture, self._picture_t, self._frame_stale = sample, t, True
                self._crop(sample, t, changed)
                self.sense_reporter.picture_is_new = True
                self.pictures += 1
            elif isinstance(sample, State):
                self._state = sample
                self._test(sample, t)
                self.sense_reporter.take(sample.events, t)
            elif isinstance(sample, Message):
                self.sense_reporter.take(sample.events, t)
            elif isinstance(sample, Sound) and not len(sample.samples):
                self._lose_sound(t)
            elif isinstance(sample, Sound):
                probes = tuple(probe for probe in self._probes if probe.kind in SOUND_KINDS)
                if probes or self.sense_reporter.listening:
                    self._send("audio", Audio(t, self.source.name, probes, sample.samples))
        if self.demonstration:
            self.demonstration.take(sample, t)
        self.begun = True

    def _lose_picture(self, t: float) -> None:
        with self._lock:
            picture, self._picture, self.expiry_due = self._picture, None, math.inf
            self._latched = picture if picture and picture.latched and not self._expired else None
            self._stale_views.clear()
            self._send_unknown(t, [it for it in self._probes if it.kind in PICTURE_KINDS])
            self.encoder.blank_out(t)

    def resume(self, t: float) -> None:
        """A break is over. A latched picture stands again, as no other may come."""
        picture, self._latched = self._latched, None
        if picture and not self._picture:
            self.accept(picture, t)

    def _lose_sound(self, t: float) -> None:
        """A pause ends the last word or beep. Whether there was silence is not known."""
        probes = [it for it in self._probes if it.kind in SOUND_KINDS]
        silences = [it for it in probes if (it.kind, it.text) == (Kind.SOUND, "silence")]
        if others := tuple(it for it in probes if it not in silences):
            pause = np.zeros(SAMPLE_RATE_HZ, np.float32)
            self._send("audio", Audio(t, self.source.name, others, pause))
        if silences:
            self._send(
                "audio", Audio(t, self.source.name, tuple(silences), np.zeros(0, np.float32))
            )

    def _send_unknown(self, t: float, probes: Iterable[Probe]) -> None:
        if unknown := tuple(Reading(probe.key, math.nan) for probe in probes):
            self._send("readings", Readings(t, unknown))

    def disown(self, t: float) -> None:
        """After a restart: a camera that has yet to deliver has expired."""
        with self._lock:
            if self._streams and not self._picture:
                self.expiry_due = t

    def expire(self, t: float) -> list[Reading]:
        """The gauges of a camera that has stopped become unknown, and soon so does an absence."""
        if self._expired and t - self._picture_t >= STALLED_AFTER_S:
            self.encoder.stall(t)
        if t < self.expiry_due - EPSILON_S:
            return []
        with self._lock:
            if t < self.expiry_due - EPSILON_S:  # a picture has just come
                return []
            self.expiry_due, self._expired = math.inf, True
            self._stale_views.clear()
            return [Reading(it.key, math.nan) for it in self._probes if it.kind in PICTURE_KINDS]

    def lost(self, t: float) -> None:
        """The sensor has failed: no rule or watch may go on as if its last sample still held."""
        with self._lock:
            self._picture = self._state = None
            self.begun = True
            self._holding.clear()
            self._stale_views.clear()
            self._send_unknown(t, self._probes)
            self.encoder.blank_out(t)

    def part(self) -> AgentPart:
        """A camera that is frozen or black is as good as down."""
        name, frame = f"the sensor {self.source.name}", self.encoder.frame
        if self.streams_live and not self.down and frame and frame.doubt in (FROZEN, "black"):
            return AgentPart(name, True, f"its picture is {frame.doubt}")
        return AgentPart(name, self.down if self.begun else None)

    def has_news(self) -> bool:
        """The slow lane should not wait for its next round."""
        return self.views_wanted() or self.sense_reporter.reports_due < math.inf

    @property
    def due(self) -> float:
        """When `tell` has something to do. A query waits for the sensor's first sample."""
        return self.sense_reporter.due if self.begun else math.inf

    def send_reports(self, t: float) -> None:
        if self.begun:
            with self._lock:
                picture, picture_t = self._picture, self._picture_t
            self.sense_reporter.send_due(t, picture, partial(self._header, picture_t))

    def _header(self, t: float, picture: Picture) -> Header:
        return picture.header.completed(self._stamp_ns(t), self.source.name)

    def _lay_out(self, picture: Picture) -> None:
        self._gauged, self._framed = {}, {}
        for region, probes in self._by_region(PIXEL_KINDS, picture).items():
            for probe in probes:
                lane = self._framed if is_slow(probe, region) else self._gauged
                lane[region] = (*lane.get(region, ()), probe)
        self._frame_stale |= bool(self._framed)
        self._viewed = self._by_region(RECOGNISED_KINDS, picture)
        self._last_crops, self._last_views, self._stale_views = {}, {}, set()

    def _by_region(
        self, kinds: frozenset[str], picture: Picture
    ) -> dict[Region, tuple[Probe, ...]]:
        groups: dict[Region, tuple[Probe, ...]] = {}
        for probe in self._probes:
            whole = Region(0, 0, picture.width, picture.height)
            region = probe.region or whole
            if probe.kind not in kinds or (self._frozen and probe.kind is Kind.COUNT):
                continue
            if region.fits(picture.width, picture.height):
                # A crop would cut objects in two, and lose them as they cross its edge.
                shown = whole if probe.kind is Kind.COUNT else region
                groups[shown] = (*groups.get(shown, ()), probe)
            else:
                size = f"{picture.width}x{picture.height}"
                self._warn(f"the region {list(region)} lies outside {self.source.spec} ({size})")
        return groups

    def _crop(self, picture: Picture, t: float, changed: Region | None) -> None:
        if self._expired:
            return
        crops = []
        for region, probes in self._gauged.items():
            if changed is None or changed.overlaps(region):
                pixels = picture.crop(region)
                if (data := pixels.tobytes()) != self._last_crops.get(region):
                    self._last_crops[region] = data
                    crops.append(Crop(region, probes, pixels))
        if crops:
            self._send("crops", Crops(t, self.source.name, tuple(crops)))
        for crop in crops:
            self.snippets.take(crop, t)
        self._stale_views.update(r for r in self._viewed if changed is None or changed.overlaps(r))

    def _test(self, state: State, t: float) -> None:
        others = PICTURE_KINDS | SOUND_KINDS
        now = {probe.key: state.holds(probe) for probe in self._probes if probe.kind not in others}
        changes = [Reading(k, float(v)) for k, v in now.items() if self._holding.get(k) != v]
        self._holding = now
        if changes:
            self._send("readings", Readings(t, tuple(changes)))

    def views_wanted(self) -> bool:
        return bool(self._stale_views - self._views_out.keys())

    def view_answered(self, region: Region, *, again: bool = False) -> None:
        with self._lock:
            self._views_out.pop(region, None)
            if again:
                self._unsettled.add(region)
            else:
                self._unsettled.discard(region)

    def send_views(self, t: float) -> None:
        """One view of a region at a time: a slow perceiver gets the newest pixels, not a queue."""
        with self._lock:
            regions = sorted(self._stale_views - self._views_out.keys())
            self._stale_views.difference_update(regions)
            picture, viewed, last = self._picture, self._viewed, self._last_views
            picture_t = self._picture_t
        for region in regions:
            if picture and _differs(last, region, pixels := picture.crop(region)):
                with self._lock:
                    self._views_out[region] = t
                crop = Crop(region, viewed[region], pixels)
                header = self._header(picture_t, picture)
                self._send("views", Crops(t, self.source.name, (crop,), header))

    def snapshot(self) -> bytes:
        """Its picture of this moment as a JPEG, from any thread. Empty if it has none."""
        with self._lock:
            picture = None if self._expired else self._picture
        if picture is None:
            return b""
        try:
            pixels = picture.crop(Region(0, 0, picture.width, picture.height))
        except Exception:  # the sensor's own thread finds out too, and reopens it
            return b""
        return jpeg(pixels, self._settings.jpeg_quality)

    def send_frame(self) -> None:
        with self._lock:
            picture, t, stale = self._picture, self._picture_t, self._frame_stale
            self._frame_stale, framed = False, {} if self._expired else self._framed
            if picture and not self._expired:
                for region in self._unsettled & self._viewed.keys():
                    self._last_views.pop(region, None)
                    self._stale_views.add(region)
            self._unsettled.clear()
        if picture is None or not stale:
            return
        pixels = picture.crop(Region(0, 0, picture.width, picture.height))
        if crops := tuple(Crop(it, probes, thinned(pixels, it)) for it, probes in framed.items()):
            self._send("crops", Crops(t, self.source.name, crops))
        self.encoder.send(pixels, t, self._header(t, picture), latched=picture.latched)
        self._note_freezing(t)

    def _note_freezing(self, t: float) -> None:
        """A frozen camera's counts are unknown, until its picture changes."""
        frame = self.encoder.frame
        if (frozen := bool(frame and frame.doubt == FROZEN)) == self._frozen:
            return
        with self._lock:
            self._frozen = frozen
            counts = [it for it in self._probes if it.kind is Kind.COUNT]
            if counts and self._picture:
                self._lay_out(self._picture)
                self._crop(self._picture, self._picture_t, None)
                if frozen:
                    self._send_unknown(t, counts)


def _differs(last: dict[Region, Pixels], region: Region, pixels: Pixels) -> bool:
    """Whether a region's pixels are new; if so, they become its last."""
    if region in last and np.array_equal(last[region], pixels):
        return False
    last[region] = pixels
    return True
