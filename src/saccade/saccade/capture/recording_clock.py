"""Records what a recording's own clock read at each time of the run, for `why` to date it by."""

from collections.abc import Callable, Sequence

from saccade_core.attention.events import Tick
from saccade_drivers.sensors import Message, Picture, Sample, Sound

SAME_WITHIN_NS = 10**8


class RecordingClock:
    """Of several recordings, the first that has a clock dates the run."""

    def __init__(self, recordings: Sequence[str], send: Callable[[str, object], object]) -> None:
        self._ranks, self._send = {name: rank for rank, name in enumerate(recordings)}, send
        self._rank = len(recordings)  # of the one that dates the run
        self._origin_ns: int | None = None  # its clock at the run's time 0; 0 if it has none

    def stamp_ns(self, t: float) -> int:
        """What it read at a recent time of the run; 0 if no recording has a clock."""
        return self._origin_ns + round(t * 1e9) if self._origin_ns else 0

    def take(self, name: str, sample: Sample) -> None:
        if sample.t is None or not isinstance(sample, Message | Picture | Sound):
            return
        rank, origin_ns = self._ranks.get(name, self._rank + 1), 0
        if sample.recorded_ns and rank <= self._rank:
            self._rank, origin_ns = rank, sample.recorded_ns - round(sample.t * 1e9)
        elif rank != self._rank and self._origin_ns is not None:
            return
        if self._origin_ns is None or abs(origin_ns - self._origin_ns) > SAME_WITHIN_NS:
            self._origin_ns = origin_ns
            self._send("recording_clock", Tick(sample.t, stamp_ns=origin_ns and sample.recorded_ns))
