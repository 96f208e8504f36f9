"""Whether other hosts can reach the graph, as its sockets show, and so whether it may be armed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from saccade.home import node_state
from saccade.ros.transport import discovery, security, sockets
from saccade.settings.nodes import NODES

if TYPE_CHECKING:
    from saccade.settings import Settings

ADVICE = "Turn SROS2 on (docs/guides/machines.md), or pass --arm-on-open-network"


def can_open_later() -> bool:
    """DDS binds once. Zenoh's router is another program, which can come back otherwise."""
    return discovery.middleware() == "zenoh"


def opening(home: Path | None = None) -> str:
    """One way in for another host; empty if there is none. This process must have a node."""
    return next(_openings(home), "")


def refusal_to_arm(settings: "Settings", *, started: bool = True) -> str:
    """Empty if it may be armed. Until ROS has `started` here, only what is asked for is known."""
    # Zenoh's security is in its own configuration, of which SROS2's variables prove nothing.
    secured = security.is_secured() and discovery.middleware() != "zenoh"
    if secured or settings.arm_on_open_network:
        return ""
    way_in = f"the peer {settings.peers[0]}" if settings.peers else ""
    if started:
        way_in = opening(Path(settings.home)) or way_in
    if not way_in:
        return ""
    return (
        f"arming is refused: the graph is open to the network, by {way_in}, so any host could "
        f"send it commands. {ADVICE}"
    )


def _openings(home: Path | None) -> Iterator[str]:
    yield from (f"its {it}" for it in sockets.reachable())
    if discovery.middleware() == "zenoh":
        if not sockets.routers:
            yield "whichever Zenoh router comes, as none was there at the start"
        yield from sockets.reachable_through(sockets.routers)
    elif home and discovery.middleware() == "fastrtps":  # a filter shows only in its own process
        for node in NODES:
            if (pid := node_state.occupant(home, node)) not in (0, os.getpid()) and _is_node(pid):
                yield from (f"{node}'s {it}" for it in sockets.reachable_in(pid))


def _is_node(pid: int) -> bool:
    """A lock that is left from before a reboot may name any process."""
    try:
        return "saccade" in " ".join(psutil.Process(pid).cmdline())
    except psutil.Error:
        return False
