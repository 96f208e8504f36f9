"""Plays recordings in their own time, and lets the graph come to rest after each sample."""

import heapq
import itertools
from collections.abc import Iterable, Iterator

from saccade.capture.schedule import EPSILON_S
from saccade.nodes.capture.sensor_loop import SensorLoop
from saccade_drivers.sensors import Message, Sample


class LockstepLoop(SensorLoop):
    def _play(self, end_t: float) -> None:
        def timed(name: str) -> Iterator[tuple[float, str, Sample]]:
            return ((sample.t or 0.0, name, sample) for sample in sensors[name].stream())

        sensors = self.router.sensors
        samples = heapq.merge(*map(timed, sensors), key=lambda item: item[0])
        for t, together in itertools.groupby(samples, key=lambda item: item[0]):
            while (due := min(self.schedule.due, self.router.due)) < min(t, end_t) - EPSILON_S:
                self._step(due, ())
            if t >= end_t or self._phases.asked_to_end or self.stopping.is_set():
                self._clock.t = min(t, end_t)
                return
            self._step(t, together)

    def _step(self, t: float, samples: Iterable[tuple[float, str, Sample]]) -> None:
        """One moment, and all that follows from it, before the next."""
        t = self._clock.t = max(self._clock.t, t)
        endpoints, settle, eventless = self._node.endpoints, self._phases.settle, bool(samples)
        for _, name, sample in samples:
            sent = endpoints.sent()
            self.router.accept(name, sample, t)
            # Most messages of a fast topic send nothing, and so leave the graph at rest.
            if not isinstance(sample, Message) or endpoints.sent() != sent:
                eventless = False
                settle()
        if eventless and not self.schedule.owes(t) and not self.router.owes(t):
            return
        while True:
            self._chores(t)
            settle()
            if not (self.schedule.owes(t) or self._owes(t)):
                return
            self._tick(t)
            settle()
