"""The recent frames of each source, and the clips cut from them. Frames stay as they came."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from saccade_core.attention.events import EARLY_S, Frame

REACH_S = 3.0  # of a clip, before its moment and after
CLIP_GAP_S = 0.45  # between two frames of a clip, at least
PAST_GAP_S = 3.0
PAST_FRAMES = 60
RECENT_FRAMES = 40
MAX_CLIPS = 1000
WHOLE_CLIPS = 4  # the newest few are never cut down to one frame


@dataclass(eq=False)
class Clip:
    source: str
    t: float
    key_t: float  # of the frame that it is about, which on a still scene is older than `t`
    frames: list[Frame] = field(default_factory=list)

    @property
    def key(self) -> Frame | None:
        earlier = [frame for frame in self.frames if frame.t <= self.key_t + EARLY_S]
        return earlier[-1] if earlier else next(iter(self.frames), None)

    @property
    def size_bytes(self) -> int:
        return sum(len(frame.image) for frame in self.frames)

    def offer(self, frame: Frame) -> None:
        if frame.source != self.source or frame.t > self.t + REACH_S:
            return
        last = self.frames[-1] if self.frames else None
        # The key frame, and the first after it, are what "before and after" rests on.
        at_key = last and last.t <= self.key_t + EARLY_S and frame.t >= self.key_t - EARLY_S
        if not last or at_key or frame.t >= last.t + CLIP_GAP_S:
            self.frames.append(frame)


class ClipStore:
    """Clips within a size. The oldest shrink to their key frame first, and then go."""

    def __init__(self, limit_bytes: int) -> None:
        self.clips: deque[Clip] = deque()
        self._limit_bytes = limit_bytes

    def add(self, clip: Clip) -> None:
        self.clips.append(clip)
        excess = sum(it.size_bytes for it in self.clips) - self._limit_bytes
        for old in list(self.clips)[:-WHOLE_CLIPS]:
            if excess > 0 and len(old.frames) > 1 and (key := old.key):
                excess -= old.size_bytes - len(key.image)
                old.frames = [key]
        while len(self.clips) > 1 and (excess > 0 or len(self.clips) > MAX_CLIPS):
            old = self.clips.popleft()
            excess -= old.size_bytes
            old.frames = []


class FrameBuffer:
    def __init__(self, limit_bytes: int) -> None:
        self.latest: dict[str, Frame] = {}  # blank ones too
        self._recent: dict[str, deque[Frame]] = {}
        self._past: dict[str, deque[Frame]] = {}
        # Apart, so that a busy rule cannot push out the clip of an alert.
        self._incidents, self._others = ClipStore(limit_bytes * 3 // 4), ClipStore(limit_bytes // 4)
        self._growing: list[Clip] = []

    def add(self, frame: Frame) -> None:
        self.latest[frame.source] = frame
        if frame.blank:
            return
        self._recent.setdefault(frame.source, deque(maxlen=RECENT_FRAMES)).append(frame)
        past = self._past.setdefault(frame.source, deque(maxlen=PAST_FRAMES))
        if not past or frame.t >= past[-1].t + PAST_GAP_S:
            past.append(frame)
        self._growing = [clip for clip in self._growing if frame.t <= clip.t + 2 * REACH_S]
        for clip in self._growing:
            clip.offer(frame)

    def history(self, source: str) -> list[Frame]:
        """Oldest first: every frame of the last moments, and some of the minutes before."""
        frames = {it.t: it for kept in (self._past, self._recent) for it in kept.get(source, ())}
        return [frames[t] for t in sorted(frames)]

    def around(self, source: str, t: float, glanced_t: float | None = None) -> Clip:
        """It goes on growing until `REACH_S` after `t`. An incident's has a glanced frame."""
        store = self._others if glanced_t is None else self._incidents
        frames = self.history(source)
        until = (t if glanced_t is None else glanced_t) + EARLY_S
        at = max((i for i, it in enumerate(frames) if it.t <= until), default=0)
        key_t = glanced_t if glanced_t is not None else frames[at].t if frames else t
        last = store.clips[-1] if store.clips else None
        if last and (last.source, last.t, last.key_t) == (source, t, key_t):
            return last
        clip = Clip(source, t, key_t)
        first = next((i for i, it in enumerate(frames) if it.t >= t - REACH_S), at)
        for frame in frames[max(0, min(first, at - 1)) :]:
            clip.offer(frame)
        store.add(clip)
        self._growing = [*self._growing[-MAX_CLIPS:], clip]
        return clip

    def find(self, digest: str) -> Frame | None:
        return next((frame for frame in self._frames() if frame.digest == digest), None)

    def _frames(self) -> Iterator[Frame]:
        yield from self.latest.values()
        for frames in (*self._recent.values(), *self._past.values()):
            yield from frames
        for clip in (*reversed(self._incidents.clips), *reversed(self._others.clips)):
            yield from clip.frames
