"""Notices a dead node of this host while anything is held, as it may be the one to let go."""

import math
from pathlib import Path

from saccade.home import node_state
from saccade.settings import Settings
from saccade.settings.nodes import name_in_graph, nodes_of

LOOK_PERIOD_S = 0.2  # longer than a tap, which so costs no look


class NodeWatchdog:
    def __init__(self, settings: Settings) -> None:
        self._home = Path(settings.home)
        nodes = nodes_of(settings) if settings.restarts_nodes else ()  # else a death ends the run
        self._nodes = sorted(name_in_graph(node, settings.nodes) for node in nodes)
        self._pids: dict[str, int] = {}
        self.due = math.inf

    def dead(self, now: float, *, holding: bool) -> list[str]:
        if not holding:
            self.due, self._pids = math.inf, {}
        elif self.due == math.inf:
            self.due = now + LOOK_PERIOD_S
        elif now >= self.due:
            self.due, before = now + LOOK_PERIOD_S, self._pids
            self._pids = {node: node_state.occupant(self._home, node) for node in self._nodes}
            return [n for n, pid in self._pids.items() if not pid or pid != before.get(n, pid)]
        return []
