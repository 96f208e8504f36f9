"""Where the nodes run, and what becomes of one that dies or hangs."""

from pydantic import Field, field_validator

from saccade.settings.nodes import NODES
from saccade_drivers.settings import Section


class GraphSettings(Section):
    nodes: list[str] = Field([], description="If any, the only nodes that run on this host.")
    peers: list[str] = Field(
        [], description="Other hosts, by name or address. Naming one opens DDS to its network."
    )
    arm_on_open_network: bool = Field(
        False, description="Allow arming although other hosts can reach the graph without SROS2."
    )
    compact: bool = Field(False, description="Run the nodes in two processes, to save memory.")
    nice: bool = Field(
        True,
        description="Run the nodes that are off the reflex path at a lower priority. "
        "Turn it off where other programs keep every core busy, and would starve the models.",
    )
    use_respawn: bool = Field(True, description="Start a dead node again, and not end the run.")
    hung_after_s: float = Field(
        10.0, ge=0, description="A node that is blocked for this long is killed; 0 is never."
    )

    @field_validator("hung_after_s")
    @classmethod
    def _check_hung_after(cls, hung_after_s: float) -> float:
        if 0 < hung_after_s < 2:
            raise ValueError("an idle node sleeps for a second: give 2 or more, or 0 for never")
        return hung_after_s

    @field_validator("nodes")
    @classmethod
    def _check_nodes(cls, nodes: list[str]) -> list[str]:
        if unknown := [node for node in nodes if node not in NODES]:
            raise ValueError(f'there is no node "{unknown[0]}": choose from {", ".join(NODES)}')
        return nodes

    @field_validator("peers")
    @classmethod
    def _check_peers(cls, peers: list[str]) -> list[str]:
        if any(len(peer.split()) != 1 or set(peer) & set(",:/") for peer in peers):
            raise ValueError("a peer is a host's name or IPv4 address, with no port")
        return peers
