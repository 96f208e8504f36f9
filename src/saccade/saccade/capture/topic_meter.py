"""The gauges of one topic: what each reads, and until when."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from saccade.capture.field_gauge import FieldGauge
from saccade.capture.freshness import STREAM_TYPES, Freshness
from saccade.capture.gauge_throttle import GaugeThrottle, Row
from saccade.capture.log_matcher import TYPE_OF, LogMatcher
from saccade.capture.payload_gauge import PAYLOAD, PayloadGauge
from saccade.capture.schedule import EPSILON_S
from saccade.robot.battery_scale import BatteryScale
from saccade.robot.field_row import FieldRow
from saccade.robot.own_reports import OwnReports
from saccade.robot.summaries import DIAGNOSTICS, LOG, NAMED
from saccade.settings import Settings
from saccade_core.mqtt_probes import is_mqtt
from saccade_core.observations import HEARD, Kind, Probe, ProbeKey, Region
from saccade_core.rules.thinning import EVERY_CHANGE
from saccade_drivers.sensors import Message

LONG_AGO_S = 1e6  # more than any `max_age`
BACKLOG_OVER_S = 0.1  # without another late message
_STATE_TYPES = ("std_msgs/msg/Bool", "std_msgs/msg/String")


class _Series:
    """The messages of a topic, or those about one name: of a named gauge, or of a list's item."""

    def __init__(self, field: FieldGauge | PayloadGauge | None = None) -> None:
        self._field = field
        self.last: Message | None = None
        self.freshness = Freshness()
        self.probes: list[Probe] = []
        self.arrival_keys: list[ProbeKey] = []  # under which rules ask for the next two
        self.heard_t, self.count = -math.inf, 0

    def on_message(self, message: Message, t: float) -> None:
        """A late one may be the last word of a topic that keeps its value, but renews nothing."""
        self.last, state, period_s = message, None, 0.0
        if not (message.type == PAYLOAD and message.latched):  # of which the age is unknown
            self.heard_t, self.count = t, self.count + 1
        if message.late and self.freshness.heard_t > -math.inf:
            return
        if message.type in _STATE_TYPES and (it := message.read()):
            state = it.data
        elif message.type == NAMED and (it := message.read()) and it.value in (0, 1):
            state = it.value
        elif message.type == PAYLOAD and not self._field:
            state = message.read()
        elif message.type == PAYLOAD and self._field:
            state = value if (value := self._field.read(message.read())) in (0, 1) else None
        elif message.type.endswith("LaserScan") and self.probes:
            period_s = getattr(message.read(), "scan_time", 0.0)
        stream = message.type in STREAM_TYPES
        self.freshness.on_message(
            t, stream=stream, latched=message.latched, state=state, period_s=period_s
        )
        if message.late:
            self.freshness.shift(-LONG_AGO_S)

    def expires_t(self, probe: Probe) -> float:
        expires_t, field = self.freshness.expires_t(probe.level), self._field
        if isinstance(field, PayloadGauge) and self.last and expires_t == math.inf:
            return self.freshness.expires_t(probe.level or field.lasts_s(self.last.read()))
        return expires_t


class TopicMeter:
    def __init__(
        self,
        topic: str,
        settings: Settings,
        own_reports: OwnReports,
        warn: Callable[[str], None],
        masks: Sequence[Region] = (),
    ) -> None:
        self._topic, self._warn, self._masks = topic, warn, masks
        self.throttle = GaugeThrottle(1 / settings.topic_gauge_hz)
        self.log_matcher = LogMatcher(own_reports, settings.run_id, warn)
        self._expiry_due = self._backlog_due = math.inf
        # The whole topic, each named gauge, and each field that names an item.
        self._series: dict[str | ProbeKey, _Series] = {"": _Series()}
        self._fields: dict[ProbeKey, FieldGauge | PayloadGauge] = {}
        self._by_item: list[ProbeKey] = []
        self._battery = BatteryScale(lambda text: self._fault(text, f"{topic} {text}"))
        self._expiries: dict[ProbeKey, float] = {}  # of the gauges that have a value
        self._faults: set[ProbeKey | str] = set()

    @property
    def expiry_due(self) -> float:
        """When `expire` has something to say."""
        return min(self._expiry_due, self._backlog_due)

    def plan(self, probes: list[Probe], thresholds: Mapping[ProbeKey, list[float]]) -> None:
        self._fields = {
            it.key: self._fields.get(it.key) or self._new_field(it)
            for it in probes
            if it.kind is Kind.TOPIC
        }
        for key, field in self._fields.items():
            field.plan(thresholds.get(key, ()))
        self._by_item = [key for key, field in self._fields.items() if field.by_name]
        by_name: dict[str | ProbeKey, list[Probe]] = defaultdict(list, {"": []})
        for probe in probes:
            if field_gauge := self._fields.get(probe.key):
                by_name[probe.key if field_gauge.by_name else ""].append(probe)
            elif probe.kind is Kind.NAMED:
                by_name[probe.text].append(probe)
        self._series = {name: self._series.get(name) or self._new_series(name) for name in by_name}
        for name, series in self._series.items():
            series.probes = by_name[name]
            own = {probe.key for probe in series.probes}
            series.arrival_keys = [it for it in thresholds if it.device and it.of_device("") in own]
        self._expiries.clear()
        self.log_matcher.plan(probes)
        self.throttle.thresholds = thresholds
        keys = {probe.key for probe in probes}
        arrivals = {
            key: thresholds[key][0] for it in self._series.values() for key in it.arrival_keys
        }
        unthinned = (key for key in keys if EVERY_CHANGE in thresholds.get(key, ()))
        self.throttle.patience = arrivals | dict.fromkeys(unthinned, 0.0)
        keys |= arrivals.keys()
        self.throttle.keep(
            lambda key: (key.of_device("") if key.kind is Kind.DIAGNOSTIC else key) in keys
        )
        self._faults.clear()

    def _new_field(self, it: Probe) -> FieldGauge | PayloadGauge:
        if is_mqtt(self._topic):
            return PayloadGauge(self._topic, it.text, self._warn)
        return FieldGauge(self._topic, it.text, self._battery, self._warn, it.region, self._masks)

    def _new_series(self, name: str | ProbeKey) -> _Series:
        """That of an item begins with the topic's last message, if that is about the item."""
        field = None if isinstance(name, str) else self._fields[name]
        series, whole = _Series(field), self._series[""]
        if field and whole.last and field.concerns(whole.last.read()):
            series.last, series.freshness = whole.last, copy.deepcopy(whole.freshness)
            series.heard_t = whole.heard_t
        return series

    def shift(self, by_s: float) -> None:
        for series in self._series.values():
            series.freshness.shift(by_s)
            series.heard_t += by_s

    def take(self, message: Message, t: float, heard_t: float) -> list[Row]:
        heard = [self._series[""]]
        if len(self._series) > 1 and message.type == NAMED and (gauge := message.read()):
            heard += [
                it for name, it in self._series.items() if name and name == gauge.name.lower()
            ]
        for key in self._by_item:
            if self._fields[key].concerns(message.read(), t):
                heard.append(self._series[key])
        for series in heard:
            series.on_message(message, heard_t)
        if message.late:
            self._backlog_due = t + BACKLOG_OVER_S
        rows = [] if message.late else self.throttle.take(t, self._measure(heard, t))
        return rows + self._take_mentions(message, t) if self.log_matcher.probes else rows

    def row_like(self, message: Message) -> FieldRow | None:
        """All its fields in messages like this one. None if more than their values counts."""
        told = message.type in (*_STATE_TYPES, NAMED, DIAGNOSTICS) or self.log_matcher.probes
        if not (told or self.throttle.patience) and (like := message.read()) is not None:
            with suppress(LookupError):
                return FieldRow({key: it.read for key, it in self._fields.items()}, like)
        return None

    def renew(self, last: Message, times: Sequence[float]) -> None:
        """With the throttle's `pass_over`, it stands for `take` on messages that were read as such
        a row, and came before any reading expired. `last` is the last of them."""
        *earlier, last_t = times
        for series in self._series.values():
            series.freshness.on_times(earlier)
            series.count += len(earlier)
            series.on_message(last, last_t)
            self._expiries.update((it.key, series.expires_t(it)) for it in series.probes)
        self._expiry_due = min(self._expiries.values(), default=math.inf)

    def _take_mentions(self, message: Message, t: float) -> list[Row]:
        for probe in self.log_matcher.probes:
            if message.type != (wanted := TYPE_OF[probe.kind]):
                self._fault(probe.key, f"{self._topic} is a {message.type}, and no {wanted}")
        if message.type == LOG and (line := message.read()):
            return self.log_matcher.logged(line)
        return self._diagnosed(t) if message.type == DIAGNOSTICS else []

    def _diagnosed(self, t: float) -> list[Row]:
        values = self.log_matcher.diagnosed(t)
        return [self.throttle.mention(values, self.log_matcher.faults())] if values else []

    def disown(self) -> Row:
        """Each gauge that has had no message is unknown."""
        unheard = (
            it for series in self._series.values() if not series.last for it in series.probes
        )
        return self.throttle.overwrite({it.key: math.nan for it in unheard})

    def has_stopped(self, t: float) -> bool | None:
        """Whether a reading has expired. None until a message has come whose age is known."""
        heard = [it for it in self._series.values() if it.last and it.heard_t > -math.inf]
        expired = (t >= it.expires_t(probe) for it in heard for probe in it.probes)
        return any(expired) if heard else None

    def forget(self) -> Row:
        for series in self._series.values():
            series.last = None
        return self.disown()

    def measure_again(self, t: float) -> list[Row]:
        """The last message serves a gauge that has only just been written, unless it is too old."""
        return self.throttle.take(t, self._measure(self._series.values(), t)) + self._diagnosed(t)

    def _measure(self, chosen: Iterable[_Series], t: float) -> dict[ProbeKey, float]:
        values = {}
        for series in chosen:
            message = series.last.read() if series.last and series.probes else None
            for probe in series.probes if series.last else ():
                expires_t = series.expires_t(probe)
                if message is None or t >= expires_t - EPSILON_S:
                    values[probe.key], expires_t = math.nan, math.inf
                elif field := self._fields.get(probe.key):
                    values[probe.key] = field.read(message)
                else:
                    values[probe.key] = float(message.value)
                self._expiries[probe.key] = expires_t
            for key in series.arrival_keys:
                values[key] = series.heard_t if key.device == HEARD else float(series.count)
        self._expiry_due = min(self._expiries.values(), default=math.inf)
        return values

    def expire(self, t: float, *, backlog_over: bool = False) -> Row:
        """The gauges that have become unknown, and what the last of some late messages says."""
        if backlog_over or t >= self._backlog_due - EPSILON_S:
            self._backlog_due = math.inf
            return self.throttle.overwrite(self._measure(self._series.values(), t))
        if t < self._expiry_due - EPSILON_S:
            return []
        expired = [key for key, it in self._expiries.items() if t >= it - EPSILON_S]
        self._expiries.update(dict.fromkeys(expired, math.inf))
        self._expiry_due = min(self._expiries.values())
        return self.throttle.overwrite(dict.fromkeys(expired, math.nan))

    def age(self, t: float) -> list[Row]:
        rows = self.throttle.flush(t) if t >= self.throttle.due - EPSILON_S else []
        return rows + self._diagnosed(t)

    def _fault(self, key: ProbeKey | str, text: str) -> None:
        if key not in self._faults:
            self._faults.add(key)
            self._warn(text)
