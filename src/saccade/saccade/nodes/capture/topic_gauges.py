"""Readings from messages: fields, log lines, diagnostics, and gauges that other nodes publish."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from saccade.nodes.capture.agenda import EPSILON_S
from saccade.nodes.capture.freshness import STREAM_TYPES, Freshness
from saccade.nodes.capture.thinning import Row, Thinning
from saccade.robot.message_fields import FieldReader, NoValue, number_of
from saccade.robot.summaries import DIAGNOSTICS, LOG, statuses_of
from saccade.settings import Settings
from saccade_core.observations import Kind, Probe, Reading
from saccade_core.topic_probes import Mention
from saccade_drivers.sensors import Message

NAMED = "saccade_msgs/msg/Gauge"
FORGET_STATUS_S = 30.0  # or a node that died in error would hold its rule for good
_TYPE_OF = {Kind.LOG: LOG, Kind.DIAGNOSTIC: DIAGNOSTICS}
_STATE_TYPES = ("std_msgs/msg/Bool", "std_msgs/msg/String")


class _Series:
    """The messages of a topic, or those of one name on the topic of named gauges."""

    def __init__(self) -> None:
        self.last: Message | None = None
        self.freshness = Freshness()
        self.probes: list[Probe] = []

    def hear(self, message: Message, t: float) -> None:
        self.last, state, period_s = message, None, 0.0
        if message.type in _STATE_TYPES and (it := message.read()):
            state = it.data
        elif message.type == NAMED and (it := message.read()) and it.value in (0, 1):
            state = it.value
        elif message.type.endswith("LaserScan") and self.probes:
            period_s = getattr(message.read(), "scan_time", 0.0)
        stream = message.type in STREAM_TYPES
        self.freshness.hear(
            t, stream=stream, latched=message.latched, state=state, period_s=period_s
        )

    def expires_t(self, probe: Probe) -> float:
        return self.freshness.expires_t(probe.level)


class _Meter:
    """The probes of one topic."""

    def __init__(self, topic: str, settings: Settings, warn: Callable[[str], None]) -> None:
        self._topic, self._run_id, self._warn = topic, settings.run_id, warn
        self.thinning = Thinning(1 / settings.topic_gauge_hz)
        self.expiry_due = math.inf
        self._series: dict[str, _Series] = {"": _Series()}  # the whole topic, and each name
        self._fields: dict[str, FieldReader] = {}
        self._expiries: dict[str, float] = {}  # of the gauges that have a value
        self._mentions: dict[Probe, Mention] = {}
        self._statuses: dict[tuple[str, str], tuple[float, float, str]] = {}  # t, level, message
        self._faults: set[str] = set()

    def plan(self, probes: list[Probe], thresholds: Mapping[str, list[float]]) -> None:
        self._fields = {it.key: FieldReader(it.text) for it in probes if it.kind is Kind.TOPIC}
        by_name: dict[str, list[Probe]] = defaultdict(list)
        by_name[""] = [it for it in probes if it.kind is Kind.TOPIC]
        for probe in (it for it in probes if it.kind is Kind.NAMED):
            by_name[probe.text].append(probe)
        self._series = {name: self._series.get(name) or _Series() for name in by_name}
        for name, series in self._series.items():
            series.probes = by_name[name]
        self._expiries.clear()
        self._mentions = {it: Mention.parse(it.text) for it in probes if it.kind in _TYPE_OF}
        self.thinning.thresholds = {**{it.key: [0.0] for it in self._mentions}, **thresholds}
        self.thinning.keep(frozenset(probe.key for probe in probes))
        self._faults.clear()

    def is_own(self, message: Message) -> bool:
        """The agent's own diagnostics must not hide that the robot's have stopped."""
        if message.type != DIAGNOSTICS or not (array := message.read()):
            return False
        return bool(array.status) and not statuses_of(array, self._run_id)

    def take(self, message: Message, t: float) -> list[Row]:
        heard = [self._series[""]]
        if len(self._series) > 1 and message.type == NAMED and (gauge := message.read()):
            heard += filter(None, [self._series.get(gauge.name.lower() or " ")])
        for series in heard:
            series.hear(message, t)
        rows = self.thinning.take(t, self._measure(heard, t))
        return rows + self._take_mentions(message, t) if self._mentions else rows

    def _take_mentions(self, message: Message, t: float) -> list[Row]:
        if (it := message.read()) is None:
            return []
        for probe in self._mentions:
            if message.type != (wanted := _TYPE_OF[probe.kind]):
                self._fault(probe.key, f"{self._topic} is a {message.type}, and no {wanted}")
        if message.type == DIAGNOSTICS:
            for status in statuses_of(it, self._run_id):
                level = number_of(status.level) or 0.0
                self._statuses[status.name, status.hardware_id] = t, level, status.message
        rows = self.thinning.take(t, self._diagnosed(t))
        if message.type == LOG:
            heard = [
                probe.key
                for probe, mention in self._mentions.items()
                if probe.kind is Kind.LOG and it.level >= probe.level
                if mention.matches(it.name, it.msg)
            ]
            rows += [[Reading(key, value) for key in heard] for value in (1.0, 0.0) if heard]
        return rows

    def measure_again(self, t: float) -> list[Row]:
        """The last message serves a gauge that has only just been written, unless it is too old."""
        values = self._measure(self._series.values(), t)
        return self.thinning.take(t, values | (self._diagnosed(t) if self._statuses else {}))

    def _measure(self, chosen: Iterable[_Series], t: float) -> dict[str, float]:
        values = {}
        for series in chosen:
            message = series.last.read() if series.last and series.probes else None
            for probe in series.probes if series.last else ():
                expires_t = series.expires_t(probe)
                if message is None or t >= expires_t - EPSILON_S:
                    values[probe.key], expires_t = math.nan, math.inf
                elif reader := self._fields.get(probe.key):
                    values[probe.key] = self._field(probe.key, reader, message)
                else:
                    values[probe.key] = float(message.value)
                self._expiries[probe.key] = expires_t
        self.expiry_due = min(self._expiries.values(), default=math.inf)
        return values

    def expire(self, t: float) -> Row:
        if t < self.expiry_due - EPSILON_S:
            return []
        expired = [key for key, it in self._expiries.items() if t >= it - EPSILON_S]
        self._expiries.update(dict.fromkeys(expired, math.inf))
        self.expiry_due = min(self._expiries.values())
        return self.thinning.overwrite(dict.fromkeys(expired, math.nan))

    def age(self, t: float) -> list[Row]:
        rows = self.thinning.flush(t) if t >= self.thinning.due - EPSILON_S else []
        return rows + self.thinning.take(t, self._diagnosed(t)) if self._statuses else rows

    def _diagnosed(self, t: float) -> dict[str, float]:
        statuses = self._statuses.items()
        self._statuses = {key: it for key, it in statuses if t - it[0] < FORGET_STATUS_S}
        return {
            probe.key: float(
                any(
                    level >= probe.level and mention.matches(name, text)
                    for (name, _), (_, level, text) in self._statuses.items()
                )
            )
            for probe, mention in self._mentions.items()
            if probe.kind is Kind.DIAGNOSTIC
        }

    def _field(self, key: str, reader: FieldReader, message: Any) -> float:
        try:
            return reader.read(message)
        except NoValue as error:
            self._fault(key, f'{self._topic} has no number at "{reader.field}", as {error}')
            return math.nan

    def _fault(self, key: str, text: str) -> None:
        if key not in self._faults:
            self._faults.add(key)
            self._warn(text)


class TopicGauges:
    """From any thread: live topics come on the executor's, and a bag's on its own.

    Whatever has expired is reported first, and all in one row: any other observation of that
    moment would let a rule repeat on a reading that is too old.
    """

    def __init__(
        self, settings: Settings, report: Callable[[Row, float], None], warn: Callable[[str], None]
    ) -> None:
        self._settings, self._report, self._warn = settings, report, warn
        self._lock = threading.Lock()
        self._meters: dict[str, _Meter] = {}
        self.heard_at: dict[str, float] = {}

    @property
    def expiry_due(self) -> float:
        return min((it.expiry_due for it in self._meters.values()), default=math.inf)

    @property
    def due(self) -> float:
        meters = self._meters.values()
        return min((min(it.thinning.due, it.expiry_due) for it in meters), default=math.inf)

    def plan(
        self, probes: Mapping[str, list[Probe]], thresholds: Iterable[Reading], t: float
    ) -> None:
        """`probes` are by their topic's full name."""
        marks = defaultdict(list)
        for threshold in sorted(thresholds, key=lambda it: it.value):
            marks[threshold.probe].append(threshold.value)
        with self._lock:
            self._expire(t)
            self._meters = {
                topic: self._meters.get(topic) or _Meter(topic, self._settings, self._warn)
                for topic in probes
            }
            for topic, meter in self._meters.items():
                meter.plan(probes[topic], marks)
                self._send(meter.thinning.flush(t) + meter.measure_again(t), t)
        self.restate(t)

    def take(self, message: Message, t: float) -> None:
        with self._lock:
            meter = self._meters.get(message.topic)
            if not (meter and meter.is_own(message)):
                self.heard_at[message.topic] = t
                self._expire(t - 2 * EPSILON_S)  # one that comes on the dot is in time
                self._send(meter.take(message, t) if meter else [], t)

    def age(self, t: float) -> None:
        """Send what has waited long enough, and forget the statuses that nobody reports."""
        with self._lock:
            self._expire(t)
            for meter in self._meters.values():
                self._send(meter.age(t), t)

    def restate(self, t: float) -> None:
        with self._lock:
            self._expire(t)
            self._send(
                [[it for each in self._meters.values() for it in each.thinning.standing()]], t
            )

    def _expire(self, t: float) -> None:
        self._send([[it for meter in self._meters.values() for it in meter.expire(t)]], t)

    def _send(self, rows: list[Row], t: float) -> None:
        for row in filter(None, rows):
            self._report(row, t)
