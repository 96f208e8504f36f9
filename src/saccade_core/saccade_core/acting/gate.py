"""The one gate between a decision and the world. What it cannot tell, it refuses.

Limits are written as `not (within)`, so that NaN on either side means no.
"""

import math
from dataclasses import dataclass

from saccade_core.acting.arbiter import Arbiter, Bid
from saccade_core.acting.fair_share import RateLimit, sender_of
from saccade_core.acting.plan import ScriptPlan
from saccade_core.acting.policy import Policy
from saccade_core.acting.readings import LatestReadings
from saccade_core.acting.ros_outputs import Manner, Mismatch, misuse
from saccade_core.commands import Command, Origin
from saccade_core.observations import Kind, Probe

_ORIGINS = frozenset(Origin)
_MAY_SPEAK = frozenset({Origin.USER, Origin.CLI})
# A person at the keyboard has not taken the robot's controls, so its rules go on.
SHARED_DEVICES = frozenset({"desktop", "pad", "midi"})
_FLOW_VERBS = frozenset({"w", "r", "j"})


@dataclass(frozen=True, slots=True)
class Refusal:
    cause: str  # warnings are rate-limited by this
    reason: str
    only_input: bool = False  # the rest of the script still runs


DISARMED = Refusal("disarmed", "disarmed", only_input=True)
SHADOW = Refusal("shadow", "in shadow")
STOPPED = Refusal("stopped", "stopped: `saccade resume` clears the stop", only_input=True)
PAUSED = Refusal("paused", "paused while you use the controls", only_input=True)
OUTRANKED = "outranked"  # a cause that is no fault
WRONG_WINDOW = Refusal("window", "the active window is not one of the allowed windows")


class Gate:
    def __init__(self, policy: Policy, sight: LatestReadings) -> None:
        self.armed = policy.armed
        self.stopped = False
        self.faults: dict[str, str] = {}  # by device
        self.window_probes = tuple(Probe(Kind.APP, text=text) for text in policy.windows)
        self.outlets = {outlet.name: outlet for outlet in policy.outlets}
        self.mismatches: dict[str, Mismatch] = {}  # by topic
        self.arbiter = Arbiter(self.outlets)
        self.policy = policy
        self._sight = sight
        self._paused_until: float | None = None
        # Apart, so that a flood of `look` cannot use up the allowance of the reflexes.
        self._input_rate = RateLimit()
        self._other_rate = RateLimit()

    @property
    def window_allowed(self) -> bool:
        probes = self.window_probes
        return not probes or any(self._sight.of(probe).value > 0 for probe in probes)

    def pause(self, now: float) -> None:
        self._paused_until = now + self.policy.pause_s

    def judge(self, command: Command, plan: ScriptPlan, now: float, age_s: float) -> Refusal | None:
        """None lets it through, and counts it against the rate."""
        if command.shadow:
            return SHADOW
        if refusal := self._forbidden(command.origin, plan.verbs):
            return refusal
        if plan.ros and (reason := misuse(plan.ros, self.outlets)):
            return Refusal(reason.partition(":")[0], reason)  # a dry run shows it too
        if plan.devices:
            refusal = self._held_back(command, plan, now) or self._no_device(command.origin, plan)
            if refusal:
                return refusal
        if plan.ros and (refusal := self._undeliverable(plan) or self._outranked(command, plan)):
            return refusal
        if plan.only_releases(self.outlets):
            return None  # letting go late, or in the wrong window, beats a stuck key
        if "desktop" in plan.own_devices and not self.window_allowed:
            return WRONG_WINDOW
        return self._untimely(command, plan, now, age_s)

    def _forbidden(self, origin: Origin, verbs: frozenset[str]) -> Refusal | None:
        if origin not in _ORIGINS:
            return Refusal("origin", "its origin is unknown")
        if "v" in verbs and origin not in _MAY_SPEAK:
            return Refusal("speech", "v is only for the user's own rules and the command line")
        allowed = self.policy.verbs
        if allowed is not None and (others := verbs - allowed - _FLOW_VERBS):
            return Refusal("verbs", f"not among the allowed verbs: {', '.join(sorted(others))}")
        return None

    def _held_back(self, command: Command, plan: ScriptPlan, now: float) -> Refusal | None:
        if self.stopped:
            return STOPPED
        if not self.armed:
            return DISARMED
        paused = self._paused_until is not None and not now >= self._paused_until
        shared = not SHARED_DEVICES.isdisjoint(plan.own_devices)
        return PAUSED if paused and shared and not command.by_input else None

    def _no_device(self, origin: Origin, plan: ScriptPlan) -> Refusal | None:
        if origin == Origin.FOCUS and not self.policy.model_input:
            return Refusal("model input", "input from a model needs the model_input setting")
        allowed = self.policy.outputs
        if allowed is not None and (others := plan.devices - allowed):
            return Refusal("outputs", f"not among the allowed outputs: {', '.join(sorted(others))}")
        for device, reason in self.faults.items():
            if device in plan.devices:
                return Refusal(device, reason)
        return None

    def _undeliverable(self, plan: ScriptPlan) -> Refusal | None:
        """Nothing is set moving past a subscriber that cannot hear it. Anything else goes to those
        that can, as it may be what stops the robot, and its script then reports the mismatch."""
        for statement in plan.ros:
            outlet = self.outlets[statement.name]
            if mismatch := self.mismatches.get(outlet.target):
                moves = outlet.manner is Manner.DRIVE and not outlet.halts(statement.values)
                if moves or (mismatch.total and len(plan.script) == 1):
                    return Refusal(outlet.target, f"ros {outlet.name}: {mismatch.cause}")
        return None

    def _outranked(self, command: Command, plan: ScriptPlan) -> Refusal | None:
        """For a lone velocity. In a longer script, each is settled when its turn comes."""
        outlet = self.outlets[plan.ros[0].name]
        if plan.script != plan.ros[:1] or outlet.manner is not Manner.DRIVE:
            return None
        bid = Bid(self.arbiter.priority_of(command), outlet.halts(plan.ros[0].values), command.rule)
        reason = self.arbiter.objection(outlet.target, bid)
        return Refusal(OUTRANKED, reason) if reason else None

    def _untimely(
        self, command: Command, plan: ScriptPlan, now: float, age_s: float
    ) -> Refusal | None:
        max_age_s, per_s = self.policy.max_age_s, self.policy.max_commands_per_s
        if not (math.isfinite(now + age_s) and age_s <= max_age_s):
            return Refusal("stale", f"stale: {age_s:.2f} s old, and max_age_s is {max_age_s:g}")
        rate = self._input_rate if plan.devices else self._other_rate
        if not rate.admits(sender_of(command), now, per_s):
            return Refusal("rate", f"over the rate limit: max_commands_per_s is {per_s:g}")
        return None
