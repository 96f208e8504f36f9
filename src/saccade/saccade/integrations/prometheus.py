"""A run's metrics, and the server from which Prometheus scrapes them."""

import errno
import math
import re
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from saccade import __version__
from saccade.graph.messages import Meta
from saccade.home.stop_file import StopFile
from saccade.settings import Settings
from saccade_core.acting import Outcome
from saccade_core.attention.events import Attention, ModelReply, Role
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident, Severity
from saccade_core.observations import Kind, Observation
from saccade_core.rules import MAX_RULES, RuleTable, parse_table
from saccade_core.rules.definitions import Gauge
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.parsing.rule import SCAN_PREFIX

SILENT_AFTER_S = 5.0  # each node reports every second, and perception twice as often
MOST_SERIES = 3 * MAX_RULES  # of one counter: more than a full table has
CALL_BUCKETS_S = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0)
DIRECTIONS = ("input", "output")

Labels = tuple[str, ...]

_ABOUT = {  # by name, less `saccade_`: its labels and its help
    "build_info": ("version", "Always 1."),
    "reading": ("gauge", "The value of a gauge. Absent while it is unknown."),
    "reading_known": ("gauge", "1 while a gauge has a value, and else 0."),
    "rule_firings_total": ("rule performed", "Firings, by whether the gate let them pass."),
    "incidents_total": ("rule watch severity", "Incidents, each of a rule or of a watch."),
    "model_calls_total": ("role failed", "Calls of a model."),
    "model_tokens_total": ("role direction", "Tokens sent to a model, and received from it."),
    "reflex_latency_seconds": ("", "From reading to actuator: the median of the last 100."),
    "sensor_age_seconds": ("sensor", "The time since a sensor last delivered anything."),
    "dropped_messages_total": ("node topic", "Messages that a node has lost."),
    "alerts_waiting": ("speaker", "Alerts that a speaker has yet to deliver."),
    "alerts_given_up_total": ("speaker", "Alerts that a speaker will never deliver."),
    "node_up": ("node", "1 while a node reports, and else 0."),
    "node_failing": ("node", "1 while a node reports an error, such as a sensor that is down."),
    "node_restarts_total": ("node", "Restarts of a node in this run."),
    "armed": ("", "1 while input is performed. Absent while the actuator is silent."),
    "stopped": ("", "1 from a stop until it is cleared."),
}
# The keys of the diagnostics that hold a metric's value, and its last label.
_KEYS = {
    "sensor_age_seconds": r"(.+) data age, s",
    "alerts_waiting": r"(\S+) waiting",
    "alerts_given_up_total": r"(\S+) given up",
}
_DROPS = re.compile(r"(?:dropped|(?:black box )?lost on) (.+)")


class _Report(NamedTuple):
    heard_at: float
    failing: bool
    values: Mapping[str, str]


class Metrics(Collector):
    """One thread feeds it, and others scrape it. A label lasts as long as its rule or watch."""

    def __init__(
        self, home: str, nodes: Collection[str], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._stop, self._clock, self._lock = StopFile(home), clock, threading.Lock()
        self._reports = dict.fromkeys(nodes, _Report(-math.inf, False, {}))
        self._gauges: list[Gauge] = []
        self._behind_s = 0.0
        self._values, self._epoch, self._observed_at = GaugeValues(), 0, -math.inf
        self._counts = {
            "rule_firings_total": Counter[Labels](),
            "incidents_total": Counter[Labels](),
            "model_calls_total": _zeroes((r, it) for r in Role for it in ("false", "true")),
            "model_tokens_total": _zeroes((r, it) for r in Role for it in DIRECTIONS),
        }
        self._call_s = prometheus_client.Histogram(
            "saccade_model_call_duration_seconds",
            "How long a model took to answer.",
            ["role"],
            buckets=CALL_BUCKETS_S,
            registry=None,
        )
        for role in Role:
            self._call_s.labels(role)

    def follow(self, payload: object, meta: Meta) -> None:
        """Any message, even one that an earlier recorder of the run has had."""
        with self._lock:
            match payload:
                case Observation():
                    if meta.epoch != self._epoch:  # a dead node's readings will never expire
                        self._values, self._epoch = GaugeValues(), meta.epoch
                        self._values.follow(self._gauges)
                    self._values.observe(payload)
                    self._observed_at = self._clock() - self._behind_s
                case RuleTable():
                    self._adopt(payload)
                case Attention(watches):
                    kinds = [("", it.name, it.severity or Severity.WARNING) for it in watches]
                    self._renew("incidents_total", kinds, stays=lambda labels: not labels[1])

    def count(self, payload: object) -> None:
        """Each message once."""
        with self._lock:
            match payload:
                case Outcome(command, executed) if command.rule:
                    self._add("rule_firings_total", (_rule_label(command.rule), _word(executed)))
                case Incident(rule=rule, watch=watch, severity=severity):
                    self._add("incidents_total", (_rule_label(rule), watch, severity))
                case ModelReply(role=role, answer=answer, error=error):
                    self._add("model_calls_total", (role, _word(bool(error))))
                    self._add("model_tokens_total", (role, "input"), answer.tokens_in)
                    self._add("model_tokens_total", (role, "output"), answer.tokens_out)
                    if not error:
                        self._call_s.labels(role).observe(payload.latency_s)

    def diagnose(
        self, node: str, values: Mapping[str, str], *, failing: bool, behind_s: float | None = None
    ) -> None:
        """`behind_s` is how long the report has waited, as all other messages then have."""
        with self._lock:
            self._behind_s = self._behind_s if behind_s is None else behind_s
            self._reports[node] = _Report(self._clock() - self._behind_s, failing, values)

    def collect(self) -> list[Metric]:
        families: dict[str, CounterMetricFamily | GaugeMetricFamily] = {}
        for name, (labels, about) in _ABOUT.items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            families[name] = kind(f"saccade_{name}", about, labels=labels.split())
        with self._lock:
            samples = [*self._samples(self._clock())]
        if self._stop.is_set:  # even if the actuator is silent
            samples = [*(it for it in samples if it[0] != "stopped"), ("stopped", (), 1.0)]
        for name, values, number in samples:
            families[name].add_metric([*map(str, values)], number)
        return [*families.values(), *self._call_s.collect()]

    def _samples(self, now: float) -> Iterator[tuple[str, Labels, float]]:
        yield "build_info", (__version__,), 1
        for name, counts in self._counts.items():
            yield from ((name, labels, count) for labels, count in counts.items())
        is_fresh = now - self._observed_at <= SILENT_AFTER_S
        for gauge in self._gauges:
            value = self._values.of(gauge) if is_fresh else math.nan
            yield "reading_known", (gauge.name,), not math.isnan(value)
            if not math.isnan(value):
                yield "reading", (gauge.name,), value
        for node, report in self._reports.items():
            yield from _reported(node, report, is_up=now - report.heard_at <= SILENT_AFTER_S)

    def _adopt(self, given: RuleTable) -> None:
        table = parse_table(given.files)
        rules = [
            it for it in table.enabled_rules if not (it.guards and it.origin is Origin.LEARNED)
        ]
        defined = {it.name for it in table.gauges}  # an event, such as `text`, is no gauge
        read = {it.name: it for rule in rules for it in rule.gauges}
        self._gauges = [
            it for it in read.values() if it.name in defined or it.probe.kind is Kind.NAMED
        ]
        self._values.follow(self._gauges)
        fates = [(it.name, fate) for it in table.enabled_rules for fate in ("false", "true")]
        self._renew("rule_firings_total", fates, stays=lambda labels: labels[0] == SCAN_PREFIX)
        kinds = [(it.name, "", it.severity) for it in rules if it.action.speaks]
        self._renew("incidents_total", kinds, stays=lambda labels: labels[0] in ("", SCAN_PREFIX))

    def _renew(self, name: str, series: Sequence[Labels], stays: Callable[[Labels], bool]) -> None:
        """Each starts at 0, or `increase` would miss its first count."""
        before = self._counts[name]
        self._counts[name] = Counter({it: before[it] for it in (*filter(stays, before), *series)})

    def _add(self, name: str, labels: Labels, amount: int = 1) -> None:
        """A firing may overtake its table, so a label need not be known yet."""
        if labels in (counts := self._counts[name]) or len(counts) < MOST_SERIES:
            counts[labels] += amount


def _reported(node: str, report: _Report, *, is_up: bool) -> Iterator[tuple[str, Labels, float]]:
    """Of a silent node only the counts still hold."""
    values, drops = report.values, Counter[str]()
    yield "node_up", (node,), is_up
    if was_heard := report.heard_at > -math.inf:
        yield "node_restarts_total", (node,), int(values.get("restarts", 0))
    for key, value in values.items():
        if found := _DROPS.fullmatch(key):
            drops[found[1]] += int(value)
        for name, pattern in _KEYS.items():
            if (found := re.fullmatch(pattern, key)) and (is_up or name.endswith("_total")):
                yield name, (found[1],), float(value)
    if was_heard:  # the empty topic is always there, so that the node's sum starts at 0
        yield from (("dropped_messages_total", (node, it), drops[it]) for it in ("", *drops))
    if is_up:
        yield "node_failing", (node,), report.failing
        yield from ((it, (), values[it] == "True") for it in ("armed", "stopped") if it in values)
        if latency_ms := values.get("reflex latency, ms"):
            yield "reflex_latency_seconds", (), float(latency_ms) / 1000


def _zeroes(series: Iterator[Labels]) -> Counter[Labels]:
    return Counter(dict.fromkeys(series, 0))


def _rule_label(name: str) -> str:
    """Scripts choose the ids of their scans, without bound."""
    return SCAN_PREFIX if name.startswith(SCAN_PREFIX) else name


def _word(flag: bool) -> str:
    return str(flag).lower()


def serve(metrics: Metrics, settings: Settings) -> None:
    """On threads of its own, until the process ends. Raises `BadInput`."""
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = prometheus_client.CollectorRegistry()
    registry.register(metrics)
    with _explained(settings):
        prometheus_client.start_http_server(settings.metrics_port, settings.metrics_host, registry)


def check_port(settings: Settings) -> None:
    """Before any node starts. Raises `BadInput`."""
    if settings.metrics_port == settings.web:
        raise BadInput(f"metrics_port = {settings.web}: that is the page's port: choose another")
    family = socket.AF_INET6 if ":" in settings.metrics_host else socket.AF_INET
    with _explained(settings):
        socket.create_server((settings.metrics_host, settings.metrics_port), family=family).close()


@contextmanager
def _explained(settings: Settings) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            cause = f"metrics_host = {settings.metrics_host}: this machine has no such address"
        else:
            why = {errno.EADDRINUSE: "is in use", errno.EACCES: "needs root"}.get(error.errno or 0)
            cause = f"metrics_port = {settings.metrics_port}: that port {why or error.strerror}"
        raise BadInput(f"{cause}: choose another") from None
