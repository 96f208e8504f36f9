"""Input that the X server treats as a device's own, through the XTEST extension."""

import struct

from Xlib import X
from Xlib.display import Display

from saccade_drivers.x11.connection import Extension

_FAKE_INPUT = 2
_EVENT = struct.Struct("=BB18xhh8x")  # type, detail, x, y
_MAX_PIXELS = 32_767


class Xtest:
    """Queues requests; the owner of the connection flushes them."""

    def __init__(self, display: Display) -> None:
        self._xtest = Extension(display, "XTEST")

    def key(self, keycode: int, down: bool) -> None:
        self._fake(X.KeyPress if down else X.KeyRelease, keycode)

    def button(self, number: int, down: bool) -> None:
        self._fake(X.ButtonPress if down else X.ButtonRelease, number)

    def move(self, x: int, y: int, relative: bool) -> None:
        x, y = (max(-_MAX_PIXELS, min(_MAX_PIXELS, pixels)) for pixels in (x, y))
        self._fake(X.MotionNotify, relative, x, y)

    def _fake(self, event: int, detail: int, x: int = 0, y: int = 0) -> None:
        self._xtest.send(_FAKE_INPUT, _EVENT.pack(event, detail, x, y))
