"""Makes a sensor's whole pictures into frames, and into the previews that Glance is shown."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from saccade.models import pictures
from saccade.settings import Settings
from saccade.settings.nodes import nodes_of
from saccade_core.attention.events import Frame, digest_of
from saccade_core.observations import NO_HEADER, Header, Region, Source
from saccade_drivers.sensors import Pixels

BLACK = 3  # of 255: what a codec may leave of no light at all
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
    ) -> None:
        self.frame: Frame | None = None  # the latest that was sent
        self._source, self._live, self._send, self._warn = source, live, send, warn
        self._quality = settings.jpeg_quality
        # Glance could make its own, but would have to decode the frame while a request waits.
        scales = settings.backend_of("glance")[0] not in UNSCALED_BACKENDS
        self._preview_px = settings.glance_max_dim * (scales and "glance" in nodes_of(settings))

    def send(self, pixels: Pixels, t: float, header: Header = NO_HEADER) -> None:
        """Unless it is the same as the last."""
        height, width = pixels.shape[:2]
        preview = None
        if 0 < self._preview_px < max(width, height):
            preview = _beside.submit(pictures.preview, pixels, self._preview_px, self._quality)
        image = pictures.jpeg(pixels, self._quality)
        blank = self._live and bool(pixels[::16].max() <= BLACK and pixels.max() <= BLACK)
        if blank and not (self.frame and self.frame.blank):
            self._warn(
                f"{self._source.spec} is all black, and is not watched until it shows something: "
                "check for a lens cap, a locked screen or a missing permission"
            )
        if not self.frame or (image, blank) != (self.frame.image, self.frame.blank):
            whole = Region(0, 0, width, height)
            frame = Frame(t, self._source.name, whole, digest_of(image), image, blank, header)
            self.frame = frame
            if preview:
                self._send("previews", replace(frame, image=preview.result()))
            self._send("frames", frame)

    def blank_out(self, t: float) -> None:
        if self.frame and not self.frame.blank:
            self.frame = replace(self.frame, t=t, blank=True)
            self._send("frames", self.frame)

    def repeat(self) -> None:
        if self.frame:
            self._send("frames", self.frame)
