"""Makes a sensor's whole pictures into frames, and into the previews that Glance is shown."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from saccade.capture.picture_doubts import NoiseCheck, doubt_about
from saccade.models import pictures
from saccade.settings import Settings
from saccade.settings.nodes import nodes_of
from saccade.settings.sensor_specs import masks_of
from saccade_core.attention.blindness import COVERED, DOWN, FIRST_PICTURE, FROZEN
from saccade_core.attention.events import Frame, digest_of
from saccade_core.observations import NO_HEADER, Header, Region, Source
from saccade_core.senses.events import Sense
from saccade_drivers.sensors import Pixels

BLACK = 3  # of 255: what a codec may leave of no light at all
STALLED_AFTER_S = 4.0  # since the last picture of a camera whose next is overdue
UNSCALED_BACKENDS = ("local", "stub", "off")

_beside = ThreadPoolExecutor(1, "preview")


class FrameEncoder:
    def __init__(
        self,
        source: Source,
        live: bool,
        settings: Settings,
        send: Callable[[str, object], object],
        warn: Callable[[str], None],
        *,
        streams: bool = False,
    ) -> None:
        """A source that `streams` is a camera, whose noise makes each picture a new one."""
        self.frame: Frame | None = None  # the latest that was sent
        self._source, self._live, self._send, self._warn = source, live, send, warn
        self._quality = settings.jpeg_quality
        self._streams, self._frozen_after_s = streams, settings.frozen_after_s
        self._masks, self._noise = masks_of(source, settings), NoiseCheck()
        self._is_screen = Sense.SCREEN in source.senses  # which may well be dark or plain
        self._changed_t, self._has_changed = 0.0, False
        # Glance could make its own, but would have to decode the frame while a request waits.
        scales = settings.backend_of("glance")[0] not in UNSCALED_BACKENDS
        self._preview_px = settings.glance_max_dim * (scales and "glance" in nodes_of(settings))

    def send(
        self, pixels: Pixels, t: float, header: Header = NO_HEADER, *, latched: bool = False
    ) -> None:
        """Unless it is the same as the last."""
        height, width = pixels.shape[:2]
        preview = None
        if 0 < self._preview_px < max(width, height):
            preview = _beside.submit(pictures.preview, pixels, self._preview_px, self._quality)
        image = pictures.jpeg(pixels, self._quality)
        black = bool(pixels[::16].max() <= BLACK and pixels.max() <= BLACK)
        blank = self._live and black
        if blank and not (self.frame and self.frame.blank):
            self._warn(
                f"{self._source.spec} is all black, and is not watched until it shows something: "
                "check for a lens cap, a locked screen or a missing permission"
            )
        last, perishable = self.frame, not latched and self._can_freeze(pixels)
        if not last or image != last.image:
            self._changed_t, self._has_changed = t, bool(last)
        doubt = "black" if black else "" if self._is_screen else doubt_about(pixels, self._masks)
        if perishable and doubt in ("", COVERED):
            if t - self._changed_t >= self._frozen_after_s:
                doubt = FROZEN
            elif not self._has_changed:  # it may have frozen long before the run
                doubt = FIRST_PICTURE
        if not last or (image, blank, doubt) != (last.image, last.blank, last.doubt):
            whole, name = Region(0, 0, width, height), self._source.name
            frame = Frame(t, name, whole, digest_of(image), image, blank, header, doubt, perishable)
            self.frame = frame
            if preview:
                self._send("previews", replace(frame, image=preview.result()))
            self._send("frames", frame)

    def _can_freeze(self, pixels: Pixels) -> bool:
        if self._is_screen or not self._frozen_after_s:
            return False
        return self._streams or self._noise.has_seen_noise(pixels)

    def blank_out(self, t: float) -> None:
        if self.frame and not self.frame.blank:
            self.frame = replace(self.frame, t=t, blank=True, doubt=DOWN)
            self._send("frames", self.frame)

    def stall(self, t: float) -> None:
        """The camera has stopped, and nothing has said that it is down."""
        if self.frame and self.frame.doubt in ("", COVERED, FIRST_PICTURE):
            self.frame = replace(self.frame, t=t, doubt=FROZEN)
            self._send("frames", self.frame)

    def repeat(self) -> None:
        if self.frame:
            self._send("frames", self.frame)
