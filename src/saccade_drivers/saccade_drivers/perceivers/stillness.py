"""Whether a camera's picture shows anything that an earlier one does not, for the recording.

As in `likeness`, noise averages out over a patch and a thing does not. This test is made at the
picture's own size, since a later rule or watch may look closer than today's model does.
"""

import cv2
import numpy as np

from saccade_drivers.perceivers.likeness import LIMITS
from saccade_drivers.sensors import Pixels

FINE_SIDE_PX, FINE_LIMIT = 3, 32  # a patch of the picture itself, and its mean difference, of 255
RELIT_SHARE = 0.1  # by which the light may have drifted
SUDDEN_LEVELS = 1.5  # of the mean brightness, from one picture to the next


class Stillness:
    """Compares each picture with the last one that was kept."""

    def __init__(self, kept: Pixels) -> None:
        self._kept = kept
        self._kept_light = self._light = _light_of(kept)

    def lasts(self, pixels: Pixels) -> bool:
        """Slow relighting is allowed for. A light that is switched is not."""
        before, self._light = self._light, _light_of(pixels)
        gain = self._light / self._kept_light
        if abs(self._light - before) > SUDDEN_LEVELS or abs(gain - 1) > RELIT_SHARE:
            gain = 1.0
        return is_noise(self._kept, pixels, gain)


def is_noise(before: Pixels, after: Pixels, gain: float = 1.0) -> bool:
    """Whether that is all by which they differ, once `before` is brighter by `gain`."""
    if before.shape != after.shape:
        return False
    relit = before if gain == 1 else cv2.convertScaleAbs(before, alpha=gain)
    difference = cv2.subtract(after, relit, dtype=cv2.CV_16S)
    if _largest_mean(difference, FINE_SIDE_PX) > FINE_LIMIT:
        return False
    height, width = (max(1, side // 2) for side in difference.shape[:2])
    halved = cv2.resize(difference, (width, height), interpolation=cv2.INTER_AREA)
    return all(
        _largest_mean(halved, side) <= limit
        for side, limit in LIMITS.items()
        if side * side <= height * width  # or too few pixels would average out the noise
    )


def decoded(image: bytes) -> Pixels | None:
    pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR) if image else None
    return None if pixels is None else np.asarray(pixels, np.uint8)


def _largest_mean(difference: cv2.typing.MatLike, side: int) -> float:
    return cv2.norm(cv2.blur(difference, (side, side)), cv2.NORM_INF)


def _light_of(pixels: Pixels) -> float:
    return max(1.0, sum(cv2.mean(pixels)) / 3)
