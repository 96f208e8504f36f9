"""How long the last message of a topic, or the last picture of a camera, stays true."""

import math
from collections import deque
from collections.abc import Iterable
from statistics import median_low

from saccade.robot.camera import CAMERA_TYPES

MISSED_GAPS = 3
LEAST_AGE_S = 0.5
SHORTEST_GAP_S = LEAST_AGE_S / MISSED_GAPS  # shorter ones are all alike here
BURST_S = 0.05  # messages that come this close together count as one
GAPS_KEPT = 15
GAPS_TO_JUDGE = 5
JITTER = 1.5  # a regular gap is within this factor of the usual one
REGULAR_SHARE = 0.7
LONGEST_LONE_GAP_S = 2.5  # one that is longer is taken for an outage, until another bears it out

STREAM_TYPES = frozenset(
    {*CAMERA_TYPES, "nav_msgs/msg/Odometry", "sensor_msgs/msg/Imu", "sensor_msgs/msg/Range"}
    | {f"sensor_msgs/msg/{it}" for it in ("LaserScan", "MultiEchoLaserScan")}
    | {f"sensor_msgs/msg/{it}" for it in ("PointCloud", "PointCloud2")}
)


class Freshness:
    """The usual gap is the median of the recent ones, so an outage does not lengthen it."""

    def __init__(self) -> None:
        self.heard_t = -math.inf
        self._lasts_s = math.inf
        self._beat_t = -math.inf
        self._gaps_s: deque[float] = deque(maxlen=GAPS_KEPT)
        self._usual_s = 0.0
        self._regular = False
        self._proven = False  # over a whole window: if it falters later, it is failing
        self._state: object = None
        self._repeats = False

    def on_message(
        self,
        t: float,
        *,
        stream: bool = False,
        latched: bool = False,
        state: object = None,
        period_s: float = 0.0,
    ) -> None:
        """A `stream` is periodic by its nature, and may state its `period_s`.

        A flag or a text gives its `state`: until one is repeated, it is sent only on change.
        """
        self.heard_t = t
        self._repeats |= state is None or state == self._state
        self._state = state
        if (gap_s := t - self._beat_t) >= BURST_S:
            self._beat_t = t
            if gap_s < math.inf:
                self._count(gap_s)
        if stream:
            periodic = self._regular or not latched
        else:
            periodic = self._regular and self._repeats and not latched
        usual_s = self._usual_s or (period_s if 0 < period_s <= LONGEST_LONE_GAP_S else 0.0)
        self._lasts_s = max(MISSED_GAPS * usual_s, LEAST_AGE_S) if periodic else math.inf

    def on_times(self, times: Iterable[float]) -> None:
        """Of the messages before the next `on_message`, where none of them gives a `state`."""
        for t in times:
            if (gap_s := t - self._beat_t) >= BURST_S:
                self._beat_t = t
                self._count(gap_s)

    def shift(self, by_s: float) -> None:
        """Move all that was heard to another clock."""
        self.heard_t += by_s
        self._beat_t += by_s

    def expires_t(self, max_age_s: float = 0.0) -> float:
        """Without a `max_age_s`, the gaps decide."""
        return self.heard_t + (max_age_s or self._lasts_s) if self.heard_t > -math.inf else math.inf

    def _count(self, gap_s: float) -> None:
        gaps_s = self._gaps_s
        if gap_s <= SHORTEST_GAP_S and gaps_s.count(SHORTEST_GAP_S) == GAPS_KEPT:
            return  # as for any fast topic, nothing would change
        gaps_s.append(max(gap_s, SHORTEST_GAP_S))
        usual_s = median_low(gaps_s)
        self._usual_s = usual_s if len(gaps_s) > 1 or usual_s <= LONGEST_LONE_GAP_S else 0.0
        alike = sum(usual_s / JITTER <= it <= usual_s * JITTER for it in gaps_s)
        regular = len(gaps_s) >= GAPS_TO_JUDGE and alike >= REGULAR_SHARE * len(gaps_s)
        self._proven |= alike >= GAPS_KEPT - 1
        self._regular = regular or self._proven
