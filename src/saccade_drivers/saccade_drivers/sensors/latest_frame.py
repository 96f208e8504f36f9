"""Reads a camera in a thread, so that a slow reader skips frames and never lags."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing

from saccade_core.errors import Unavailable
from saccade_drivers.sensors import Alive, Picture, Sample

STALL_S = 3.0  # longer than any exposure: the camera has hung
_ALIVE_S = 0.2
_CLOSE_S = 0.5


class LatestFrame:
    """`lost` is the message for a camera that ends or stalls without an error of its own."""

    def __init__(self, pictures: Generator[Picture, None, None], lost: str) -> None:
        self._lost = lost
        self._unseen: Picture | None = None
        self._end: Exception | None = None
        self._news = threading.Condition()
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read, args=[pictures], daemon=True)
        self._reader.start()

    def peek(self, timeout_s: float) -> Picture | None:
        """Waits for a picture, and leaves it for the stream."""
        with self._news:
            self._news.wait_for(lambda: self._unseen or self._end, timeout_s)
            if self._end and not self._unseen:
                raise self._end
            return self._unseen

    def stream(self) -> Iterator[Sample]:
        seen_at = time.monotonic()
        while True:
            with self._news:
                picture, self._unseen = self.peek(_ALIVE_S), None
            if picture:
                seen_at = time.monotonic()
            elif time.monotonic() - seen_at > STALL_S:
                raise Unavailable(self._lost)
            yield picture or Alive()

    def close(self) -> None:
        self._closing.set()
        self._reader.join(_CLOSE_S)  # a hung camera holds its reader, which lets go of it later

    def _read(self, pictures: Generator[Picture, None, None]) -> None:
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
