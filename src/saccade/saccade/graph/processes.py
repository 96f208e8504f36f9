"""The graph: which nodes there are, which share a process, and which run on this host."""

import signal
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from saccade.settings import Settings

_UNDER_NOHUP = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *([] if _UNDER_NOHUP else [signal.SIGHUP]))

# A process that exits with 0, 1 or 2 ends the run. Any other end is a death.
FINAL_CODES = (0, 1, 2)
CRASHED = 70
RUN_REPLACED = 75  # capture's host has begun another run, which this host should join
TERMINATED = 128 + signal.SIGTERM  # SIGINT, which ends a whole run, gives 0

RECORDER_FINISH_WITHIN_S = 30.0  # at the end of a run, when it has fallen behind

NODE_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "PASSIVE",  # an idle model thread sleeps, and leaves its core to a reflex
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
}


@dataclass(frozen=True)
class Process:
    nodes: tuple[str, ...]
    # What is off the reflex path gives way to it, but not so far as to starve on a busy machine.
    niceness: int = 0
    large_messages: bool = False  # it needs the big shared-memory segment
    needs: str = ""  # it runs only if this setting is set


PROCESSES = (
    # One process, so that a crop reaches the rules by calls on the sensor's own thread.
    Process(("capture", "perception", "rule_executor"), large_messages=True),
    Process(("actuator",)),
    Process(("recognition", "senses"), niceness=4),
    # One process, so that both can use one copy of the embedded model.
    Process(("glance", "focus"), niceness=8),
    Process(("reflect",), niceness=12),
    Process(("web",), niceness=12, needs="web"),
    Process(("recorder",), niceness=4),
)

NODES = tuple(node for process in PROCESSES for node in process.nodes)
COMPANIONS = {"perception": ("recognition", "senses")}  # they run where it does
EVERY_HOST = "recorder"


def placed(named: Collection[str]) -> frozenset[str]:
    """The nodes of a host whose setting `nodes` is this."""
    companions = (it for node in named for it in COMPANIONS.get(node, ()))
    return frozenset({*(named or NODES), *companions, EVERY_HOST})


def processes_of(settings: "Settings") -> tuple[Process, ...]:
    """Those of this host."""
    here = placed(settings.nodes)
    processes = [
        process if process.needs else replace(process, nodes=nodes)
        for process in PROCESSES
        if (nodes := tuple(node for node in process.nodes if node in here)) or process.needs
        if not process.needs or getattr(settings, process.needs)
    ]
    if not settings.compact:
        return tuple(processes)
    tiers = ([it for it in processes if bool(it.niceness) == slow] for slow in (False, True))
    return tuple(Process(tuple(n for it in tier for n in it.nodes)) for tier in tiers if tier)


def nodes_of(settings: "Settings") -> frozenset[str]:
    """Those of this host."""
    return frozenset(node for process in processes_of(settings) for node in process.nodes)


def nodes_elsewhere(settings: "Settings") -> frozenset[str]:
    """Those that a whole agent has, and this host leaves to others."""
    whole = (node for process in PROCESSES if not process.needs for node in process.nodes)
    return frozenset(whole) - placed(settings.nodes)


def guest_name(named: Collection[str]) -> str:
    """Tells a host that joins a run from the others. Empty for capture's, whose run it is."""
    here = placed(named)
    return "" if "capture" in here else next(node for node in NODES if node in here)


def name_in_graph(node: str, named: Collection[str]) -> str:
    guest = guest_name(named) if node == EVERY_HOST else ""
    return f"{node}_{guest}" if guest else node


def listed(nodes: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(nodes[:-1]), nodes[-1])))
