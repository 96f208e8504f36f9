"""On a host that has joined a run: tells when capture is out of reach, or has begun another."""

import time
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray

from saccade.graph.lifecycle import CUT_OFF_AFTER_S, RUN_REPLACED

if TYPE_CHECKING:
    from saccade.ros.node import AgentNode


class HostLink:
    def __init__(self, node: "AgentNode") -> None:
        self._node, self._capture = node, f"/{node.settings.namespace}/capture"
        self._heard_at, self._lost = time.monotonic(), False
        node.ros.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 64)

    def check(self, now: float) -> list[str]:
        """Gives the problems for the diagnostics."""
        if not self._lost and now - self._heard_at > CUT_OFF_AFTER_S:
            self._lost = True
            self._warn(f"capture, on another host, has not answered for {CUT_OFF_AFTER_S:g} s")
        return ["capture does not answer"] * self._lost

    def _on_diagnostics(self, array: Any) -> None:
        for run_id in (it.hardware_id for it in array.status if it.name == self._capture):
            if run_id == self._node.settings.run_id:
                if self._lost:
                    self._warn("capture answers again")
                self._heard_at, self._lost = time.monotonic(), False
            elif self._lost:
                self._node.fail(f"capture has begun a new run, {run_id}", RUN_REPLACED)

    def _warn(self, text: str) -> None:
        self._node.warn(text, repeat_after_s=0)
