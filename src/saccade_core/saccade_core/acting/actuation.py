"""The actuator's core: commands in, effects out, with time as an input."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace

from saccade_core.acting.arbiter import Bid
from saccade_core.acting.events import Finished, Notice, Outcome, Output
from saccade_core.acting.gate import (
    DISARMED,
    OUTRANKED,
    PAUSED,
    SHADOW,
    SHARED_DEVICES,
    WRONG_WINDOW,
    Gate,
    Refusal,
)
from saccade_core.acting.held import ENDED, Claim, Grip
from saccade_core.acting.plan import ScriptPlan, plan_of
from saccade_core.acting.policy import Policy
from saccade_core.acting.readings import LatestReadings
from saccade_core.acting.ros_outputs import Manner, Mismatch
from saccade_core.acting.scheduler import MAX_SCRIPTS, EndedScript, Scheduler
from saccade_core.acting.script import Pointer, ScriptContext
from saccade_core.clx import ClxError
from saccade_core.clx.errors import shown
from saccade_core.commands import Command, Holding, Origin, Scan
from saccade_core.effects import Call, Drive, Effect, device_of
from saccade_core.observations import Probe, Reading

NOTICE_EVERY_S = 5.0

_FULL = Refusal("full", f"{MAX_SCRIPTS} scripts are already running: stop ends them")
_REQUESTS = frozenset({"look", "v", "scan", "scan_stop", "S", "?"})


class Actuation:
    """Apply each call's outputs in order, then read `due`, `wanted` and `releases` again."""

    def __init__(self, policy: Policy, pointer: Pointer = lambda: None) -> None:
        self._sight = LatestReadings()
        self._gate = gate = Gate(policy, self._sight)
        self._context = ScriptContext(
            policy.tap_s, pointer, self._sight, gate.outlets, gate.arbiter, gate.mismatches
        )
        self._scheduler = Scheduler(self._context)
        self._noticed: dict[str, float] = {}
        self._sight.want(self._gate.window_probes)

    @property
    def armed(self) -> bool:
        return self._gate.armed

    @property
    def stopped(self) -> bool:
        return self._gate.stopped

    @property
    def due(self) -> float | None:
        """When `advance` is next needed."""
        return self._scheduler.due

    @property
    def wanted(self) -> tuple[Probe, ...]:
        """A probe that joins these needs a fresh reading, even if its value has not changed."""
        return self._sight.wanted

    @property
    def running(self) -> int:
        return len(self._scheduler)

    @property
    def releases(self) -> tuple[Effect, ...]:
        """What would let go of all that is held."""
        return self._context.held.releases

    def submit(self, command: Command, now: float, age_s: float = 0.0) -> list[Output]:
        """The script's first effects lead the list, so that they wait for no book-keeping."""
        self._set_time(now)
        try:
            plan = plan_of(command.clx)
        except ClxError as error:
            self._reject(command, Refusal("syntax", str(error)))
        else:
            self._admit(command, plan, self._gate.judge(command, plan, now, age_s))
        return self._flush()

    def advance(self, now: float) -> list[Output]:
        self._set_time(now)
        self._report(self._scheduler.advance())
        return self._flush()

    def observe(self, readings: Iterable[Reading], now: float) -> list[Output]:
        self._set_time(now)
        if self._sight.see(readings):
            if not self._gate.window_allowed and self._withdraw("desktop", WRONG_WINDOW.reason):
                self._notice(WRONG_WINDOW.cause, f"input was cut off: {WRONG_WINDOW.reason}")
            self._report(self._scheduler.wake_watchers())
        return self._flush()

    def answer(self, call: Call, reply: str, error: str, now: float) -> list[Output]:
        """A service has replied or a goal has ended. With an `error`, its script fails."""
        self._set_time(now)
        self._context.held.drop(lambda rest, _: rest == Call(call.output, call.number))
        self._report(
            self._scheduler.answer(call.number, reply and f"{call.output}: {reply}", error)
        )
        return self._flush()

    def lapse(self, topic: str, now: float) -> list[Output]:
        """The commands of a velocity have ceased. The node times that, as a robot moves in real
        time even where the run's own stands still."""
        self._set_time(now)
        self._bring_to_rest([topic])
        return self._flush()

    def hold(self, holding: Holding, now: float) -> list[Output]:
        """The rules stand otherwise. A velocity whose rule is outranked or unknown ends at once."""
        self._set_time(now)
        self._bring_to_rest(self._gate.arbiter.update(holding))
        return self._flush()

    def match(self, mismatches: Mapping[str, Mismatch], now: float) -> list[Output]:
        """These topics, and no others, have a subscriber that cannot receive them."""
        self._set_time(now)
        self._gate.mismatches.clear()
        self._gate.mismatches.update(mismatches)
        self._bring_to_rest(list(mismatches))
        return self._flush()

    def human_input(self, now: float) -> list[Output]:
        """The person has the controls. Only what their own input triggered goes on."""
        self._set_time(now)
        self._gate.pause(self._context.now)
        released = self._context.held.drop(
            lambda rest, claim: device_of(rest) in SHARED_DEVICES and not claim.by_input
        )
        cancelled = self._scheduler.cancel(
            lambda command, devices: bool(devices & SHARED_DEVICES) and not command.by_input
        )
        if self._cut_off(released, cancelled, PAUSED.reason):
            self._notice(PAUSED.cause, f"input is {PAUSED.reason}")
        return self._flush()

    def stop(self, now: float) -> list[Output]:
        """Cancels and releases everything, and drops all input until `resume` or `arm`."""
        self._set_time(now)
        self._gate.stopped = True
        released = self._context.held.drop(lambda _, __: True)
        self._cut_off(released, self._scheduler.cancel(lambda _, __: True), "stopped")
        self._context.outputs.append(Scan("all", "", Origin.USER))
        return self._flush()

    def cancel(self, script: str, origin: Origin, now: float) -> list[Output]:
        """Ends the running scripts with that text and origin, and releases what they hold."""
        self._set_time(now)
        cancelled = self._scheduler.cancel(lambda it, _: (it.clx, it.origin) == (script, origin))
        self._cut_off([], cancelled, "cancelled")
        return self._flush()

    def let_go(self, reason: str, now: float) -> list[Output]:
        """Of keys, buttons and notes, and the scripts that use them. A velocity lapses anyway."""
        self._set_time(now)
        for device in ("desktop", "pad", "midi"):
            if self._withdraw(device, reason):
                self._notice(reason, f"all that was held is released, as {reason}")
        return self._flush()

    def arm(self) -> None:
        self._gate.armed = True
        self._gate.stopped = False

    def resume(self) -> None:
        """Clears the stop, and arms nothing."""
        self._gate.stopped = False

    def limit(self, policy: Policy) -> None:
        """Takes its ages, rates and times from now on. What is allowed stays as it was."""
        self._gate.policy = replace(
            self._gate.policy,
            max_age_s=policy.max_age_s,
            max_commands_per_s=policy.max_commands_per_s,
            pause_s=policy.pause_s,
        )
        self._context.tap_s = policy.tap_s

    def refuse(self, device: str, reason: str, now: float) -> list[Output]:
        """Its effector failed. Commands that need it are refused with `reason` until `restore`."""
        self._set_time(now)
        self._gate.faults[device] = reason = reason or f"the {device} output is unavailable"
        if self._withdraw(device, reason):
            self._notice(device, reason)
        return self._flush()

    def restore(self, device: str) -> None:
        self._gate.faults.pop(device, None)

    def _admit(self, command: Command, plan: ScriptPlan, refusal: Refusal | None) -> None:
        live = refusal is None
        if refusal and not (refusal.only_input and plan.verbs & _REQUESTS):
            self._reject(command, refusal)
        elif not (
            self._scheduler.has_room(command, live)
            or (live and plan.only_releases(self._gate.outlets))
        ):
            self._reject(command, _FULL)
        elif live and self._drive_at_once(command, plan):
            self._context.outputs += Outcome(command, True, ""), Finished(command, "", ())
        else:
            ended = self._scheduler.start(command, plan, live, _error_of(refusal))
            self._answer(command, refusal)
            self._report(ended)

    def _drive_at_once(self, command: Command, plan: ScriptPlan) -> bool:
        """A rule's lone velocity is settled by the gate, and need not wait for a script's start."""
        if not (command.rule and plan.ros and plan.script == plan.ros[:1]):
            return False
        gate = self._gate
        outlet, arbiter = gate.outlets[plan.ros[0].name], gate.arbiter
        topic = outlet.target
        if outlet.manner is not Manner.DRIVE or gate.mismatches or arbiter.is_blind(command):
            return False
        values = outlet.checked(plan.ros[0].values)
        bid = Bid(arbiter.priority_of(command), outlet.halts(values), command.rule)
        arbiter.grant(topic, bid)
        drive = Drive(topic) if bid.zero else Drive(topic, outlet.name, values)
        claim = Claim(ENDED, Grip.HOLD, command.by_input)
        self._context.outputs += self._context.held.apply(drive, claim)
        return True

    def _reject(self, command: Command, refusal: Refusal) -> None:
        self._answer(command, refusal)
        self._context.outputs.append(Finished(command, _error_of(refusal)))

    def _answer(self, command: Command, refusal: Refusal | None) -> None:
        self._context.outputs.append(
            Outcome(command, not refusal, refusal.reason if refusal else "")
        )
        if refusal and refusal not in (DISARMED, SHADOW) and refusal.cause != OUTRANKED:
            self._notice(refusal.cause, f"{_subject(command)} was refused: {refusal.reason}")

    def _report(self, ended: list[EndedScript]) -> None:
        for end in ended:
            command, error = end.run.command, end.failure or end.run.excuse
            self._context.outputs.append(Finished(command, error, tuple(end.run.replies)))
            if end.failure:
                self._notice(f"rule {command.rule}", f"{_subject(command)} failed: {end.failure}")

    def _bring_to_rest(self, topics: list[str]) -> None:
        rests = set(map(Drive, topics))
        self._context.outputs += self._context.held.drop(lambda rest, _: rest in rests)

    def _withdraw(self, device: str, reason: str) -> bool:
        released = self._context.held.drop(lambda rest, _: device_of(rest) == device)
        cancelled = self._scheduler.cancel(lambda _, devices: device in devices)
        return self._cut_off(released, cancelled, reason)

    def _cut_off(self, released: list[Effect], cancelled: list[Command], reason: str) -> bool:
        self._context.outputs += released
        self._context.outputs += (Finished(command, reason) for command in cancelled)
        return bool(released or cancelled)

    def _notice(self, cause: str, text: str) -> None:
        now = self._context.now
        self._noticed = {c: t for c, t in self._noticed.items() if now - t < NOTICE_EVERY_S}
        if cause not in self._noticed:
            self._noticed[cause] = now
            self._context.outputs.append(Notice(text))

    def _set_time(self, now: float) -> None:
        if now > self._context.now:  # a time that goes back, or NaN, moves nothing
            self._context.now = now

    def _flush(self) -> list[Output]:
        self._sight.want(itertools.chain(self._gate.window_probes, self._scheduler.awaited))
        self._gate.arbiter.keep_moving(self._context.held)
        outputs, self._context.outputs = self._context.outputs, []
        return outputs


def _error_of(refusal: Refusal | None) -> str:
    return "" if refusal is None or refusal is DISARMED else refusal.reason


def _subject(command: Command) -> str:
    return shown(command.clx) + (f" of rule {command.rule}" if command.rule else "")
