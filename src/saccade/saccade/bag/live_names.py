"""The topics that could move a robot if a bag played them, and the names that they get instead."""

from collections.abc import Collection

from saccade.settings import Settings
from saccade.settings.ros_names import full_name

PREFIX = "/recorded"
# Whoever published them, the agent or a planner.
MOTION_TYPES = frozenset(
    {"geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"}
    | {"ackermann_msgs/msg/AckermannDrive", "ackermann_msgs/msg/AckermannDriveStamped"}
    | {"control_msgs/msg/JointJog", "trajectory_msgs/msg/JointTrajectory"}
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
    if ros_type in MOTION_TYPES:
        topic = PREFIX + topic
    while any(topic == name or topic.startswith(f"{name}/_") for name in live):
        topic = PREFIX + topic
    return topic
