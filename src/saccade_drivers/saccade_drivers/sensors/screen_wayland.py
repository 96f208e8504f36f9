"""A monitor of a wlroots compositor, polled through grim."""

import shutil
import subprocess
import time
from collections.abc import Generator, Iterator

import cv2
import numpy as np

from saccade_core.errors import Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import Alive, Picture, Sample
from saccade_drivers.sensors.latest_frame import STALL_S, LatestFrame
from saccade_drivers.sensors.screen_choice import check_monitor
from saccade_drivers.sensors.screen_outputs import WaylandOutput, outputs
from saccade_drivers.settings.pictures import PictureSettings

_SILENT = "the Wayland compositor gives no picture: check that the monitor is on"


def monitors() -> list[WaylandOutput]:
    """The whole desktop, which has no name, and then each output."""
    found = outputs()
    regions = [output.region for output in found]
    left, top = min(region.x for region in regions), min(region.y for region in regions)
    right = max(region.x + region.width for region in regions)
    bottom = max(region.y + region.height for region in regions)
    return [WaylandOutput("", Region(left, top, right - left, bottom - top)), *found]


class WaylandScreen:
    def __init__(self, number: int, settings: PictureSettings) -> None:
        found = monitors()
        check_monitor(number, [monitor.region for monitor in found])
        if not shutil.which("grim"):
            raise Unavailable("capturing a Wayland screen needs grim: sudo apt-get install grim")
        name, self._place = found[number]
        self._command = ["grim", "-t", "ppm", *(["-o", name] if name else []), "-"]
        self._period_s = 1 / settings.screen_wayland_hz
        self.bounds: Region | None = None
        self._decode(self._grab())
        self._drain: LatestFrame | None = None

    def stream(self) -> Iterator[Sample]:
        self._drain = LatestFrame(self._pictures(), _SILENT)
        last = None
        for sample in self._drain.stream():
            yield Alive() if sample is last else sample
            if isinstance(sample, Picture):
                last = sample

    def close(self) -> None:
        if self._drain:
            self._drain.close()

    def _pictures(self) -> Generator[Picture, None, None]:
        """The same object again for as long as the screen is still."""
        last = b""
        while True:
            due = time.monotonic() + self._period_s
            if (image := self._grab()) != last:
                last, picture = image, self._decode(image)
            yield picture
            time.sleep(max(0.0, due - time.monotonic()))

    def _grab(self) -> bytes:
        try:
            # In a session of its own, or Ctrl-C would kill it and read as a fault of the screen.
            done = subprocess.run(
                self._command,
                capture_output=True,
                timeout=STALL_S,
                start_new_session=True,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(_SILENT) from None
        if done.returncode or not done.stdout:
            cause = done.stderr.decode(errors="replace").strip() or "it gave no picture"
            raise Unavailable(f"grim cannot capture the Wayland screen: {cause}")
        return done.stdout

    def _decode(self, image: bytes) -> Picture:
        pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)
        if pixels is None:
            raise Unavailable("grim cannot capture the Wayland screen: its picture is damaged")
        picture = Picture.of(np.asarray(pixels, np.uint8))
        self.bounds = self._place._replace(width=picture.width, height=picture.height)
        return picture
