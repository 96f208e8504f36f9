"""The state of one running rule: its trigger, its cooldown and the beat of its repeat."""

import math
from collections.abc import Collection

from saccade_core import clx
from saccade_core.clx.statements import RosStatement
from saccade_core.commands import RuleHold
from saccade_core.rules.definitions import COMPARISONS, Rule
from saccade_core.rules.expressions import Operation, timed_parts
from saccade_core.rules.forecast import Forecast
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.histories import ROUNDING_S


class RuleState:
    __slots__ = (
        "_checks",
        "_truth",
        "computed",
        "cool_at",
        "fired",
        "forecast",
        "held",
        "name",
        "rank",
        "resumes_at",
        "rule",
        "zeroes",
    )

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.name = rule.name  # in a carryover
        self.rank = 0  # among rules that fire together
        self.held = False  # the trigger, when last judged
        self.fired = False  # since the trigger rose
        self.zeroes: tuple[RosStatement, ...] = ()  # by which it holds velocities at zero
        self.cool_at = -math.inf
        # It had fired when its node died, and waits for its gauges to say whether it still holds.
        self.resumes_at: float | None = None

    def bind(self, rule: Rule, values: GaugeValues) -> None:
        """The rule has the identity of the one that it had."""
        self.rule = rule
        self._checks = tuple(
            (values.signals[each.gauge.probe.key], COMPARISONS[each.comparison], each.threshold)
            for each in rule.trigger
            if not each.gauge.expression
        )
        # The rest of its trigger.
        rest = Operation("and", tuple(it.expression for it in rule.trigger if it.gauge.expression))
        self.computed = values.compiled(rest) if rest.operands else None
        self.forecast = Forecast(rest, values) if self.computed and timed_parts(rest) else None
        self.compute(values.t)

    def compute(self, t: float) -> None:
        self._truth = self.computed(t) if self.computed else 1.0

    def holds(self) -> bool:
        for signal, compare, threshold in self._checks:  # `all` is twice as slow
            if not compare(signal.value, threshold):
                return False
        return self._truth == 1

    def is_known(self) -> bool:
        values = (signal.value for signal, _, _ in self._checks)
        return not (math.isnan(self._truth) or any(map(math.isnan, values)))

    def is_undecided(self) -> bool:
        """Neither true nor false: a gauge is unknown, and each known one is met."""
        return (
            self._truth != 0
            and not self.is_known()
            and all(
                math.isnan(signal.value) or compare(signal.value, threshold)
                for signal, compare, threshold in self._checks
            )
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
