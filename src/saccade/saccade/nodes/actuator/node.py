"""The actuator's ROS side: it drives the `Actuation` core, and performs what comes out."""

import math
import statistics
from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from saccade import messages
from saccade.messages import Demand, Interruption, Meta, Phase, Speaking, Wake
from saccade.nodes.actuator import held_file
from saccade.nodes.actuator.controls import Controls
from saccade.nodes.actuator.devices import Devices, JoyOutput
from saccade.nodes.actuator.guardian import Brief, Guardian
from saccade.nodes.actuator.private_rules import PrivateRules
from saccade.nodes.actuator.releaser import Releaser
from saccade.nodes.actuator.results import Results
from saccade.nodes.actuator.robot import Robot
from saccade.nodes.actuator.scripts import Scripts
from saccade.nodes.actuator.vigil import Vigil
from saccade.nodes.actuator.voices import Voices
from saccade.nodes.base import AgentNode
from saccade.nodes.run_clock import RunClock
from saccade.settings import Settings
from saccade.topics import Topic
from saccade_core import acting, clx
from saccade_core.acting.held import rest_of
from saccade_core.attention.events import Tick, Utterance
from saccade_core.commands import Command, Holding, Origin, Result, Scan
from saccade_core.effects import Effect, RosEffect, device_of
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, Reading, source_of
from saccade_core.rules import RuleTable
from saccade_core.senses.events import Steer

FINISH_WITHIN_S = 5.0  # what scripts get once the sensors have ended
RETRY_DEVICE_S = 2.0
BUSY_POLL_S = 0.01
STOP_POLL_S = 0.05  # for the stop file, while anything is held or a script runs
AGES_KEPT = 100


def policy_of(settings: Settings) -> acting.Policy:
    return acting.Policy(
        model_input=settings.model_input,
        verbs=frozenset(settings.verbs) or None,
        outputs=frozenset(settings.outputs) or None,
        windows=tuple(settings.windows),
        max_age_s=settings.max_age_s,
        max_commands_per_s=settings.max_commands_per_s,
        pause_s=settings.pause_s,
        tap_s=settings.tap_s,
    )


class Actuator(AgentNode):
    name = "actuator"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._joy = JoyOutput(self.ros)
        self._devices = Devices(self.settings, self._joy)
        self._life = f"{self.settings.run_id}.{self.seat.epoch}"  # each numbers its goals from 1
        self._robot = Robot(self.ros, self.settings, self._life, self.warn)
        policy = replace(policy_of(self.settings), outlets=self._robot.outlets)
        self._core = acting.Actuation(policy, self._devices.pointer)
        self._clock = RunClock.of(self.settings)
        self._guardian: Guardian | None = None
        self._voices = Voices(
            self.ros, self.settings, self.warn, lambda text: self.send("speaking", Speaking(text))
        )
        self._needed: tuple[str, ...] = ()
        self._failed: dict[str, float] = {}  # devices, and when to try each again
        self._results = Results()
        self._private_rules = PrivateRules()
        self._sent_demand, self._sent_wake = Demand(), -math.inf
        self._give_up_t = math.inf
        self._ages_s: deque[float] = deque(maxlen=AGES_KEPT)  # of the rules' commands
        self.closing = False
        self._vigil = Vigil(self.settings)
        self._releaser = Releaser(
            self.ros,
            self.settings,
            self._robot.outlets,
            self._robot.publishers,
            self._joy,
            self.warn,
        )
        self._left_behind: list[Path] = []  # kept until all is released, in case this one dies too
        self._controls = Controls(self, self, self._core, self._clock)
        self._scripts = Scripts(self, self._clock, self._results, self._submit, self.perform)

    def start(self) -> None:
        if self.seat.late:  # in place of what a dead one asked for and was saying
            self.send("demands", self._sent_demand)
            self.send("speaking", Speaking(""))
        for path, held in held_file.left_behind(Path(self.settings.home)):
            self._left_behind.append(path)
            self._releaser.release(held)
            if held.releases:
                self.warn("what an earlier actuator left held or moving is released")
        self._controls.start()

    def guard(self, stop_services: tuple[str, ...]) -> None:
        if self._guardian is None:
            held = held_file.HeldFile(Path(self.settings.home), self._life)
            targets = {outlet.name: outlet.target for outlet in self._robot.outlets}
            brief = Brief(self.settings, self._joy.topic, targets, stop_services, held.path)
            self._guardian = Guardian(brief, held, self.warn, self.post)
            self.spawn(self._guardian.keep)

    def wants_past(self, topic: Topic) -> bool:
        """An alert that came while it was dead is still to be spoken."""
        return super().wants_past(topic) or (topic.name == "utterances" and self.seat.restarted)

    def busy(self) -> bool:
        unguarded = self._guardian is not None and not self._guardian.ready
        finishing = self._core.running and self._clock.now() < self._give_up_t < math.inf
        calling = self._clock.stepped and self._robot.callers.awaits_service
        connecting = self._robot.publishers.connecting
        return bool(unguarded or finishing or calling or connecting or self._voices.busy)

    def health(self) -> dict[str, object]:
        core = self._core
        state: dict[str, object] = {
            "armed": core.armed,
            "stopped": core.stopped,
            "scripts running": core.running,
        }
        if self._ages_s and not self.settings.lockstep:
            state["reflex latency, ms"] = round(1000 * statistics.median(self._ages_s), 1)
        return state | self._robot.health() | self._voices.health()

    def troubles(self) -> list[str]:
        return [f"the {device} output has failed" for device in self._failed]

    def reconfigure(self) -> None:
        self._core.limit(policy_of(self.settings))

    def on_commands(self, command: Command, meta: Meta) -> None:
        self._clock.reached(command.t)
        if command.origin is Origin.FOCUS:
            command = self._results.follow(command, partial(self.send, "results"))
            if self.settings.model_input:
                self._open(*sorted(clx.devices(clx.parse(command.clx))))
        self._controls.heed_stop()
        now = self._clock.now()
        age_s = 0.0 if self.settings.lockstep else now - command.t
        self.perform(self._core.submit(command, now, age_s))
        if command.rule:
            self._ages_s.append(max(0.0, age_s))

    def on_holding(self, holding: Holding, meta: Meta) -> None:
        self.perform(self._core.hold(holding, self._clock.now()))

    def on_ticks(self, tick: Tick, meta: Meta) -> None:
        self._clock.tick(tick.t)
        if tick.last:
            self._clock.run_on()
            self._give_up_t = self._clock.now() + FINISH_WITHIN_S
        if self.settings.script and meta.number == 1:
            self._scripts.run(self.settings.script, self._end_with_script)

    def on_awaited(self, seen: Observation, meta: Meta) -> None:
        self._clock.reached(seen.t)
        self.perform(self._core.observe(map(self._on_desktop, seen.readings), self._clock.now()))

    def _on_desktop(self, reading: Reading) -> Reading:
        """`m @last` needs a box in the desktop's pixels, where a sensor gives its monitor's."""
        wanted = (probe for probe in self._core.wanted if probe.key == reading.probe)
        source = next((source_of(probe, self.sources) for probe in wanted), None)
        if not (source and (box := reading.box)):
            return reading
        return replace(reading, box=box._replace(x=box.x + source.left, y=box.y + source.top))

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        if meta.node != self.name:
            self._needed = demand.devices
            self.open_needed()

    def on_utterances(self, utterance: Utterance, meta: Meta) -> None:
        if (place := [meta.epoch, meta.number]) > self.seat.get(f"said {meta.node}", []):
            self._voices.say(utterance)  # first, so that a death in between loses no alert
            self.seat.keep(f"said {meta.node}", place)

    def on_rule_table(self, table: RuleTable, meta: Meta) -> None:
        self._private_rules.follow(table)

    def on_interruptions(self, interruption: Interruption, meta: Meta) -> None:
        self._voices.interrupt()

    def work(self, now: float) -> float:
        self._controls.tend(now)  # before anything is repeated
        if now >= self._joy.repeat_due:
            self._joy.publish()
        t = self._clock.now()
        if self._core.due is not None and t >= self._core.due - 1e-9:
            self.perform(self._core.advance(t))
        self._open(*(device for device, retry_t in self._failed.items() if t >= retry_t))
        if dead := self._vigil.dead(now, holding=bool(self._core.releases)):
            self.perform(self._core.let_go(f"{dead[0]} died", t))
        due = min(self._joy.repeat_due, self._tend_robot(now, t), self._vigil.due)
        if self._left_behind:
            due = min(due, self._tend_leftovers(now))
        if self._core.running or self._core.releases:
            due = min(due, now + STOP_POLL_S)
        if self._core.due is not None and not self._clock.stepped:
            due = min(due, now + self._core.due - t)
        # The guardian and the speakers finish on other threads, and the graph may be waiting.
        awaited = self.phase is not Phase.RUNNING or self.settings.lockstep
        return min(due, now + BUSY_POLL_S) if awaited and self.busy() else due

    def _tend_robot(self, now: float, t: float) -> float:
        publishers, callers = self._robot.publishers, self._robot.callers
        if publishers.look_up(now):
            self.perform(self._core.match(publishers.mismatches, t))
        if publishers.moving:
            self._controls.heed_stop()
        for topic in publishers.repeat(now):
            self.perform(self._core.lapse(topic, t))
        for answer in callers.step(now):
            self.perform(self._core.answer(*answer, t))
        return min(publishers.due, callers.due)

    def _tend_leftovers(self, now: float) -> float:
        self._releaser.tend(now, in_use=self._core.releases)
        while self._left_behind and self._releaser.due == math.inf:
            held_file.remove(self._left_behind.pop())
        return self._releaser.due

    def close(self) -> None:
        self.closing = True
        self.perform(self._core.stop(self._clock.now()))
        self._devices.close()
        self._robot.close(self.executor.spin_once)
        self._voices.close()
        if self._guardian:
            self._guardian.held.hold(self._robot.callers.goals)
            self._guardian.dismiss()

    def _submit(self, command: Command, devices: list[str]) -> None:
        self._open(*devices)
        self._controls.heed_stop()
        self.perform(self._core.submit(command, self._clock.now()))

    def perform(self, outputs: list[acting.Output]) -> None:
        if self._guardian:
            self._guardian.held.cover(self._core.releases)
        faults, stopping = {}, False
        for output in outputs:
            if isinstance(output, Effect):
                stopping = stopping or self._controls.stop_waits
                if stopping and rest_of(output) != output:
                    continue
                try:
                    self._apply(output)
                except Exception as error:  # each library has its own way to lose a device
                    faults[device_of(output)] = error
            elif not self.closing:
                self._pass_on(output)
        if self._guardian:
            held = (*self._core.releases, *self._robot.callers.goals)
            self._guardian.held.hold(dict.fromkeys(held))
            self._guardian.held.expect(self._robot.publishers.lapses_at)
        for device, fault in faults.items():
            if device not in self._failed:
                self.fail_device(device, fault)
        if not self.closing:
            self._ask_for_needs()
        if stopping:
            self._controls.heed_stop()

    def _apply(self, effect: Effect) -> None:
        if isinstance(effect, RosEffect):
            self._robot.apply(effect)
        else:
            self._devices.apply(effect)

    def _pass_on(self, output: acting.Output) -> None:
        match output:
            case acting.Outcome():
                self.send("outcomes", output)
                self._results.note(output)
            case acting.Finished():
                self._results.note(output)
            case acting.Look():
                self.send("looks", messages.Look(self._clock.now()))
            case acting.Say(text, rule):
                private = self._private_rules.includes(rule, self.sources)
                self.send("utterances", Utterance(self._clock.now(), text, local_only=private))
            case Scan():
                self.send("scans", output)
            case acting.Notice(text):
                self.warn(text, repeat_after_s=0)
            case acting.Referred("S" | "?", statement, origin):
                self.send("steering", Steer(self._clock.now(), statement, origin))

    def _ask_for_needs(self) -> None:
        if self._core.wanted != self._sent_demand.probes:
            self._sent_demand = Demand(self._core.wanted)
            self.send("demands", self._sent_demand)
        due = self._core.due
        if self._clock.stepped and due is not None and due != self._sent_wake:
            self._sent_wake = due
            self.send("wakes", Wake(due))

    def open_needed(self) -> None:
        self._open(*self._needed)

    def _open(self, *devices: str) -> None:
        for device in devices:
            if not self._core.armed or self.closing:
                continue
            try:
                if device == "desktop":
                    self._controls.watch_person()  # no keys without the hotkey that stops them
                if device != "ros":  # whose outputs are open from the start
                    self._devices.open(device)
            except BadInput as error:
                self.fail_device(device, error)
            else:
                self._core.restore(device)
                self._failed.pop(device, None)

    def fail_device(self, device: str, error: Exception) -> None:
        reason = f"the {device} output failed: {error}"
        if device not in self._failed:
            self.warn(reason)
        self._failed[device] = self._clock.now() + RETRY_DEVICE_S
        # The releases go out first: it may be one MIDI port that failed, and not the others.
        self.perform(self._core.refuse(device, reason, self._clock.now()))
        self._devices.close(device)

    def _end_with_script(self, result: Result) -> None:
        self.exit_code = int(bool(result.error))
        self.send("wakes", Wake(self._clock.now(), end=True))


NODE = Actuator
