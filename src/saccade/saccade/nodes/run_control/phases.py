"""Takes the graph through a run's phases, each once every node is at rest."""

import threading
import time

from saccade.capture.clock import CaptureClock, WallClock
from saccade.graph.messages import Meta, Phase, Run, Status
from saccade.nodes.run_control.late_joiners import LateJoiners
from saccade.nodes.run_control.liveness import Liveness
from saccade.nodes.run_control.quiescence import waiting_for
from saccade.ros.node import AgentNode
from saccade.settings.nodes import nodes_elsewhere

SLOW_START_S = 60.0
OTHER_HOSTS_S = 20.0
RESUME_WITHIN_S = 0.5
KEEP_CLOCK_PERIOD_S = 5.0


class RunPhases:
    """`changed` guards what the nodes have said, and wakes the thread that waits on it."""

    def __init__(self, node: AgentNode, flow: WallClock) -> None:
        self._node = node
        self.changed = threading.Condition()
        self.liveness = Liveness(nodes_elsewhere(node.settings), node.warn)
        self.resumed = bool(node.node_state.get("clock"))  # it takes over from a capture that died
        self.asked_to_end = False
        ros_clock = node.ros.get_clock()
        self.clock = CaptureClock(flow, lambda: ros_clock.now().nanoseconds, self._resumed_t())
        self._statuses: dict[str, Status] = {}
        self._late_joiners = LateJoiners()
        self._kept_t = -KEEP_CLOCK_PERIOD_S

    @property
    def is_under_way(self) -> bool:
        """Nothing waits for the nodes' statuses."""
        return self.clock.flowing and not self._late_joiners

    def enter(self, phase: Phase) -> None:
        self._node.send("run", Run(phase, self._node.sources))

    def await_start(self, *, of_recording: bool) -> None:
        """A recording would play on unseen, so it waits for other hosts. A live sensor does not."""
        if self.resumed:
            self.settle(RESUME_WITHIN_S)
            return
        with self.changed:
            self.changed.wait_for(lambda: not self.liveness.awaited, OTHER_HOSTS_S * of_recording)
        while waiting := self.settle(SLOW_START_S, all_hosts=of_recording):
            self._node.warn(f"still waiting for {', '.join(waiting)}: a model may be loading")

    def take_status(self, status: Status, meta: Meta) -> None:
        with self.changed:
            self._statuses[meta.node] = status
            if self.liveness.on_status(meta.node, meta.epoch) and self.clock.flowing:
                self._late_joiners.add(meta.node)

    def newcomers(self) -> set[str]:
        """The nodes that are now to be told again of what stands."""
        with self.changed:
            return self._late_joiners.take_due()

    def settle(self, timeout_s: float | None = None, *, all_hosts: bool = True) -> list[str]:
        """Wait until the graph is at rest. Returns the nodes that were not, if time ran out."""
        endpoints = self._node.endpoints

        def waiting() -> list[str]:
            # First: what taking a message made it send then shows as sent.
            taken = endpoints.taken()
            own = {"capture": Status(False, endpoints.sent(), taken, self._node.node_state.late)}
            nodes = endpoints.nodes | (self.liveness.reachable if all_hosts else frozenset())
            epochs = self.liveness.epochs | {"capture": endpoints.epoch}
            return waiting_for(self._statuses | own, nodes, epochs)

        with self.changed:
            self.changed.wait_for(lambda: not waiting(), timeout_s)
            return waiting()

    def start_clock(self) -> None:
        self.clock.start_running(self._resumed_t())

    def keep_clock(self, now: float) -> None:
        """For a successor, now and then."""
        if now >= self._kept_t + KEEP_CLOCK_PERIOD_S:
            self._kept_t = now
            self._node.node_state.keep("clock", [now, time.monotonic()])

    def _resumed_t(self) -> float:
        """The run's time has gone on while this node was dead."""
        kept = self._node.node_state.get("clock")
        return float(kept[0] + time.monotonic() - kept[1]) if kept else 0.0
