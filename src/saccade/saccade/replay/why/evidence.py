"""Gathers what bears on one moment of a run."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from saccade.bag.reader import Bag, Entry
from saccade.graph.messages import Fault, Safety
from saccade_core.attention.events import Attention, Frame, Today
from saccade_core.commands import Scan
from saccade_core.observations import Kind, Observation, ProbeKey, Reading
from saccade_core.rules import Rule, RuleTable, parse_table
from saccade_core.rules.definitions import COMPARISONS, Condition
from saccade_core.rules.expressions import Expression, Literal, Reference, keys_read, parts
from saccade_core.rules.gauge_values import GaugeValues

BEFORE_S = 120.0  # how far a chain of causes is followed back
AFTER_S = 60.0  # and what was under way, forward
NEAR_S = 2.0  # an event this near the moment is taken to be meant
TIMED = frozenset(
    {"commands", "outcomes", "looks", "model_requests", "model_replies", "percepts", "decisions"}
    | {"utterances", "rule_utterances", "shown", "frames"}
)
STANDING = frozenset({"rule_table", "scans", "attention", "today", "safety", "warnings"})

Values = dict[ProbeKey, float]
Parts = dict[Expression, float]  # of a rule's expressions, in reading order


@dataclass
class TrueSpan:
    """A time for which a rule's trigger was true."""

    rule: Rule
    version: int  # of the table
    start_t: float
    values: Values
    before: Values
    end_t: float = math.inf
    parts: dict[float, Parts] = field(default_factory=dict)  # at its start, and near the moment


@dataclass
class Evidence:
    t: float
    rules: tuple[Rule, ...] = ()
    values: Values = field(default_factory=dict)
    parts: dict[str, Parts] = field(default_factory=dict)  # by rule
    attention: Attention = field(default_factory=lambda: Attention(glance=False))
    today: Today = field(default_factory=Today)
    safety: Safety = field(default_factory=lambda: Safety(False, False))
    scans: dict[str, str] = field(default_factory=dict)
    stretches: dict[str, list[TrueSpan]] = field(default_factory=lambda: defaultdict(list))
    warnings: deque[tuple[float, str]] = field(default_factory=lambda: deque(maxlen=5))
    latest: dict[tuple[str, str], Any] = field(default_factory=dict)  # see `_keys`
    entries: dict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))

    def of(self, topic: str, node: str = "") -> list[Any]:
        """The payloads from `BEFORE_S` before the moment to `AFTER_S` after it."""
        return [it.payload for it in self.entries[topic] if node in ("", it.meta.node)]

    def near(self, topic: str) -> list[Any]:
        near = [it for it in self.of(topic) if abs(time_of(it) - self.t) <= NEAR_S]
        return sorted(near, key=lambda it: abs(time_of(it) - self.t))


def time_of(payload: Any) -> float:
    return float(getattr(payload, "command", payload).t)


class _Triggers:
    """Follows when each rule's trigger is true."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.rules: tuple[Rule, ...] = ()
        self.values: Values = {}
        self._computed = GaugeValues()
        self._computing: dict[str, Rule] = {}  # the enabled rules that have expressions
        self._version = 0
        self._true: dict[str, TrueSpan] = {}

    def load(self, table: RuleTable, t: float) -> None:
        parsed = parse_table(table.files)
        self.rules, self._version = parsed.rules, table.version
        enabled = parsed.enabled_rules
        self._computing = {it.name: it for it in enabled if any(g.expression for g in it.inputs)}
        self._computed.follow(gauge for rule in enabled for gauge in rule.inputs)
        kept = {(rule.name, rule.identity) for rule in self.rules}
        for name, stretch in list(self._true.items()):
            if (name, stretch.rule.identity) not in kept:
                self._true.pop(name).end_t = t
        self._judge(t, self.values)

    def observe(self, seen: Observation) -> None:
        """Readings hold together, until one probe has a second."""
        together: dict[ProbeKey, Reading] = {}
        for reading in seen.readings:
            if reading.probe in together:
                self._take(seen.t, together)
                together = {}
            together[reading.probe] = reading
        self._take(seen.t, together)

    def parts_at(self, t: float) -> dict[str, Parts]:
        return {name: self._parts(rule, t) for name, rule in self._computing.items()}

    def _take(self, t: float, readings: dict[ProbeKey, Reading]) -> None:
        self._computed.observe(Observation(t, tuple(readings.values())))
        news = {key: it.value for key, it in readings.items() if self.values.get(key) != it.value}
        if news or self._computing:
            before, self.values = self.values, self.values | news
            self._judge(t, before)

    def _parts(self, rule: Rule, t: float) -> Parts:
        roots = (Reference(it) if it.name else it.expression for it in rule.inputs if it.expression)
        return {
            part: self._computed.compiled(part)(t)
            for part in (part for root in roots if root for part in parts(root))
            if not isinstance(part, Literal)
            if all(key.kind is not Kind.EXPRESSION for key in keys_read(part))  # as {cx} is
        }

    def _holds(self, rule: Rule, condition: Condition) -> bool:
        if condition.gauge.expression:
            return rule.name in self._computing and self._computed.meet((condition,))
        value = self.values.get(condition.gauge.probe.key, math.nan)
        return COMPARISONS[condition.comparison](value, condition.threshold)

    def _judge(self, t: float, before: Values) -> None:
        for rule in self.rules:
            holds = all(self._holds(rule, it) for it in rule.trigger)
            if holds and rule.name not in self._true:
                self._true[rule.name] = TrueSpan(rule, self._version, t, self.values, before)
                known = self._evidence.stretches[rule.name]
                old = t < self._evidence.t - BEFORE_S
                known[0 if old else len(known) :] = [self._true[rule.name]]
            elif not holds and rule.name in self._true:
                self._true.pop(rule.name).end_t = t
            if holds and rule.name in self._computing:
                kept = self._true[rule.name].parts
                if t not in kept and (not kept or abs(t - self._evidence.t) <= NEAR_S):
                    kept[t] = self._parts(rule, t)


def gather(bag: Bag, t: float) -> Evidence:
    evidence = Evidence(t)
    triggers = _Triggers(evidence)
    now = 0.0
    for message in bag.messages(TIMED | STANDING | {"observations"}):
        entry = message._replace(picture=None).decoded()
        payload = entry.payload
        if isinstance(payload, Observation):
            if now <= t < payload.t:
                evidence.parts = triggers.parts_at(t)
            if (now := payload.t) > t + AFTER_S:
                break
            triggers.observe(payload)
        elif isinstance(payload, RuleTable):
            triggers.load(payload, now)
        elif entry.topic in TIMED:
            if time_of(payload) >= t - BEFORE_S:
                evidence.entries[entry.topic].append(entry)
            if time_of(payload) <= t:
                evidence.latest |= dict.fromkeys(_keys(entry), payload)
        elif now <= t + (NEAR_S if isinstance(payload, Fault | Scan) else 0):
            _stand(evidence, payload, now)
        if now <= t:
            evidence.rules, evidence.values = triggers.rules, triggers.values
    if now <= t:
        evidence.parts = triggers.parts_at(now)
    return evidence


def _keys(entry: Entry) -> list[tuple[str, str]]:
    """What it is the latest of, however long ago."""
    payload = entry.payload
    if isinstance(payload, Frame):
        return [(entry.topic, payload.source)]
    opened = [("opened", watch) for watch in getattr(payload, "opened", ())]
    subject = getattr(payload, "rule", getattr(payload, "watch", entry.meta.node))
    return [(entry.topic, subject), *opened]


def _stand(evidence: Evidence, payload: object, now: float) -> None:
    match payload:
        case Attention():
            evidence.attention = payload
        case Today():
            evidence.today = payload
        case Safety():
            evidence.safety = payload
        case Scan(id, clx) if clx:
            evidence.scans[id] = clx
        case Fault(text):
            evidence.warnings.append((now, text))
