"""Steps the `Outages` core, and hands its notices to the speakers that leave the machine."""

import time

from saccade.graph.messages import Phase
from saccade.nodes.actuator.speakers import Speakers
from saccade.nodes.run_clock import RunClock
from saccade.ros import health
from saccade.ros.node import AgentNode
from saccade_core.attention.events import Utterance
from saccade_core.incidents import Incident, Severity, incident_id
from saccade_core.outages import Elapsed, OutageNotice, Outages

PERIOD_S = 0.5
LONGEST_ROUND_S = 2.0  # so that a stall of this process accuses no other


class OutageNotices:
    def __init__(self, node: AgentNode, clock: RunClock, speakers: Speakers) -> None:
        self._node, self._clock, self._speakers = node, clock, speakers
        nodes, told = node.node_state.get("outages", (["capture"], {}))
        self.core = Outages(node.settings.outage_after_s, tuple(nodes), told)
        self._counted_at = time.monotonic()
        health.subscribe(node.ros, node.settings.run_id, self.core.step)

    def work(self, now: float) -> None:
        """A node has a turn at least once a second."""
        if now - self._counted_at < PERIOD_S or self._node.phase in (Phase.ENDING, Phase.ENDED):
            return
        elapsed_s, self._counted_at = min(now - self._counted_at, LONGEST_ROUND_S), now
        for notice in self.core.step(Elapsed(elapsed_s)):
            self._tell(notice)
        self._node.node_state.keep("outages", [list(self.core.nodes), self.core.told])

    def _tell(self, notice: OutageNotice) -> None:
        settings, t, unix_ns = self._node.settings, self._clock.now(), time.time_ns()
        severity, reason = (Severity.ERROR, "down") if notice.down else (Severity.INFO, "back")
        incident = Incident(
            incident_id(settings.run_id, unix_ns, notice),
            settings.agent_name or settings.namespace,
            t,
            unix_ns,
            notice.text,
            severity=severity,
            reason=reason,
        )
        self._speakers.say_remotely(Utterance(t, notice.text, reason=reason), incident)
