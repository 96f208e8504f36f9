"""The state of one running rule: its trigger, its cooldown and the beat of its repeat."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from saccade_core import clx
from saccade_core.clx.statements import RosStatement
from saccade_core.commands import RuleHold
from saccade_core.observations import ProbeKey, Region
from saccade_core.rules.definitions import COMPARISONS, Rule

ROUNDING_S = 1e-6  # times are sums of floats, and travel as whole nanoseconds


@dataclass(slots=True, eq=False)
class ProbeValue:
    """The standing reading of one probe."""

    value: float = math.nan
    box: Region | None = None
    readers: list["RuleState"] = field(default_factory=list)


class RuleState:
    __slots__ = (
        "_checks",
        "cool_at",
        "fired",
        "held",
        "name",
        "rank",
        "resumes_at",
        "rule",
        "zeroes",
    )

    def __init__(self, rule: Rule, signals: Mapping[ProbeKey, ProbeValue]) -> None:
        self.rule = rule
        self.name = rule.name  # in a carryover
        self.rank = 0  # among rules that fire together
        self.held = False  # the trigger, when last judged
        self.fired = False  # since the trigger rose
        self.zeroes: tuple[RosStatement, ...] = ()  # by which it holds velocities at zero
        self.cool_at = -math.inf
        # It had fired when its node died, and waits for its gauges to say whether it still holds.
        self.resumes_at: float | None = None
        self._checks = tuple(
            (signals[each.gauge.probe.key], COMPARISONS[each.comparison], each.threshold)
            for each in rule.trigger
        )

    def holds(self) -> bool:
        for signal, compare, threshold in self._checks:  # noqa: SIM110 (`all` is twice as slow)
            if not compare(signal.value, threshold):
                return False
        return True

    def is_known(self) -> bool:
        return not any(math.isnan(signal.value) for signal, _, _ in self._checks)

    def is_undecided(self) -> bool:
        """Neither true nor false: a gauge is unknown, and each known one is met."""
        return not self.is_known() and all(
            math.isnan(signal.value) or compare(signal.value, threshold)
            for signal, compare, threshold in self._checks
        )

    def state(self) -> RuleHold:
        zeroes = tuple(statement.name for statement in self.zeroes)
        return RuleHold(self.rule.name, self.rule.priority, self.fired, self.is_undecided(), zeroes)

    def take_turn(self, t: float) -> bool:
        """Whether it may fire now. If so, its cooldown begins."""
        if t + ROUNDING_S < self.cool_at:
            return False
        self.cool_at = t + self.rule.cooldown_s
        return True

    def next_repeat(self, due: float, t: float) -> float:
        """A late tick neither slows the beat nor, if whole beats were missed, makes a burst."""
        beat = due + self.rule.repeat_s
        return max(beat if beat > t + ROUNDING_S else t + self.rule.repeat_s, self.cool_at)


def final_zeroes(script: clx.Script, velocities: Collection[str]) -> tuple[RosStatement, ...]:
    """Of each velocity's last statement in the script, those that stop the robot."""
    statements = clx.walk(script, into_scans=False)
    last = {it.name: it for it in statements if isinstance(it, RosStatement)}
    return tuple(
        it for name, it in last.items() if name in velocities and all(v == 0 for v in it.values)
    )
