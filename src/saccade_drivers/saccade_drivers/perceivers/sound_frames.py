"""Cuts sound into even frames, so that no result depends on the size of a sensor's chunks."""

import numpy as np

from saccade_drivers.sensors import Samples


class SoundFramer:
    def __init__(self, frame_samples: int) -> None:
        self._frame_samples = frame_samples
        self._rest: Samples = np.zeros(0, np.float32)

    @property
    def waiting(self) -> int:
        """How many samples follow the last whole frame."""
        return len(self._rest)

    def cut(self, samples: Samples) -> Samples:
        """The frames that these samples complete, one to a row."""
        joined = np.concatenate([self._rest, samples], dtype=np.float32)
        whole, self._rest = np.split(joined, [len(joined) - len(joined) % self._frame_samples])
        return whole.reshape(-1, self._frame_samples)
