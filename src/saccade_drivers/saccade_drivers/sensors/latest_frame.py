"""Reads a camera in a thread, so that a slow reader skips frames and never lags."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from saccade_core.errors import Unavailable
from saccade_drivers.sensors import Alive, Picture, Sample

STALL_S = 3.0  # longer than any exposure: the camera has hung
_ALIVE_S = 0.2
_CLOSE_S = 0.5

# A function decodes its picture, or gives None for a damaged one. It is called only for a frame
# that is taken, and not in the reading thread, which so keeps up with any stream.
Frame = Picture | Callable[[], Picture | None]


class LatestFrame:
    """`lost` is the message for a camera that ends or stalls without an error of its own."""

    def __init__(self, pictures: Generator[Frame, None, None], lost: str) -> None:
        self._lost = lost
        self._unseen: Frame | None = None
        self._end: Exception | None = None
        self._news = threading.Condition()
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read, args=[pictures], daemon=True)
        self._reader.start()

    def peek(self, timeout_s: float) -> Picture | None:
        """Waits for a picture, and leaves it for the stream."""
        picture = self._take(timeout_s)
        with self._news:
            self._unseen = self._unseen or picture
        return picture

    def stream(self) -> Iterator[Sample]:
        seen_at = time.monotonic()
        while True:
            if picture := self._take(_ALIVE_S):
                seen_at = time.monotonic()
            elif time.monotonic() - seen_at > STALL_S:
                raise Unavailable(self._lost)
            yield picture or Alive()

    def close(self) -> None:
        self._closing.set()
        self._reader.join(_CLOSE_S)  # a hung camera holds its reader, which lets go of it later

    def _take(self, timeout_s: float) -> Picture | None:
        until = time.monotonic() + timeout_s
        while True:
            with self._news:
                self._news.wait_for(lambda: self._unseen or self._end, until - time.monotonic())
                frame, self._unseen = self._unseen, None
                if self._end and not frame:
                    raise self._end
            picture = frame() if callable(frame) else frame
            if picture or time.monotonic() >= until:
                return picture

    def _read(self, pictures: Generator[Frame, None, None]) -> None:
        end: Exception = Unavailable(self._lost)
        try:
            with closing(pictures):
                for picture in pictures:
                    if self._closing.is_set():
                        break
                    with self._news:
                        self._unseen = picture
                        self._news.notify()
        except Exception as error:  # raised again in the thread that takes the pictures
            end = error
        with self._news:
            self._end = end
            self._news.notify()
