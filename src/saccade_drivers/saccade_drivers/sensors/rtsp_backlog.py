"""Keeps a camera's pictures fresh when its stream is more than the processor can decode."""

import math

MAX_BEHIND_S = 1.0


class DecodingBacklog:
    """Only time spent on decoding adds to it, so a camera's own slow clock does not."""

    def __init__(self) -> None:
        self.behind_s = 0.0
        self._latest_s = -math.inf
        self._skipping = False

    def skips(self, stamp_s: float | None, *, key_frame: bool) -> bool:
        """Of each packet, before it is decoded. Decoding can go on only at a key frame."""
        if stamp_s is None or abs(stamp_s - self._latest_s) > MAX_BEHIND_S:
            # There is no telling how much time the stream has covered.
            self.behind_s, self._latest_s = 0.0, -math.inf if stamp_s is None else stamp_s
        elif stamp_s > self._latest_s:
            self.behind_s = max(0.0, self.behind_s - (stamp_s - self._latest_s))
            self._latest_s = stamp_s
        self._skipping = self.behind_s > MAX_BEHIND_S or (self._skipping and not key_frame)
        return self._skipping

    def decoded(self, took_s: float) -> None:
        self.behind_s += min(took_s, MAX_BEHIND_S / 2)  # one stall of the machine is soon made good
