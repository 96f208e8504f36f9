"""Tells this robot's statuses and log lines from the others on the topics that all share."""

import re
from collections.abc import Collection
from typing import Any

from saccade.graph.topics import LOG_FILE
from saccade.settings.nodes import NODES

_RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_NUMBERED = re.compile(r"(.+?)(?:[_-]?\d+|_[a-z])")


def is_an_agent_s(status: Any, run_id: str) -> bool:
    """This agent's or another's: a warning about a rule could otherwise fire that rule."""
    if run_id and status.hardware_id == run_id:
        return True
    node = status.name.rpartition("/")[2]
    return bool(_RUN_ID.fullmatch(status.hardware_id)) and node.startswith(NODES)


def is_an_agent_s_line(line: Any) -> bool:
    """Of `/rosout`, and left out for the same reason."""
    return bool(line.file == LOG_FILE)


class OwnReports:
    """The robot's namespace is the agent's, less a last `saccade`. Without one, all is its own.

    Neither message says who published it, so names are all there is to go by. In doubt it is ours.
    """

    def __init__(self, namespace: str) -> None:
        self._own = [it for it in namespace.split("/") if it]
        if self._own[-1:] == ["saccade"]:
            self._own.pop()
        self.in_graph: Collection[str] = ()  # the first parts of the nodes' namespaces

    def other_robot_of_status(self, status: Any) -> str:
        """Its namespace; empty if the status is ours."""
        name = status.name.partition(":")[0].strip()
        parts = name.strip("/").split("/")
        if self._own and (self._own[-1] in parts or status.hardware_id == self._own[-1]):
            return ""
        # An aggregator's groups look like namespaces, but are capitalised.
        qualified = name.startswith("/") and len(parts) > 1 and not parts[0][:1].isupper()
        found = self._other(parts, qualified=qualified or self._is_in_graph(parts))
        return found or self._other(status.hardware_id.strip("/").split("/"), qualified=False)

    def other_robot_of_logger(self, name: str) -> str:
        """A dot also starts a child logger, as in `rclcpp.action`."""
        parts = name.split(".")
        return self._other(parts, qualified=self._is_in_graph(parts))

    def _is_in_graph(self, parts: list[str]) -> bool:
        return len(parts) > 1 and parts[0] in self.in_graph

    def _other(self, parts: list[str], *, qualified: bool) -> str:
        for depth, (own, part) in enumerate(zip(self._own, parts, strict=False)):
            if own != part:
                is_other = (qualified and not depth) or _stem(own) == _stem(part) != part
                return "/" + "/".join(parts[: depth + 1]) if is_other else ""
        return ""


def _stem(name: str) -> str:
    """`robot2`, `robot_2` and `robot_b` are of one fleet."""
    return match[1] if (match := _NUMBERED.fullmatch(name)) else name
