"""Runs a rule on what was recorded, and sets its firings against what really happened."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from saccade_core import clx
from saccade_core.clx import statements as st
from saccade_core.commands import Command
from saccade_core.learning.probation import fires_too_often
from saccade_core.observations import Observation
from saccade_core.rules import Reflexes, Rule, RuleFile, RuleTable, State, Table, render_table
from saccade_core.rules.gauge_values import GaugeValues

MOST_TIME_HELD = 0.9
LEAST_SPAN_S = 1.0  # less proves nothing
CONFLICT_S = 0.25
TIMES_SHOWN = 8


@dataclass(frozen=True)
class ExpectedFirings:
    """Moments at which the rule should have fired."""

    name: str
    times: Sequence[float]
    early_s: float  # how long before one a firing may come
    late_s: float


@dataclass
class Backtest:
    """Adds up over any number of recordings."""

    rule: Rule
    table: Table  # holds its gauges
    span_s: float = 0.0  # for which its gauges are known
    held_s: float = 0.0
    firings: list[tuple[str, float]] = field(default_factory=list)  # bag and time
    conflicts: Counter[str] = field(default_factory=Counter)  # by the other rule
    compared: dict[str, Counter[str]] = field(default_factory=dict)  # by reference
    caveats: list[str] = field(default_factory=list)
    on_step: Callable[[GaugeValues], None] | None = None  # after each observation

    def add(
        self,
        bag: str,
        observations: Iterable[Observation],
        commands: Sequence[Command],
        references: Iterable[ExpectedFirings],
    ) -> None:
        """`commands` are the recorded ones. The references are read after the observations."""
        start_t, times = self._run(observations)
        if start_t is None:
            return
        self.firings += [(bag, t) for t in times]
        others = [it for it in commands if it.rule != self.rule.name and not it.shadow]
        for other in others:
            near = _any_within(times, other.t - CONFLICT_S, other.t + CONFLICT_S)
            if near and self.rule.action.devices & clx.devices(clx.parse(other.clx)):
                self.conflicts[other.rule or other.origin] += 1
        for it in references:
            if due := sorted(t for t in it.times if t >= start_t):
                self.compared.setdefault(it.name, Counter()).update(
                    fired=len(times),
                    right=sum(_any_within(due, t - it.late_s, t + it.early_s) for t in times),
                    due=len(due),
                    caught=sum(_any_within(times, t - it.early_s, t + it.late_s) for t in due),
                )

    @property
    def keys(self) -> frozenset[str]:
        """Those that it presses, in normal form."""
        return frozenset(
            clx.join_chord(it.modifiers, it.key)
            for it in clx.walk(self.rule.action.script)
            if isinstance(it, st.KeyStatement) and it.stroke is not st.Stroke.UP
        )

    @property
    def objection(self) -> str:
        """Why it is no rule; empty if it may go on to shadow."""
        if self.span_s < LEAST_SPAN_S:
            return ""
        if self.held_s > MOST_TIME_HELD * self.span_s:
            return f"its trigger held on {self.held_s / self.span_s:.0%} of the recording"
        if fires_too_often(len(self.firings), self.span_s):
            return f"it would have fired {len(self.firings)} times in {self.span_s:.0f} s"
        return ""

    def report(self) -> list[str]:
        if self.span_s < LEAST_SPAN_S:
            return ["the recordings are too thin to test it", *self.caveats]
        count = len(self.firings)
        lines = [f"would have fired {count} time{'s' * (count != 1)} in {self.span_s:.0f} s"]
        for bag in dict.fromkeys(bag for bag, _ in self.firings):
            times = [f"{t:.1f}" for it, t in self.firings if it == bag]
            more = f" and {len(times) - TIMES_SHOWN} more" * (len(times) > TIMES_SHOWN)
            lines.append(f"in {bag} at {', '.join(times[:TIMES_SHOWN])} s{more}")
        clashes = ", ".join(f"{other} ({n}x)" for other, n in self.conflicts.most_common())
        lines.append(f"uses a device at the same time as {clashes}" if clashes else "no conflicts")
        for name, n in self.compared.items():
            precision = f"{n['right'] / n['fired']:.2f}" if n["fired"] else "undefined"
            lines.append(
                f"against {name}: precision {precision} ({n['right']} of {n['fired']}), "
                f"recall {n['caught'] / n['due']:.2f} ({n['caught']} of {n['due']})"
            )
        return lines + ["nothing to compare its timing with"] * (not self.compared) + self.caveats

    def _run(self, observations: Iterable[Observation]) -> tuple[float | None, list[float]]:
        """When its gauges were first known, and when it fires."""
        rule = replace(self.rule, id="tested", enabled=True, state=State.LIVE)
        reflexes = Reflexes()
        text = render_table(Table(self.table.gauges, (rule,)))
        reflexes.step(RuleTable(1, (RuleFile(rule.action.place.path, text),)))  # for templates
        values = GaugeValues()
        values.follow((*rule.inputs, *rule.gauges))
        times: list[float] = []
        start_t, last_t = None, 0.0
        for seen in _with_ticks(observations, reflexes):
            if values.know(rule.trigger):
                start_t = last_t if start_t is None else start_t
                self.span_s += seen.t - last_t
                self.held_s += (seen.t - last_t) * values.meet(rule.trigger)
            last_t = seen.t
            values.observe(seen)
            if self.on_step:
                self.on_step(values)
            times += [command.t for command in reflexes.step(seen)]
        return start_t, times


def _with_ticks(observations: Iterable[Observation], reflexes: Reflexes) -> Iterator[Observation]:
    """The recorded run did not have this rule, and so did not tick for it."""
    for seen in observations:
        while (due := reflexes.next_check) < seen.t:
            yield Observation(due)
        yield seen


def _any_within(ordered: Sequence[float], first: float, last: float) -> bool:
    at = bisect.bisect_left(ordered, first)
    return at < len(ordered) and ordered[at] <= last
