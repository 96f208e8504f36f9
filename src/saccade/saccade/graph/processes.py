"""Which nodes share a process, and at what priority."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from saccade.settings import Settings
from saccade.settings.nodes import nodes_of


@dataclass(frozen=True)
class Process:
    nodes: tuple[str, ...]
    # What is off the reflex path gives way to it, but not so far as to starve on a busy machine.
    niceness: int = 0
    shared_memory: bool = False  # it sends or receives raw pictures, which would overflow a socket
    large_messages: bool = False  # it needs the big shared-memory segment
    needs: str = ""  # it runs only if this setting is set


PROCESSES = (
    # One process, so that a crop reaches the rules by calls on the sensor's own thread.
    Process(("capture", "perception", "rule_executor"), shared_memory=True, large_messages=True),
    Process(("actuator",)),
    Process(("recognition", "senses"), niceness=4, shared_memory=True),
    # One process, so that both can use one copy of the embedded model.
    Process(("glance", "focus"), niceness=8),
    Process(("reflect",), niceness=12),
    Process(("web",), niceness=12, needs="web"),
    Process(("recorder",), niceness=4),
)


def processes_of(settings: Settings) -> tuple[Process, ...]:
    """Those of this host."""
    here = nodes_of(settings)
    processes = [
        replace(process, nodes=nodes)
        for process in PROCESSES
        if (nodes := tuple(node for node in process.nodes if node in here))
    ]
    if not settings.compact:
        return tuple(processes)
    tiers = ([it for it in processes if bool(it.niceness) == slow] for slow in (False, True))
    return tuple(Process(tuple(n for it in tier for n in it.nodes)) for tier in tiers if tier)


def listed(nodes: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(nodes[:-1]), nodes[-1])))
