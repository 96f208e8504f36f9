"""What a topic's publishers offered, as version 8 of rosbag2's metadata writes it."""

from collections.abc import Iterable, Mapping
from typing import Any

import yaml

_NEVER = {"sec": 9223372036, "nsec": 854775807}
_PLAIN = {
    "history": 1,
    "depth": 256,
    "reliability": 1,
    "durability": 2,
    "deadline": _NEVER,
    "lifespan": _NEVER,
    "liveliness": 1,
    "liveliness_lease_duration": _NEVER,
    "avoid_ros_namespace_conventions": False,
}
# Version 9 writes the policies as words.
_NUMBERS = {
    "reliability": {"reliable": 1, "best_effort": 2},
    "durability": {"transient_local": 1, "volatile": 2},
}


def offered(profiles: Iterable[Mapping[str, Any]] = ({},)) -> str:
    """Of each profile, the two policies that decide who can subscribe. The default is reliable
    and volatile."""
    lines = (_flow(_PLAIN | dict(_policies(profile))) for profile in profiles)
    return "\n".join(f"- {line}" for line in dict.fromkeys(lines))


def rewritten(qos: str) -> str:
    """From the text of any version, or of a ROS 1 bag."""
    try:
        found = yaml.safe_load(qos)
    except yaml.YAMLError:
        found = None
    profiles = [
        it for it in (found if isinstance(found, list) else [found]) if isinstance(it, dict)
    ]
    return offered(profiles or [{}])


def _policies(profile: Mapping[str, Any]) -> Iterable[tuple[str, int]]:
    for policy, numbers in _NUMBERS.items():
        for word, number in numbers.items():
            if str(profile.get(policy)).lower() in (word, str(number)):
                yield policy, number


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(it)}" for key, it in value.items()) + "}"
    return str(value).lower()
