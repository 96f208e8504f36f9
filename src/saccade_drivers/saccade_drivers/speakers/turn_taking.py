"""What the speakers that make sound share: who is talking, and the user's right to cut in."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from saccade_drivers.speakers import NotDelivered

YIELD_S = 1.5  # after a cut, so that the next alert does not start on the user's first word


class TurnTaking:
    def __init__(self, speaking: Callable[[str], object] = lambda text: None) -> None:
        self._speaking = speaking
        self._lock = threading.Lock()
        self._sounding: dict[threading.Event, str] = {}
        self._quiet_until = 0.0
        self._closed = threading.Event()

    @contextlib.contextmanager
    def sounding(self, text: str) -> Iterator[threading.Event]:
        """Make the sound inside this, and stop as soon as the event is set."""
        cut = threading.Event()
        self._closed.wait(self._quiet_until - time.monotonic())
        with self._lock:
            self._require_open()
            self._sounding[cut] = text
            self._announce()
        try:
            yield cut
        finally:
            with self._lock:
                if self._sounding.pop(cut, None) is not None:
                    self._announce()
        if cut.is_set():
            self._require_open()  # only the user's cut settles an alert

    def interrupt(self) -> None:
        with self._lock:
            for cut in self._sounding:
                self._quiet_until = time.monotonic() + YIELD_S
                cut.set()

    def close(self) -> None:
        """Cuts all sound. `speaking` is not called once this has returned."""
        with self._lock:
            self._closed.set()
            for cut in self._sounding:
                cut.set()
            if self._sounding:
                self._sounding.clear()
                self._announce()

    def _announce(self) -> None:
        self._speaking(" ".join(dict.fromkeys(self._sounding.values())))

    def _require_open(self) -> None:
        if self._closed.is_set():
            raise NotDelivered("the run has ended")
