"""The actuator's ROS outputs, as one device."""

import time
from collections.abc import Callable
from typing import Any

from saccade.robot.declarations import declared
from saccade.robot.publishing import Publishers
from saccade.robot.service_calls import Callers
from saccade.settings import Settings
from saccade.settings.ros_outputs import RosOutput
from saccade_core.effects import Call, RosEffect

LEAVE_WITHIN_S = 0.3  # for each of: the last messages, and the cancellations


class Robot:
    def __init__(
        self, ros: Any, settings: Settings, life: str, warn: Callable[[str], None]
    ) -> None:
        def resolve(_: str, output: RosOutput) -> str:
            if output.service:
                return str(ros.resolve_service_name(output.service))
            return str(ros.resolve_topic_name(output.topic or output.action))

        declarations = declared(settings, resolve).values()
        self.outlets = tuple(it.outlet for it in declarations)
        self.publishers = Publishers(ros, declarations, warn)
        self.callers = Callers(ros, declarations, life, warn)

    def apply(self, effect: RosEffect) -> None:
        if isinstance(effect, Call):
            self.callers.apply(effect)
        else:
            self.publishers.apply(effect)

    def health(self) -> dict[str, object]:
        if not self.outlets:
            return {}
        return {
            "ros outputs": ", ".join(outlet.name for outlet in self.outlets),
            "moving": ", ".join(self.publishers.moving) or "nothing",
            "goals running": len(self.callers.goals),
        }

    def close(self, spin: Callable[[float], None]) -> None:
        """Once all is released. A goal that is not yet accepted cannot be cancelled until it is."""
        self.publishers.flush(LEAVE_WITHIN_S)
        deadline = time.monotonic() + LEAVE_WITHIN_S
        while self.callers.goals and (now := time.monotonic()) < deadline:
            self.callers.step(now)
            spin(0.01)
        self.callers.close()
        self.publishers.close()
