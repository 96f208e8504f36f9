"""Readings from messages: fields, log lines, diagnostics, and gauges that other nodes publish."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from saccade.capture.gauge_throttle import Heard, Row
from saccade.capture.schedule import EPSILON_S
from saccade.capture.sources import masks_on
from saccade.capture.topic_meter import TopicMeter
from saccade.robot.own_reports import OwnReports
from saccade.robot.summaries import DIAGNOSTICS
from saccade.settings import Settings
from saccade_core.observations import Probe, ProbeKey, Reading, Source
from saccade_drivers.sensors import Message


class TopicGauges:
    """From any thread: live topics come on the executor's, and a bag's on its own.

    Whatever has expired is reported first, and all in one row: any other observation of that
    moment would let a rule repeat on a reading that is too old.
    """

    def __init__(
        self,
        settings: Settings,
        report: Callable[[Row, float], None],
        warn: Callable[[str], None],
        sources: Sequence[Source] = (),
    ) -> None:
        self._sources = sources  # by whose names a mask may go
        self._settings, self._report, self._warn = settings, report, warn
        self._lock = threading.Lock()
        self._meters: dict[str, TopicMeter] = {}
        self.own_reports = OwnReports(settings.namespace)
        self.heard_at: dict[str, float] = {}
        self._waiting_since: float | None = None

    @property
    def expiry_due(self) -> float:
        return min((it.expiry_due for it in self._meters.values()), default=math.inf)

    @property
    def due(self) -> float:
        meters = self._meters.values()
        return min((min(it.throttle.due, it.expiry_due) for it in meters), default=math.inf)

    def await_start(self) -> None:
        """Until `start` the run's time stands still, and yet what is heard grows old."""
        self._waiting_since = time.monotonic()

    def start(self, t: float) -> None:
        with self._lock:
            waited_s, self._waiting_since = self._waited_s(), None
            for meter in self._meters.values():
                meter.shift(-waited_s)
                meter.expire(t, backlog_over=True)
        self.restate(t)

    def disown(self, t: float) -> None:
        """After a restart: another process may still hold what the dead capture read."""
        with self._lock:
            self._send([[it for meter in self._meters.values() for it in meter.disown()]], t)

    def forget(self, topics: Iterable[str], t: float) -> None:
        """Their gauges are unknown until the next message."""
        with self._lock:
            self._expire(t)
            meters = filter(None, map(self._meters.get, topics))
            self._send([[it for meter in meters for it in meter.forget()]], t)

    def has_stopped(self, topic: str, t: float) -> bool | None:
        with self._lock:
            return meter.has_stopped(t) if (meter := self._meters.get(topic)) else None

    def _waited_s(self) -> float:
        return 0.0 if self._waiting_since is None else time.monotonic() - self._waiting_since

    def plan(
        self, probes: Mapping[str, list[Probe]], thresholds: Iterable[Reading], t: float
    ) -> None:
        """`probes` are by their topic's full name."""
        marks = defaultdict(list)
        for threshold in sorted(thresholds, key=lambda it: it.value):
            marks[threshold.probe].append(threshold.value)
        with self._lock:
            self._expire(t)
            self._meters = {it: self._meters.get(it) or self._new_meter(it) for it in probes}
            for topic, meter in self._meters.items():
                meter.plan(probes[topic], marks)
                self._send(meter.throttle.flush(t) + meter.measure_again(t), t)
        self.restate(t)

    def _new_meter(self, topic: str) -> TopicMeter:
        masks = masks_on(topic, self._settings, self._sources)
        return TopicMeter(topic, self._settings, self.own_reports, self._warn, masks)

    def take(self, message: Message, t: float, behind_s: float = 0.0) -> None:
        """A recording that is played `behind_s` late has not stopped, and expires that late."""
        with self._lock:
            meter, ours = self._meters.get(message.topic), True
            if meter and message.type == DIAGNOSTICS and (array := message.read()):
                ours = meter.log_matcher.take_statuses(array, t)
            if ours:
                self.heard_at[message.topic] = t
            if meter:
                if not message.late:
                    self._expire(t - 2 * EPSILON_S)  # one that comes on the dot is in time
                heard_t = t + behind_s + self._waited_s()
                self._send(meter.take(message, t, heard_t) if ours else meter.age(t), t)

    def meter(self, topic: str) -> TopicMeter:
        return self._meters[topic]

    def renew(self, last: Message, times: Sequence[float]) -> None:
        with self._lock:
            self.heard_at[last.topic] = times[-1]
            self._meters[last.topic].renew(last, times)

    def pass_over(self, topic: str, keys: Sequence[ProbeKey], heard: Heard) -> None:
        with self._lock:
            self._send([self._meters[topic].throttle.pass_over(keys, heard)], heard[-1][0])

    def age(self, t: float, others: Iterable[Reading] = (), *, backlog_over: bool = False) -> None:
        """Send what has expired, here and in `others`, and what has waited long enough."""
        with self._lock:
            self._expire(t, others, backlog_over=backlog_over)
            for meter in self._meters.values():
                self._send(meter.age(t), t)

    def restate(self, t: float) -> None:
        with self._lock:
            self._expire(t)
            self._send(
                [[it for each in self._meters.values() for it in each.throttle.standing()]], t
            )

    def _expire(
        self, t: float, others: Iterable[Reading] = (), *, backlog_over: bool = False
    ) -> None:
        rows = (it.expire(t, backlog_over=backlog_over) for it in self._meters.values())
        self._send([[*others, *(reading for row in rows for reading in row)]], t)

    def _send(self, rows: list[Row], t: float) -> None:
        for row in filter(None, rows):
            self._report(row, t)
