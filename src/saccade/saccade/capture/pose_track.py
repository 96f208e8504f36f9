"""Where the robot was of late, from the messages of `pose_topic`."""

import threading
from collections import deque
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from saccade.capture.freshness import Freshness
from saccade.capture.schedule import EPSILON_S
from saccade.robot.poses import TYPES, pose_of
from saccade_core.incidents import Pose
from saccade_drivers.sensors import Message

WHOLE_S = 2.0  # for this long every message is kept, and then one in each `THINNED_S`
THINNED_S = 0.1
THINNED_KEPT = 1200  # two minutes at least, as a watch's alert may wait one for Focus
LEAST_AGE_S = 1.0  # before a pose is stale


class _Heard(NamedTuple):
    t: float
    stale_t: float
    message: Message


class PoseTrack:
    """From any thread. A message is decoded only if an incident asks for it."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._lock = threading.Lock()
        self._freshness = Freshness()
        self._recent: deque[_Heard] = deque()
        self._older: deque[_Heard] = deque(maxlen=THINNED_KEPT)

    def take(self, message: Message, t: float) -> None:
        """A latched pose, such as AMCL's, stands until the next. Any other must keep coming."""
        if message.late and not message.latched:
            return
        with self._lock:
            if not self._recent:  # so that a topic of the wrong type is named at once
                self._read(message)
            self._freshness.on_message(t, stream=not message.latched, latched=message.latched)
            stale_t = max(self._freshness.expires_t(), t + LEAST_AGE_S)
            self._recent.append(_Heard(t, stale_t, message))
            while self._recent[0].t < t - WHOLE_S:
                old = self._recent.popleft()
                if self._older and old.t // THINNED_S == self._older[-1].t // THINNED_S:
                    self._older.pop()
                self._older.append(old)

    def at(self, t: float) -> Pose | None:
        with self._lock:
            newest_first = chain(reversed(self._recent), reversed(self._older))
            heard = next((it for it in newest_first if it.t <= t + EPSILON_S), None)
        return self._read(heard.message) if heard and t < heard.stale_t else None

    def _read(self, message: Message) -> Pose | None:
        if (decoded := message.read()) is None:
            return None
        try:
            return pose_of(decoded)
        except TypeError:
            self._warn(
                f"pose_topic {message.topic} is a {message.type}, which holds no pose: "
                f"name one of type {TYPES}"
            )
            return None
