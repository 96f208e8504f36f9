"""The nodes of an agent, and which of them the settings place on this host."""

from collections.abc import Collection
from typing import Protocol

NODES = (
    *("capture", "perception", "rule_executor", "actuator", "recognition", "senses"),
    *("glance", "focus", "reflect", "web", "recorder"),
)
COMPANIONS = {"perception": ("recognition", "senses")}  # they run where it does
EVERY_HOST = "recorder"


class Placement(Protocol):
    """The settings that decide it."""

    @property
    def nodes(self) -> list[str]: ...
    @property
    def web(self) -> int: ...


def placed(named: Collection[str]) -> frozenset[str]:
    """The nodes of a host whose setting `nodes` is this."""
    companions = (it for node in named for it in COMPANIONS.get(node, ()))
    return frozenset({*(named or NODES), *companions, EVERY_HOST})


def nodes_of(settings: Placement) -> frozenset[str]:
    """Those of this host. The page is served wherever it has a port."""
    return placed(settings.nodes) - {"web"} | ({"web"} if settings.web else set())


def nodes_elsewhere(settings: Placement) -> frozenset[str]:
    """Those that a whole agent has, and this host leaves to others."""
    return frozenset(NODES) - {"web"} - placed(settings.nodes)


def guest_name(named: Collection[str]) -> str:
    """Tells a host that joins a run from the others. Empty for capture's, whose run it is."""
    here = placed(named)
    return "" if "capture" in here else next(node for node in NODES if node in here)


def name_in_graph(node: str, named: Collection[str]) -> str:
    guest = guest_name(named) if node == EVERY_HOST else ""
    return f"{node}_{guest}" if guest else node
