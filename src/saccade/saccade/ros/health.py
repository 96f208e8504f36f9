"""Each node's report of its parts, for the actuator to tell people of an outage.

It is apart from `/diagnostics`, which a robot's own nodes fill, and is sent only while it is read.
"""

from collections.abc import Callable, Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from saccade.ros.codec import wire_text
from saccade_core.outages import AgentPart, Health

HEALTH_TOPIC = "_health"
PERIOD_S = 2.0
DEPTH = 32
_LEVELS = {False: DiagnosticStatus.OK, True: DiagnosticStatus.ERROR, None: DiagnosticStatus.STALE}
_DOWN = {level: down for down, level in _LEVELS.items()}


class HealthPublisher:
    """The first status of a report names its node and its run."""

    def __init__(self, ros: Any, node: str, run_id: str) -> None:
        self._publisher = ros.create_publisher(DiagnosticArray, HEALTH_TOPIC, 1)
        self._sender = DiagnosticStatus(name=node, hardware_id=run_id)
        self._beat = 0.0

    def poll(self, now: float, parts: Callable[[], Iterable[AgentPart]]) -> None:
        before, self._beat = self._beat, now // PERIOD_S  # the nodes of a process beat together
        if self._beat != before and self._publisher.get_subscription_count():
            statuses = (
                DiagnosticStatus(name=wire_text(name), level=_LEVELS[down], message=cause)
                for name, down, cause in parts()
            )
            self._publisher.publish(DiagnosticArray(status=[self._sender, *statuses]))


def subscribe(ros: Any, run_id: str, take: Callable[[Health], object]) -> None:
    def on_report(report: Any) -> None:
        if report.status and report.status[0].hardware_id == run_id:
            sender, *rest = report.status
            parts = (AgentPart(it.name, _DOWN.get(it.level), it.message) for it in rest)
            take(Health(sender.name, tuple(parts)))

    ros.create_subscription(DiagnosticArray, HEALTH_TOPIC, on_report, DEPTH)
