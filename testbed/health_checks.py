"""When each fault of rules/robot_health.toml is caused, and when its check is then due."""

from typing import NamedTuple

CIRCLING = (0.2, 0.5)  # what the planner wants, in the middle of the room
MIDDLE_M = 4.0
LASTS_S = 66.0  # the battery's check has a window of a minute


class Fault(NamedTuple):
    name: str
    t: float  # when it is caused
    rule: str
    # After that, by the rule's own numbers and the rate of its topic.
    earliest_s: float
    latest_s: float


FAULTS = (
    Fault("stuck", 6.0, "stuck", 2.0, 2.05),
    Fault("tilt", 10.0, "tilt", 0.2, 0.25),
    Fault("joint", 13.0, "joint", 0.5, 0.6),
    Fault("left motor", 16.2, "device", 0.0, 0.5),
    Fault("right motor", 19.2, "device", 0.0, 0.5),
    Fault("near", 22.0, "near", 0.3, 0.5),
    Fault("slow_lidar", 26.0, "slow_lidar", 1.8, 2.3),  # a fifth of the window's scans, and a hold
    Fault("no_reply", 31.9, "no_reply", 5.0, 5.2),  # just before a goal
    Fault("drain", 60.0, "drain", 3.8, 4.5),  # 2% are gone in 2 s, and a hold
)


def cause(fault, rover, devices):
    """`rover` has a `base` and a `lidar`."""
    if fault.name == "stuck":
        rover.base.jammed = True
    elif fault.name == "slow_lidar":
        rover.lidar = "slow"
    else:
        devices.faults.add(fault.name)


def delays_s(fired):
    """Of each fault's firing, from `fired` as (rule, t). None unless there is just one for each."""
    fired = sorted(fired, key=lambda it: it[1])
    if [rule for rule, _ in fired] != [it.rule for it in FAULTS]:
        return None
    return [t - fault.t for fault, (_, t) in zip(FAULTS, fired, strict=True)]


def on_time(fired, slack_s):
    return (delays := delays_s(fired)) is not None and all(
        it.earliest_s - slack_s <= delay_s <= it.latest_s + slack_s
        for it, delay_s in zip(FAULTS, delays, strict=True)
    )
