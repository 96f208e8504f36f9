"""Serves the metrics from the recorder, which gets all that they need already.

So no topic of the reflex path has a reader more for their sake.
"""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from saccade.integrations import prometheus
from saccade.ros.node import AgentNode
from saccade.settings.nodes import name_in_graph

DIAGNOSTICS_DEPTH = 256


def served_by(node: AgentNode) -> prometheus.Metrics:
    settings = node.settings
    names = [name_in_graph(it, settings.nodes) for it in sorted(node.endpoints.nodes)]
    metrics = prometheus.Metrics(settings.home, names)

    def on_diagnostics(array: Any) -> None:
        for status in array.status:
            if status.hardware_id == settings.run_id:
                values = {it.key: it.value for it in status.values}
                failing = status.level == DiagnosticStatus.ERROR
                name, stamp = status.name.rpartition("/")[2], array.header.stamp
                waited_s = max(0.0, time.time() - stamp.sec - stamp.nanosec / 1e9)
                shares_clock = name in names and not settings.use_sim_time
                behind_s = waited_s if shares_clock else None
                metrics.diagnose(name, values, failing=failing, behind_s=behind_s)

    node.ros.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, DIAGNOSTICS_DEPTH)
    prometheus.serve(metrics, settings)
    return metrics
