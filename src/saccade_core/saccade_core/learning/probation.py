"""Follows what comes of rules' firings, and says when a learned rule should move on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from saccade_core.acting import Outcome
from saccade_core.attention.events import Learning
from saccade_core.commands import Origin
from saccade_core.learning.events import Change, Lesson
from saccade_core.learning.vetting import is_harmless
from saccade_core.observations import Observation
from saccade_core.rules import Rule, State, Table
from saccade_core.rules.definitions import DEFAULT_WITHIN_S
from saccade_core.rules.gauge_values import GaugeValues

FAILURES_TO_SUSPEND = 5  # in a row
MOST_FIRINGS_PER_S = 0.8  # on average: more is a flicker, and no event
FIRINGS_TO_JUDGE_RATE = 10
SCORE_PERIOD_S = 10.0
AWAITED_KEPT = 100


def fires_too_often(firings: int, span_s: float) -> bool:
    return firings >= FIRINGS_TO_JUDGE_RATE and firings > MOST_FIRINGS_PER_S * span_s


def had_effect(rule: Rule, values: GaugeValues) -> bool:
    """What it expects holds; by default, its trigger has cleared."""
    if rule.expect and rule.expect.conditions:
        return values.meet(rule.expect.conditions)
    return values.know(rule.trigger) and not values.meet(rule.trigger)


@dataclass(frozen=True, slots=True)
class Sequel:
    t: float
    rule: Rule
    helped: bool


@dataclass
class _TrackRecord:
    rule: Rule
    since_t: float
    fired: int = 0
    judged: int = 0  # since the last score
    helped: int = 0
    failures: int = 0  # in a row
    scored_t: float = -math.inf
    moved: bool = False  # a change of its state has been asked for
    awaited: list[float] = field(default_factory=list)  # the times of firings yet to be judged


class Probation:
    def __init__(self) -> None:
        self._records: dict[str, _TrackRecord] = {}
        self._values = GaugeValues()
        self._awaiting: dict[str, _TrackRecord] = {}

    def follow(self, table: Table, t: float) -> None:
        records = {}
        for rule in table.enabled_rules:
            if (rule.origin is Origin.LEARNED or rule.expect) and not rule.guards:
                known = self._records.get(rule.name)
                same = known and known.rule.identity == rule.identity
                records[rule.name] = record = known if known and same else _TrackRecord(rule, t)
                record.rule = rule
        self._records = records
        self._awaiting = {name: it for name, it in records.items() if it.awaited}
        compared = (it.gauge for record in records.values() for it in record.rule.conditions)
        self._values.follow(compared, (probe.key for probe in table.probes))

    def fired(self, outcome: Outcome) -> None:
        if record := self._records.get(outcome.command.rule):
            record.fired += 1
            # A look changes nothing in the world, so only a stated expectation can judge it.
            scored = record.rule.expect or not is_harmless(record.rule)
            if outcome.executed and scored and len(record.awaited) < AWAITED_KEPT:
                record.awaited.append(outcome.command.t)
                self._awaiting[record.rule.name] = record

    def observe(self, seen: Observation) -> list[Sequel]:
        self._values.observe(seen)
        sequels = []
        for record in list(self._awaiting.values()):
            rule = record.rule
            helped = had_effect(rule, self._values)
            within_s = rule.expect.within_s if rule.expect else DEFAULT_WITHIN_S
            while record.awaited and seen.t > record.awaited[0] + (0 if helped else within_s):
                del record.awaited[0]
                record.judged += 1
                record.helped += helped
                record.failures = 0 if helped else record.failures + 1
                sequels.append(Sequel(seen.t, rule, helped))
            if not record.awaited:
                del self._awaiting[rule.name]
        return sequels

    def lessons(self, t: float, settings: Learning, *, last: bool) -> Iterator[Lesson]:
        for name, record in self._records.items():
            if record.rule.acts_as is not Origin.LEARNED:
                continue
            failing = record.failures >= FAILURES_TO_SUSPEND and not record.moved
            if record.judged and (last or failing or t >= record.scored_t + SCORE_PERIOD_S):
                yield Lesson(t, Change.SCORE, name, judged=record.judged, helped=record.helped)
                record.judged, record.helped, record.scored_t = 0, 0, t
            if failing:
                record.moved = True
                reason = f"it fired {record.failures} times in a row to no effect"
                yield Lesson(t, Change.SUSPEND, name, reason=reason)
            elif record.rule.state is State.SHADOW and not record.moved:
                yield from _after_shadow(record, t, settings)


def _after_shadow(record: _TrackRecord, t: float, settings: Learning) -> Iterator[Lesson]:
    span_s = t - record.since_t
    evidence = (
        f"in shadow for {span_s:.0f} s, it fired {record.fired} time{'s' * (record.fired != 1)}"
    )
    if fires_too_often(record.fired, span_s) and record.fired > 3 * FIRINGS_TO_JUDGE_RATE:
        change = Change.SUSPEND
    elif record.fired and span_s >= settings.shadow_s:
        may_go_live = settings.approves_input or is_harmless(record.rule)
        change = Change.PROMOTE if may_go_live and not record.rule.proposed_by else Change.SCORE
    else:
        return
    record.moved = True
    yield Lesson(t, change, record.rule.name, reason=evidence)
