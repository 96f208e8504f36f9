"""Lets go of what another process held: for the guardian, and for an actuator's successor."""

import math
import time
from collections.abc import Callable, Collection, Iterable
from typing import Any

from saccade.nodes.actuator.devices import Devices, JoyOutput
from saccade.nodes.actuator.held_file import HeldRecord
from saccade.robot import service_calls
from saccade.robot.publishing import Publishers
from saccade.settings import Settings
from saccade_core.acting import Manner, Outlet
from saccade_core.effects import Call, Drive, Effect, PadEffect, device_of

DISCOVERY_S = 4.0  # DDS announces itself every 3 s
LOOK_PERIOD_S = 0.1


class Releaser:
    """A reader that knew the dead process may have yet to find this one, so `tend` repeats."""

    def __init__(
        self,
        ros: Any,
        settings: Settings,
        outlets: Iterable[Outlet],
        publishers: Publishers,
        joy: JoyOutput,
        warn: Callable[[str], None],
    ) -> None:
        self._ros, self._settings, self._warn = ros, settings, warn
        self._publishers, self._joy = publishers, joy
        outlets = tuple(outlets)
        self._velocities = {it.target for it in outlets if it.manner is Manner.DRIVE}
        self._actions = {
            it.name: it.target for it in outlets if settings.ros_outputs[it.name].action
        }
        self._cancellers: dict[str, Any] = {}
        self._levels: list[Effect] = []  # velocities and the gamepad
        self._goals: list[tuple[str, Call]] = []
        self._readers, self._until = (0, 0), -math.inf
        self.due = math.inf

    def connect(self) -> None:
        """So that the robot's action servers know this process when the time comes."""
        for name in self._actions.keys() - self._cancellers.keys():
            self._cancellers[name] = service_calls.cancel_client(self._ros, self._actions[name])

    def release(self, held: HeldRecord) -> None:
        for effect in held.releases:
            if isinstance(effect, Call) and effect.output in self._actions:
                self._goals.append((held.life, effect))
            elif isinstance(effect, Drive) and effect.topic not in self._velocities:
                self._warn(f"{effect.topic} was left moving, and is no declared velocity now")
            elif isinstance(effect, Drive | PadEffect):
                self._levels.append(effect)
        self._readers = self._count_readers()
        self.zero(self._levels)
        self._cancel_goals()
        self._release_locally([it for it in held.releases if device_of(it) in ("desktop", "midi")])
        if self._levels or self._goals:
            self.due = time.monotonic() + LOOK_PERIOD_S
            self._until = self.due + DISCOVERY_S

    def zero(self, releases: Collection[Effect]) -> None:
        """The velocities and the gamepad among them. A uinput pad is unplugged by the kernel."""
        drives = [effect for effect in releases if isinstance(effect, Drive)]
        for drive in drives:
            self._publishers.apply(drive)
        if drives:
            self._publishers.flush(0.0)
        if any(isinstance(effect, PadEffect) for effect in releases):
            self._joy.publish()

    def poll(self, now: float, in_use: Collection[Effect] = ()) -> None:
        """`in_use` are the releases of what this process holds by now."""
        if now < self.due:
            return
        self._levels = [effect for effect in self._levels if effect not in in_use]
        before, self._readers = self._readers, self._count_readers()
        if any(count > earlier for count, earlier in zip(self._readers, before, strict=True)):
            self.zero(self._levels)
        self._cancel_goals()
        self.due = now + LOOK_PERIOD_S
        if now >= self._until:
            for _, goal in self._goals:
                self._warn(f"no node serves {self._actions[goal.output]}: a goal may go on")
            self._levels, self._goals, self.due = [], [], math.inf

    def _count_readers(self) -> tuple[int, int]:
        return self._joy.readers, self._publishers.readers

    def _cancel_goals(self) -> None:
        for life, goal in list(self._goals):
            self.connect()
            if (client := self._cancellers[goal.output]).service_is_ready():
                client.call_async(service_calls.cancel_request(life, goal))
                self._goals.remove((life, goal))

    def _release_locally(self, releases: list[Effect]) -> None:
        devices = Devices(self._settings, self._joy)
        for effect in releases:
            try:
                devices.apply(effect)
            except Exception as error:  # one lost device must not keep another held
                self._warn(f"{effect} could not be released: {error}")
        devices.close()
