"""What the items of a message's list are called, as the joints of a `JointState` are."""

from collections.abc import Sequence
from typing import Any

NAME_LISTS = ("name", "names", "joint_names", "interface_names")
NAME_FIELDS = ("name", "key", "child_frame_id")


def name_list(part: Any) -> Sequence[str] | None:
    """The names that a message gives to the items of the lists in it."""
    for field in NAME_LISTS:
        names = getattr(part, field, None)
        if isinstance(names, list) and (not names or isinstance(names[0], str)):
            return names
    return None


def own_names(items: Any) -> Sequence[str] | None:
    """Those of items that each state their name."""
    if isinstance(items, list) and items:
        for field in NAME_FIELDS:
            if isinstance(getattr(items[0], field, None), str):
                return [getattr(item, field) for item in items]
    return None
