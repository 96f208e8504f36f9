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
    parts: tuple["Process", ...] = ()  # which take its place if it dies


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


def processes_of(settings: Settings, *, rules_only: bool = False) -> tuple[Process, ...]:
    """Those of this host.

    Where no model or perceiver has work, their nodes wait in the recorder's process, as each
    process costs 35 MB. Once that has died they run apart, so that no fault takes the bag twice.
    """
    here = nodes_of(settings)
    processes = [
        replace(process, nodes=nodes)
        for process in PROCESSES
        if (nodes := tuple(node for node in process.nodes if node in here))
    ]
    if settings.compact:
        tiers = ([it for it in processes if bool(it.niceness) == slow] for slow in (False, True))
        return tuple(_merged(tier) for tier in tiers if tier)
    if rules_only:
        sharing = tuple(it for it in processes if it.niceness and not it.needs)
        apart = (it for it in processes if it not in sharing)
        return (*apart, replace(_merged(sharing), parts=sharing))
    return tuple(processes)


def _merged(processes: Sequence[Process]) -> Process:
    return Process(tuple(node for process in processes for node in process.nodes))


def niceness_of(node: str) -> int:
    return next(process.niceness for process in PROCESSES if node in process.nodes)


def listed(nodes: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(nodes[:-1]), nodes[-1])))
