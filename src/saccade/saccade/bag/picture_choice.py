"""Which of a camera's pictures go into the bag. Every frame's message does, and replay needs that.

A picture is stored at once if it shows something new. The others are held for a while, as only
later does it turn out that a model saw one, or that an incident came of it. Those are stored late.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from saccade.bag.late_pictures import CLIP_REACH_S, held_s
from saccade.graph.messages import Run
from saccade.settings import Settings
from saccade_core.attention.events import Frame, ModelRequest, Percept
from saccade_core.incidents import Incident
from saccade_core.senses.events import Sense

HELD_BYTES = 64_000_000  # of each camera
COMPARED_PX_PER_S = 30e6  # of each camera. A faster one is stored whole, lest the recorder lag
ASKED_KEPT = WINDOWS_KEPT = 256


@dataclass
class _Camera:
    last: Frame
    is_still: Callable[[bytes], bool]  # since the last stored picture
    held: deque[Frame] = field(default_factory=deque)


class PictureChoice:
    """It takes the recorder's messages in any order: a request may come before its frame."""

    def __init__(self, settings: Settings) -> None:
        self._before_s = max(settings.black_box_before_s, CLIP_REACH_S)
        self._after_s = max(settings.black_box_after_s, CLIP_REACH_S)
        self._held_s = held_s(settings.black_box_before_s, settings.model_timeout_s)
        self._thinned: set[str] = set()  # a screen has no noise, so its least change is news
        self._cameras: dict[str, _Camera] = {}
        self._asked: deque[str] = deque(maxlen=ASKED_KEPT)  # digests
        self._incidents_t: deque[float] = deque(maxlen=WINDOWS_KEPT)

    def take(self, payload: object) -> list[Frame]:
        """Gives the held frames whose pictures are now to be stored. Call it before `stores`."""
        match payload:
            case Run(sources=sources):
                self._thinned = {it.name for it in sources if Sense.SCREEN not in it.senses}
            case ModelRequest(shots=shots):
                self._asked.extend(shot.digest for shot in shots)
                return self._release()
            case Percept(t=t, escalate=True) | Incident(t=t):
                self._incidents_t.append(t)
                return self._release()
            case Frame(t=t):
                return self._forget(t - self._held_s)
        return []

    def stores(self, frame: Frame) -> bool:
        """Whether its picture is stored at once. If not, it is held."""
        if frame.source not in self._thinned:
            return True
        camera = self._cameras.get(frame.source)
        if camera and self._may_wait(frame, camera.last) and camera.is_still(frame.image):
            camera.last = frame
            camera.held.append(frame)
            while sum(len(it.image) for it in camera.held) > HELD_BYTES:
                camera.held.popleft()
            return False
        held = camera.held if camera else deque()
        self._cameras[frame.source] = _Camera(frame, _still_since(frame.image), held)
        return True

    def _may_wait(self, frame: Frame, last: Frame) -> bool:
        same_state = (frame.blank, frame.doubt) == (last.blank, last.doubt)
        affordable_px = (frame.t - last.t) * COMPARED_PX_PER_S
        affordable = frame.region.width * frame.region.height <= affordable_px
        return same_state and affordable and not self._is_wanted(frame)

    def _is_wanted(self, frame: Frame) -> bool:
        return frame.digest in self._asked or any(
            t - self._before_s <= frame.t <= t + self._after_s for t in self._incidents_t
        )

    def _release(self) -> list[Frame]:
        wanted: list[Frame] = []
        for camera in self._cameras.values():
            held, camera.held = camera.held, deque()
            for frame in held:
                (wanted if self._is_wanted(frame) else camera.held).append(frame)
        return wanted

    def _forget(self, before_t: float) -> list[Frame]:
        """A camera's last picture stands, so a model may yet be shown it at any time."""
        standing = []
        for camera in self._cameras.values():
            while camera.held and camera.held[0].t < before_t:
                if camera.held.popleft() is camera.last:
                    standing.append(camera.last)
        while self._incidents_t and self._incidents_t[0] + self._after_s < before_t:
            self._incidents_t.popleft()
        return standing


def _still_since(kept: bytes) -> Callable[[bytes], bool]:
    """It decodes nothing, and loads no OpenCV, until there is a picture to compare."""
    stillness = None

    def is_still(image: bytes) -> bool:
        from saccade_drivers.perceivers.stillness import Stillness, decoded

        nonlocal stillness
        if stillness is None and (before := decoded(kept)) is not None:
            stillness = Stillness(before)
        pixels = decoded(image)
        return bool(stillness and pixels is not None and stillness.lasts(pixels))

    return is_still
