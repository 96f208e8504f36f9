"""Records what a recording's own clock read at each time of the run, for `why` to date it by."""

import threading
from collections.abc import Callable, Sequence

from saccade_core.attention.events import Tick
from saccade_drivers.sensors import Alive, Message, Picture, Sample, Sound

SAME_WITHIN_NS = 10**8
OTHERS_START_S = 5.0  # after which a recording that has given nothing is not waited for


class RecordingClock:
    """Of several recordings, the first that has a clock dates the run."""

    def __init__(self, recordings: Sequence[str], send: Callable[[str, object], object]) -> None:
        self._ranks, self._send = {name: rank for rank, name in enumerate(recordings)}, send
        self._rank = len(recordings)  # of the one that dates the run
        self._origin_ns: int | None = None  # its clock at the run's time 0; 0 if it has none
        self._unheard, self._settled = set(recordings), threading.Event()
        self._lock = threading.Lock()  # each recording plays on a thread of its own

    def stamp_ns(self, t: float) -> int:
        """What it read at a recent time of the run; 0 if no recording has a clock."""
        return self._origin_ns + round(t * 1e9) if self._origin_ns else 0

    def take(self, name: str, sample: Sample) -> None:
        if sample.t is None or not isinstance(sample, Message | Picture | Sound):
            return
        with self._lock:
            self._follow(name, sample, sample.t)

    def start_together(self, name: str, sample: Sample) -> None:
        """Holds a recording's first sample until it is known which one dates the run, or what a
        rule finds in that sample would be dated by this machine's clock."""
        if self._settled.is_set() or name not in self._ranks or isinstance(sample, Alive):
            return
        self.take(name, sample)
        self._unheard.discard(name)
        if self._unheard:
            self._settled.wait(OTHERS_START_S)
        self._settled.set()

    def _follow(self, name: str, sample: Message | Picture | Sound, t: float) -> None:
        rank, origin_ns = self._ranks.get(name, self._rank + 1), 0
        if sample.recorded_ns and rank <= self._rank:
            self._rank, origin_ns = rank, sample.recorded_ns - round(t * 1e9)
        elif rank != self._rank and self._origin_ns is not None:
            return
        if self._origin_ns is None or abs(origin_ns - self._origin_ns) > SAME_WITHIN_NS:
            self._origin_ns = origin_ns
            self._send("recording_clock", Tick(t, stamp_ns=origin_ns and sample.recorded_ns))
