"""Fits how much of a picture must change before a watch's answer may have changed with it."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from saccade_drivers.perceivers.pixels import changed_share
from saccade_drivers.sensors import Pixels

GLANCES_TO_FIT = 4
LEAST_SHARE = 0.0003  # twenty of the pixels that are compared
# What has been seen so far may lower a threshold, and never raise it: a large change may have been
# the light's, and the next thing to come or go may be smaller.
MOST_SHARE = 0.005
OF_GAP = 0.5
CHANGES_KEPT = 60


@dataclass(frozen=True)
class Threshold:
    """Shares of the picture."""

    share: float
    noise: float  # what changes between two glances at a calm scene
    gap: float | None  # the least that has changed between two glances with different verdicts
    glances: int


class TripwireFit:
    """Of one watch on one source. It is given each glanced picture, thinned, with its verdict."""

    def __init__(self) -> None:
        self._last: tuple[Pixels, bool] | None = None
        self._changes: deque[float] = deque(maxlen=CHANGES_KEPT)
        self._gaps: deque[float] = deque(maxlen=CHANGES_KEPT)
        self._glances = 0

    def fits(self, pixels: Pixels) -> bool:
        return not self._last or self._last[0].shape == pixels.shape

    def add(self, pixels: Pixels, met: bool) -> None:
        if self._last:
            before, was_met = self._last
            (self._changes if met == was_met else self._gaps).append(changed_share(before, pixels))
        self._last = pixels, met
        self._glances += 1

    def threshold(self) -> Threshold | None:
        if len(self._changes) < GLANCES_TO_FIT - 1:
            return None
        noise, gap = float(np.quantile(self._changes, 0.1)), min(self._gaps, default=None)
        share = MOST_SHARE if gap is None else min(MOST_SHARE, OF_GAP * gap)
        return Threshold(max(share, LEAST_SHARE), noise, gap, self._glances)
