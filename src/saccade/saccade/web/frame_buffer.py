"""The frames that the page has in memory."""

import threading
from collections import deque
from collections.abc import Iterable

from saccade_core.attention.events import Frame

PAST_GAP_S = 3.0
PAST_FRAMES = 60
RECENT_FRAMES = 40
CACHED_BYTES = 32_000_000


class FrameBuffer:
    """Each source's last minutes, which the bag has yet to get or may thin out."""

    def __init__(self) -> None:
        self.latest: dict[str, Frame] = {}  # blank ones too
        self._recent: dict[str, deque[Frame]] = {}
        self._past: dict[str, deque[Frame]] = {}

    def add(self, frame: Frame) -> None:
        self.latest[frame.source] = frame
        if frame.blank:
            return
        self._recent.setdefault(frame.source, deque(maxlen=RECENT_FRAMES)).append(frame)
        past = self._past.setdefault(frame.source, deque(maxlen=PAST_FRAMES))
        if not past or frame.t >= past[-1].t + PAST_GAP_S:
            past.append(frame)

    def history(self, source: str) -> list[Frame]:
        """Oldest first: every frame of the last moments, and some of the minutes before."""
        frames = {it.t: it for kept in (self._past, self._recent) for it in kept.get(source, ())}
        return [frames[t] for t in sorted(frames)]

    def find(self, source: str, t: float) -> Frame | None:
        """By its time: the same picture may have come at several."""
        frames = (self.latest.get(source), *self.history(source))
        return next((it for it in frames if it and it.t == t), None)


class FrameCache:
    """Those of the clips opened last, so that playing one reads no bag. For any thread."""

    def __init__(self) -> None:
        self._frames: dict[tuple[str, str, float], Frame] = {}
        self._lock = threading.Lock()

    def keep(self, run: str, frames: Iterable[Frame]) -> None:
        with self._lock:
            for frame in frames:
                self._frames.pop(key := (run, frame.source, frame.t), None)
                self._frames[key] = frame
            excess = sum(len(it.image) for it in self._frames.values()) - CACHED_BYTES
            while excess > 0:
                excess -= len(self._frames.pop(next(iter(self._frames))).image)

    def find(self, run: str, source: str, t: float) -> Frame | None:
        with self._lock:
            return self._frames.get((run, source, t))
