"""A monitor of an X display."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from mss import ScreenShotError
from Xlib.error import ConnectionClosedError

from saccade_core.errors import Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import Alive, Picture, Sample
from saccade_drivers.sensors.screen_choice import check_monitor
from saccade_drivers.sensors.screen_pixels import ScreenPixels, monitors
from saccade_drivers.sensors.screen_repaints import Repaints
from saccade_drivers.settings.pictures import PictureSettings

_ALIVE_S = 0.25
_BURST = 8  # pictures that may follow a quiet spell at once: one redraw is often several repaints


class X11Screen:
    """Yields a picture the moment a repaint is known. Its pixels are read when they are cropped."""

    def __init__(self, number: int, settings: PictureSettings) -> None:
        self._settings = settings
        self._number = number
        self._display = display_name()
        with ExitStack() as opened:
            try:
                self._repaints = Repaints(self._display, settings.screen_damage)
                opened.callback(self._repaints.close)
                self._monitor = self._find_monitor()
            except (ScreenShotError, ConnectionClosedError) as error:
                raise Unavailable(
                    f'cannot capture the X display "{self._display}" ({error}): '
                    "set DISPLAY to a running desktop with 24-bit colour"
                ) from error
            self._pixels = ScreenPixels(self._display)
            opened.callback(self._pixels.close)
            self._check_readable()
            self._opened = opened.pop_all()
        self.bounds: Region | None = self._monitor
        if settings.screen_damage and not self._repaints.reported:
            logging.warning(
                "the X display %s lacks the DAMAGE extension, so it is polled at %g Hz",
                self._display,
                settings.screen_poll_hz,
            )

    def stream(self) -> Iterator[Sample]:
        self._check_readable()  # connects this thread now, rather than during its first reflex
        try:
            yield self._picture()
            yield from self._woken() if self._repaints.reported else self._polled()
        except (ScreenShotError, ConnectionError) as error:
            raise Unavailable(f"lost the X display {self._display}: {error}") from error

    def close(self) -> None:
        self._opened.close()

    def _woken(self) -> Iterator[Sample]:
        gap_s = 1 / self._settings.screen_max_hz
        allowed_at = 0.0
        alive_at = time.monotonic() + _ALIVE_S
        while True:
            # Only a storm uses up the burst. Its events gather in the socket while this sleeps.
            if (early_s := allowed_at - time.monotonic()) > 0:
                time.sleep(early_s)
            news = self._repaints.wait(self._monitor, alive_at - time.monotonic())
            now = time.monotonic()
            allowed_at = max(allowed_at, now - _BURST * gap_s) + gap_s
            if news.rearranged:
                self.bounds = self._monitor = self._find_monitor()
                yield self._picture()
            elif news.changed:
                yield self._picture(news.changed)
            elif now >= alive_at:
                yield Alive()
            else:
                continue
            alive_at = now + _ALIVE_S

    def _polled(self) -> Iterator[Sample]:
        """Comparing whole screens would cost more than the crops that it saved."""
        due = time.monotonic()
        while True:
            now = time.monotonic()
            due = max(due + 1 / self._settings.screen_poll_hz, now)
            time.sleep(due - now)
            if self._repaints.wait(self._monitor, 0).rearranged:
                self.bounds = self._monitor = self._find_monitor()
            yield self._picture()

    def _picture(self, changed: Region | None = None) -> Picture:
        monitor = self._monitor
        return Picture(monitor.width, monitor.height, partial(self._pixels.crop, monitor), changed)

    def _find_monitor(self) -> Region:
        found = monitors(self._display)
        check_monitor(self._number, found)
        return found[self._number]

    def _check_readable(self) -> None:
        self._pixels.crop(self._monitor, Region(0, 0, 1, 1))


def display_name() -> str:
    if name := os.environ.get("DISPLAY"):
        return name
    raise Unavailable(
        "there is no display to capture: run on a desktop, set DISPLAY (often :0), "
        "or choose another sensor, such as file:PATH"
    )
