"""Reads monitors and pixels from an X server, for any number of threads at once."""

import threading
from contextlib import suppress

import cv2
import numpy as np
from mss import MSS, ScreenShotError
from mss.linux.xcbhelpers import XProtoError

from saccade_core.errors import Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import Pixels

# A grab occupies the X server, and its copy holds the interpreter lock. Large regions are
# therefore read in bands, between which another thread's small crop gets its turn.
_BAND_PIXELS = 256 * 1024


def monitors(display: str) -> list[Region]:
    """The whole desktop, then the primary monitor, then the others."""
    with MSS(display=display) as connection:
        desktop, *plugged = connection.monitors
    plugged.sort(key=lambda monitor: not monitor.get("is_primary"))
    return [
        Region(monitor["left"], monitor["top"], monitor["width"], monitor["height"])
        for monitor in [desktop, *(plugged or [desktop])]
    ]


def _intersection(first: Region, second: Region) -> Region | None:
    left, top = max(first.x, second.x), max(first.y, second.y)
    width = min(first.x + first.width, second.x + second.width) - left
    height = min(first.y + first.height, second.y + second.height) - top
    return Region(left, top, width, height) if width > 0 and height > 0 else None


class _XConnection:
    def __init__(self, display: str) -> None:
        self._mss = MSS(display=display)
        desktop = self._mss.monitors[0]
        # mss sizes its shared memory once, for the desktop as it is now.
        self._band_pixels = min(_BAND_PIXELS, desktop["width"] * desktop["height"])

    def read(self, x: int, y: int, into: Pixels) -> None:
        height, width = into.shape[:2]
        step = max(1, self._band_pixels // width)
        for top in range(0, height, step):
            rows = min(step, height - top)
            raw = self._mss.grab({"left": x, "top": y + top, "width": width, "height": rows}).raw
            band = np.ndarray((rows, width, 4), np.uint8, raw)
            cv2.cvtColor(band, cv2.COLOR_BGRA2BGR, dst=into[top : top + rows])

    def close(self) -> None:
        with suppress(ScreenShotError):  # raised after cleaning up, when the server has gone
            self._mss.close()


class ScreenPixels:
    """Gives each thread a connection of its own, so that none queues behind another's grab."""

    def __init__(self, display: str) -> None:
        self._display = display
        self._connections: dict[threading.Thread, _XConnection] = {}
        self._lock = threading.Lock()
        self._closed = False

    def crop(self, monitor: Region, region: Region) -> Pixels:
        """A new array of what `region` of the monitor shows now."""
        pixels = np.empty((region.height, region.width, 3), np.uint8)
        x, y = monitor.x + region.x, monitor.y + region.y
        try:
            try:
                self._connection().read(x, y, pixels)
            except XProtoError:
                self._read_clipped(Region(x, y, region.width, region.height), pixels)
        except ScreenShotError as error:
            raise Unavailable(f"cannot read the X display {self._display}: {error}") from error
        except AssertionError as error:  # how mss reports a reply that never came
            raise Unavailable(f"cannot read the X display {self._display}: it has gone") from error
        return pixels

    def _read_clipped(self, wanted: Region, into: Pixels) -> None:
        """The desktop can shrink between a repaint and its crop. What fell off it is black."""
        into.fill(0)
        if part := _intersection(wanted, monitors(self._display)[0]):
            left, top = part.x - wanted.x, part.y - wanted.y
            target = into[top : top + part.height, left : left + part.width]
            self._connection().read(part.x, part.y, target)

    def _connection(self) -> _XConnection:
        thread = threading.current_thread()
        if connection := self._connections.get(thread):
            return connection
        with self._lock:
            if self._closed:
                raise ScreenShotError("the sensor is closed")
            for ended in [other for other in self._connections if not other.is_alive()]:
                self._connections.pop(ended).close()
            connection = self._connections[thread] = _XConnection(self._display)
        return connection

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._connections:
                self._connections.popitem()[1].close()
