"""Performs the core's effects on the devices and the robot, under the guardian and the stop."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from saccade.nodes.actuator import held_file
from saccade.nodes.actuator.controls import Controls
from saccade.nodes.actuator.devices import Devices, JoyOutput
from saccade.nodes.actuator.guardian_link import Brief, GuardianLink
from saccade.nodes.actuator.node_watchdog import NodeWatchdog
from saccade.nodes.actuator.releaser import Releaser
from saccade.nodes.actuator.robot import Robot
from saccade.nodes.run_clock import RunClock
from saccade.ros.node import AgentNode
from saccade_core import acting, clx
from saccade_core.acting.gate import STOPPED
from saccade_core.acting.held import rest_of
from saccade_core.acting.ros_outputs import ros_statements
from saccade_core.effects import DesktopEffect, Drive, Effect, RosEffect, device_of
from saccade_core.errors import BadInput

RETRY_DEVICE_S = 2.0
STOP_POLL_S = 0.05  # for the stop file, while anything is held or a script runs
# The display server or the robot's node often wakes on this core. It acts before the book-keeping.
RIGHT_OF_WAY_S = 0.0002
_AWAITED = DesktopEffect | Drive


class Performer:
    """`pass_on` takes the core's outputs that are no effects. `after_step` follows each list."""

    def __init__(
        self,
        node: AgentNode,
        policy: acting.Policy,
        clock: RunClock,
        pass_on: Callable[[acting.Output], None],
        after_step: Callable[[], None],
    ) -> None:
        self._node, self._clock = node, clock
        self._pass_on, self._after_step = pass_on, after_step
        self._joy = JoyOutput(node.ros)
        self._devices = Devices(node.settings, self._joy)
        self._life = (
            f"{node.settings.run_id}.{node.node_state.epoch}"  # each numbers its goals from 1
        )
        self.robot = Robot(node.ros, node.settings, self._life, node.warn)
        policy = replace(policy, outlets=self.robot.outlets)
        self.core = acting.Actuation(policy, self._devices.pointer)
        self._guardian: GuardianLink | None = None
        self._needed: tuple[str, ...] = ()
        self.failed: dict[str, float] = {}  # devices, and when to try each again
        self.closing = False
        self._watchdog = NodeWatchdog(node.settings)
        self._releaser = Releaser(
            node.ros, node.settings, self.robot.outlets, self.robot.publishers, self._joy, node.warn
        )
        self._left_behind: list[Path] = []  # kept until all is released, in case this one dies too
        self.controls = Controls(node, self, self.core, self._clock)

    def start(self) -> None:
        for path, held in held_file.left_behind(Path(self._node.settings.home)):
            self._left_behind.append(path)
            self._releaser.release(held)
            if held.releases:
                self._node.warn("what an earlier actuator left held or moving is released")
        self.controls.start()
        if (script := self._node.settings.script) and self._node.settings.arm:  # it is sent once
            self.robot.publishers.search(it.name for it in ros_statements(clx.parse(script)))

    @property
    def busy(self) -> bool:
        unguarded = self._guardian is not None and not self._guardian.ready
        calling = self._clock.stepped and self.robot.callers.awaits_service
        connecting = self.robot.publishers.connecting
        return unguarded or calling or connecting

    def need(self, devices: tuple[str, ...]) -> None:
        self._needed = devices
        self.open_needed()

    def guard(self, stop_services: tuple[str, ...]) -> None:
        if self._guardian is None:
            held = held_file.HeldFile(Path(self._node.settings.home), self._life)
            targets = {outlet.name: outlet.target for outlet in self.robot.outlets}
            brief = Brief(self._node.settings, self._joy.topic, targets, stop_services, held.path)
            self._guardian = GuardianLink(brief, held, self._node.warn, self._node.post)
            self._node.spawn(self._guardian.keep)

    def open_needed(self) -> None:
        self.open(*self._needed)

    def open(self, *devices: str) -> None:
        for device in devices:
            if not self.core.armed or self.closing:
                continue
            try:
                if device == "desktop":
                    self.controls.watch_person()  # no keys without the hotkey that stops them
                if device != "ros":  # whose outputs are open from the start
                    self._devices.open(device)
            except BadInput as error:
                self.fail_device(device, error)
            else:
                self.core.restore(device)
                self.failed.pop(device, None)

    def fail_device(self, device: str, error: Exception) -> None:
        reason = f"the {device} output failed: {error}"
        if device not in self.failed:
            self._node.warn(reason)
        self.failed[device] = self._clock.now() + RETRY_DEVICE_S
        # The releases go out first: it may be one MIDI port that failed, and not the others.
        self.perform(self.core.refuse(device, reason, self._clock.now()))
        self._devices.close(device)

    def perform(self, outputs: list[acting.Output]) -> None:
        if self._guardian:
            self._guardian.held.cover(self.core.releases)
        faults, stopping, sent_input = {}, False, False
        for output in outputs:
            if isinstance(output, Effect):
                stopping = stopping or self.controls.stop_waits
                if stopping and rest_of(output) != output:
                    continue
                try:
                    self._apply(output)
                    sent_input = sent_input or isinstance(output, _AWAITED)
                except Exception as error:  # each library has its own way to lose a device
                    faults[device_of(output)] = error
            elif not self.closing:
                if sent_input:
                    sent_input = False
                    time.sleep(RIGHT_OF_WAY_S)
                if stopping and isinstance(output, acting.Outcome) and output.executed:
                    self._pass_on(replace(output, executed=False, reason=STOPPED.reason))
                else:
                    self._pass_on(output)
        if self._guardian:
            held = (*self.core.releases, *self.robot.callers.goals)
            self._guardian.held.hold(dict.fromkeys(held))
            self._guardian.held.expect(self.robot.publishers.lapses_at)
        for device, fault in faults.items():
            if device not in self.failed:
                self.fail_device(device, fault)
        if not self.closing:
            self._after_step()
        if stopping:
            self.controls.apply_stop()

    def _apply(self, effect: Effect) -> None:
        if isinstance(effect, RosEffect):
            self.robot.apply(effect)
        else:
            self._devices.apply(effect)

    def work(self, now: float) -> float:
        self.controls.poll(now)  # before anything is repeated
        if now >= self._joy.repeat_due:
            self._joy.publish()
        t = self._clock.now()
        if self.core.due is not None and t >= self.core.due - 1e-9:
            self.perform(self.core.advance(t))
        self.open(*(device for device, retry_t in self.failed.items() if t >= retry_t))
        if dead := self._watchdog.dead(now, holding=bool(self.core.releases)):
            self.perform(self.core.let_go(f"{dead[0]} died", t))
        due = min(self._joy.repeat_due, self._poll_robot(now, t), self._watchdog.due)
        if self._left_behind:
            due = min(due, self._poll_leftovers(now))
        if self.core.running or self.core.releases:
            due = min(due, now + STOP_POLL_S)
        if self.core.due is not None and not self._clock.stepped:
            due = min(due, now + self.core.due - t)
        return due

    def _poll_robot(self, now: float, t: float) -> float:
        publishers, callers = self.robot.publishers, self.robot.callers
        if publishers.look_up(now):
            self.perform(self.core.match(publishers.mismatches, t))
        if publishers.moving:
            self.controls.apply_stop()
        for topic in publishers.repeat(now):
            self.perform(self.core.lapse(topic, t))
        for answer in callers.step(now):
            self.perform(self.core.answer(*answer, t))
        return min(publishers.due, callers.due)

    def _poll_leftovers(self, now: float) -> float:
        self._releaser.poll(now, in_use=self.core.releases)
        while self._left_behind and self._releaser.due == math.inf:
            held_file.remove(self._left_behind.pop())
        return self._releaser.due

    def close(self) -> None:
        self.closing = True
        self.perform(self.core.stop(self._clock.now()))
        self._devices.close()
        self.robot.close(self._node.executor.spin_once)
        if self._guardian:
            self._guardian.held.hold(self.robot.callers.goals)
            self._guardian.dismiss()
