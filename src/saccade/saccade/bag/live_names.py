"""The topics that could move a robot if a bag played them, and the names that they get instead."""

import re
from collections.abc import Collection

from saccade.settings import Settings
from saccade.settings.ros_names import full_name

PREFIX = "/recorded"
# Whoever published them: the agent, a planner or a person. A goal is only a pose, and a joint
# controller's command only numbers, so the words of a topic's name count as well as its type.
_COMMAND_TYPE = re.compile(
    r"/(Twist|TwistStamped|AckermannDrive|AckermannDriveStamped|Joy|JointJog)$"
    r"|JointTrajectory|Cmd|Command|Goal$|Setpoint|(Position|Attitude)Target"
)
_COMMAND_WORDS = frozenset(
    {"cmd", "command", "commands", "goal", "setpoint", "target", "reference", "initialpose"}
    | {"joy", "teleop", "stop", "estop", "enable"}
)


def live_names(settings: Settings) -> frozenset[str]:
    """Of the declared outputs and the gamepad, both before and after remapping."""
    written = ["joy", *(getattr(it, it.kind) for it in settings.ros_outputs.values())]
    return frozenset(
        full_name(name, "actuator", settings.namespace, remap)
        for name in written
        for remap in ((), settings.remap)
    )


def harmless_name(topic: str, ros_type: str, live: Collection[str]) -> str:
    """An action's and a service's own topics lie below its name, and start with `_`."""
    if _is_command(topic, ros_type) and not topic.startswith(f"{PREFIX}/"):
        topic = PREFIX + topic
    while any(topic == name or topic.startswith(f"{name}/_") for name in live):
        topic = PREFIX + topic
    return topic


def _is_command(topic: str, ros_type: str) -> bool:
    words = re.findall("[a-z]+", topic.lower())
    return bool(_COMMAND_TYPE.search(ros_type)) or not _COMMAND_WORDS.isdisjoint(words)
