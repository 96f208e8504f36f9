"""One feed of all the senses, which its readers steer. See docs/reference/signals.md."""

import math
from dataclasses import replace

from saccade_core.acting import Notice
from saccade_core.attention.events import Tick
from saccade_core.senses.budget import TIER_OF, WINDOW_S, Budget
from saccade_core.senses.clock import Clock, TimeStatus
from saccade_core.senses.emitter import Emitter
from saccade_core.senses.events import OFF, Report, Sense, SensePlan, Signal, Steer, Tuning
from saccade_core.senses.modes import Wish
from saccade_core.senses.pacing import Pacing
from saccade_core.senses.steering import Channel, Steered, Steering
from saccade_core.senses.stream_setup import Setup

__all__ = ["Setup", "SignalStream", "TimeStatus"]

Output = Signal | SensePlan | Notice

WARN_EVERY_S = 30.0  # that the budget is exceeded
REPEAT_AFTER_S = 10.0  # any other warning, word for word


class SignalStream:
    def __init__(self, setup: Setup, steered: dict[Channel, Wish] | None = None) -> None:
        """`steered` is that of a stream whose place it takes."""
        self._setup = setup
        self._steering = Steering(setup)
        self._steering.restore(steered or {})
        self._budget = Budget(setup.budget_per_s)
        self._pacing = Pacing(setup, self._budget)
        self._outlet = Emitter(setup, self._budget)
        self._clock = Clock(setup.sources)
        self._wished = self._steering.tunings
        self.plan = SensePlan(self._pacing.pace(0.0, self._wished))
        self._started = False
        self._t = 0.0
        self._warned_t: dict[str, float] = {}
        self._budget_warned_t = -math.inf
        self._told_caps: list[Tuning] = []
        self._told_dropped = 0

    @property
    def dropped(self) -> int:
        """The lines that the budget had no room for."""
        return self._outlet.dropped

    @property
    def steered(self) -> dict[Channel, Wish]:
        return self._steering.steered

    def step(self, event: Report | Steer | Tick | TimeStatus) -> list[Output]:
        if isinstance(event, TimeStatus):
            self._clock.status = event
            return []
        self._t = max(self._t, event.t)
        outputs = [] if self._started else self._signals_for(self._steering.at_start)
        self._started = True
        match event:
            case Report():
                return outputs + self._on_report(event)
            case Steer():
                return outputs + self._on_steer(event)
            case Tick():
                return outputs + self._on_tick()

    def _on_report(self, report: Report) -> list[Output]:
        channel = (report.source, report.sense)
        off = any((it.source, it.sense) == channel and it.mode == OFF for it in self._wished)
        if off and not report.asked:
            return []
        self._clock.notice(report)
        return self._send(report)

    def _on_steer(self, steer: Steer) -> list[Output]:
        steered = self._steering.steer(steer.clx, steer.origin)
        before, self._wished = self._wished, self._steering.tunings
        for old, new in zip(before, self._wished, strict=True):
            if (old.mode, old.region) != (new.mode, new.region):
                self._outlet.forget(old.source, TIER_OF[old.sense])
                self._clock.mouse_is_moving &= old.sense is not Sense.MOUSE
        self._replan()
        plan = SensePlan(self.plan.tunings, tuple(steered.queries))
        return [
            plan,
            *self._signals_for(steered),
            *self._warn_of_budget(at_once=before != self._wished),
        ]

    def _on_tick(self) -> list[Output]:
        outputs: list[Output] = [self.plan] if self._replan() else []
        outputs += self._outlet.release(self._t)
        outputs += self._warn_of_budget()
        for report in self._clock.tick(self._t):
            outputs += self._send(report)
        return outputs

    def _replan(self) -> bool:
        before, self.plan = self.plan, SensePlan(self._pacing.pace(self._t, self._wished))
        return self.plan != before

    def _send(self, report: Report) -> list[Output]:
        if report.sense is Sense.SYS:
            used, budget = self._budget.used(self._t) / WINDOW_S, self._setup.budget_per_s
            tokens = f"tokens_used={used:.0f}/s tokens_budget={budget:g}/s"
            report = replace(report, body=f"{report.body} {tokens}".lstrip())
        signal = self._outlet.signal_of(report)
        outputs: list[Output] = [*self._outlet.send(report, signal)]
        if signal.tokens <= self._budget.limit:
            self._pacing.offer(report.t, report, signal.tokens)
        elif report.sense is not Sense.WARN:
            cause = f"one line of {report.source or report.sense} costs more than {WINDOW_S:g} s"
            outputs += self._warn(f"{cause} of the budget: lower its res or raise token_budget")
        return outputs

    def _signals_for(self, steered: Steered) -> list[Output]:
        outputs: list[Output] = []
        for fault in steered.faults:
            outputs += self._warn(fault)
        if steered.limits:
            outputs += self._warn("; ".join(dict.fromkeys(steered.limits)))
        for sense in dict.fromkeys(steered.own_queries):
            tokens_only = Report(self._t, "", Sense.SYS, "SYS", asked=True)
            time = self._clock.report(self._t, asked=True)
            outputs += self._send(time if sense is Sense.TIME else tokens_only)
        return outputs

    def _warn_of_budget(self, *, at_once: bool = False) -> list[Output]:
        """`at_once` tells whoever has just asked for too much what they got."""
        caps = [it for it in self.plan.tunings if it not in self._wished]
        lost = self.dropped - self._told_dropped
        new = any(cap not in self._told_caps for cap in caps)
        due = self._t >= self._budget_warned_t + WARN_EVERY_S
        if not ((new and at_once) or (due and (new or lost))):
            return []
        self._budget_warned_t, self._told_caps, self._told_dropped = self._t, caps, self.dropped
        steps = [f"capping {Channel(it.source, it.sense)} at {it.rate_hz:.2g} Hz" for it in caps]
        steps += [f"dropped {lost} line{'s' * (lost > 1)}"] if lost else []
        return self._warn(f"token budget exceeded, {', '.join(steps)}")

    def _warn(self, text: str) -> list[Output]:
        """A line for the models, and a notice for the user."""
        recent = self._t - REPEAT_AFTER_S
        self._warned_t = {said: t for said, t in self._warned_t.items() if t > recent}
        if text in self._warned_t:
            return []
        self._warned_t[text] = self._t
        line = Report(self._t, "", Sense.WARN, "WARN", text.replace("[", "("))
        return [*self._send(line), Notice(text)]
