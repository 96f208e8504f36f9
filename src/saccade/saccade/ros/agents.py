"""Finds the agents of a namespace: in the ROS graph, and among this host's processes."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from saccade.home.folder import Agent, Home


def runs_in_graph(ros: Any, namespace: str, *, with_scripts: bool = False) -> set[str]:
    """By their services. A run for one script serves only `stop`, as does a lone guardian."""
    pattern = re.compile(rf"/{re.escape(namespace)}/_run_(\w+)/(\w+)")
    found = (pattern.fullmatch(name) for name, _ in ros.get_service_names_and_types())
    return {it[1].replace("_", "-") for it in found if it and (with_scripts or it[2] != "stop")}


def agents_on_this_host(like: Agent) -> dict[str, Agent]:
    """Those of its namespace and domain, by run. It asks nothing, and so finds one that hangs."""
    domain = like.domain or os.environ.get("ROS_DOMAIN_ID") or "0"
    agents: list[Agent] = []
    for home in set(_homes_in_use()):
        # Another release's address may not read. Such an agent still shows in the graph.
        with contextlib.suppress(TypeError, ValueError, LookupError):
            agents += Home(home).running_agents()
    return {
        agent.run_id: agent
        for agent in sorted(agents, key=lambda it: it.has_actuator)  # of a run's halves, that one
        if (agent.namespace, agent.domain) == (like.namespace, domain)
    }


def ambiguity(namespace: str, runs: set[str], homes: dict[str, Agent]) -> str:
    """The refusal of a request that several agents could take."""
    named = (
        f"{run} on the home {homes[run].home}" if run in homes else run for run in sorted(runs)
    )
    return (
        f"refused: {len(runs)} agents run in /{namespace} ({'; '.join(named)}). "
        "Choose one with --home on its host, or give each a --namespace of its own"
    )


def _homes_in_use() -> Iterator[Path]:
    """An agent keeps its claim in `tmp/` open. Another user's descriptors cannot be read."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if b"saccade" in (process / "cmdline").read_bytes() and _shares_network(process):
                for descriptor in (process / "fd").iterdir():
                    with contextlib.suppress(OSError):
                        if (file := descriptor.readlink()).match("tmp/*.agent"):
                            yield file.parent.parent


def _shares_network(process: Path) -> bool:
    return (process / "ns/net").readlink() == Path("/proc/self/ns/net").readlink()
