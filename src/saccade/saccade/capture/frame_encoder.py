"""Makes a sensor's whole pictures into frames, and into the previews that Glance is shown."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from saccade.capture.picture_doubts import doubt_about
from saccade.models import pictures
from saccade.settings import Settings
from saccade.settings.nodes import nodes_of
from saccade_core.attention.events import Frame, digest_of
from saccade_core.observations import NO_HEADER, Header, Region, Source
from saccade_core.senses.events import Sense
from saccade_drivers.sensors import Pixels

BLACK = 3  # of 255: what a codec may leave of no light at all
STALLED_AFTER_S = 4.0  # since the last picture of a camera whose next is overdue
FROZEN = "frozen"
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
        self._frozen_after_s = settings.frozen_after_s * streams
        self._is_screen = Sense.SCREEN in source.senses  # which may well be dark or plain
        self._changed_t = 0.0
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
        last, perishable = self.frame, bool(self._frozen_after_s) and not latched
        if not last or image != last.image:
            self._changed_t = t
        doubt = "black" if black else "" if self._is_screen else doubt_about(pixels)
        if not doubt and perishable and t - self._changed_t >= self._frozen_after_s:
            doubt = FROZEN
        if not last or (image, blank, doubt) != (last.image, last.blank, last.doubt):
            whole, name = Region(0, 0, width, height), self._source.name
            frame = Frame(t, name, whole, digest_of(image), image, blank, header, doubt, perishable)
            self.frame = frame
            if preview:
                self._send("previews", replace(frame, image=preview.result()))
            self._send("frames", frame)

    def blank_out(self, t: float) -> None:
        if self.frame and not self.frame.blank:
            self.frame = replace(self.frame, t=t, blank=True, doubt="down")
            self._send("frames", self.frame)

    def stall(self, t: float) -> None:
        """The camera has stopped, and nothing has said that it is down."""
        if self.frame and not self.frame.doubt:
            self.frame = replace(self.frame, t=t, doubt=FROZEN)
            self._send("frames", self.frame)

    def repeat(self) -> None:
        if self.frame:
            self._send("frames", self.frame)
