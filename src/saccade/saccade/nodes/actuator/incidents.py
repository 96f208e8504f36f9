"""Makes an incident of each alert, with what capture knows of its moment, and has it told."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from saccade.graph.messages import Circumstances, Inquiry, Meta
from saccade.nodes.run_clock import RunClock
from saccade.ros.codec import wire_text
from saccade.ros.node import AgentNode
from saccade_core.attention.events import Tick, Utterance
from saccade_core.commands import Command, Origin
from saccade_core.incidents import Incident, Severity, incident_id
from saccade_core.observations import Header, Source
from saccade_core.timeline import DATES_NS

ANSWER_WITHIN_S = 1.5  # capture may be dead or cut off, and the alert matters more than its pose
PROMPT_S = 1.0  # a `v` that its script puts off for this long tells of its own moment


@dataclass
class _Waiting:
    utterance: Utterance
    meta: Meta
    incident: Incident | None
    due: float  # on the monotonic clock


def camera_for(read: str, sources: tuple[Source, ...]) -> Source | None:
    """The one that a rule has `read`, or else one that may be shared. Never a screen: that a rule
    reads a few of its pixels is no reason to send out all that is on someone's desktop."""
    pictured = [it for it in sources if it.pictured and read in ("", it.name)]
    cameras = (it for it in pictured if "screen" not in it.senses)
    return min(cameras, key=lambda it: it.local_only, default=None)


class Incidents:
    """Utterances are told in the order in which they came."""

    def __init__(
        self,
        node: AgentNode,
        clock: RunClock,
        tell: Callable[[Utterance, Meta, Incident | None], None],
    ) -> None:
        self._node, self._clock, self._tell = node, clock, tell
        self._waiting: deque[_Waiting] = deque()
        self._recorded_origin_ns = 0  # a played recording's clock at the run's time 0

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def date_by(self, tick: Tick) -> None:
        """Of a recording's clock, for the incidents about which capture answers too late."""
        self._recorded_origin_ns = tick.stamp_ns and tick.stamp_ns - round(tick.t * 1e9)

    def add_statement(
        self, text: str, command: Command, after_s: float, *, local_only: bool
    ) -> None:
        """A goal's `v` is only spoken. A person's marks the moment, if an agent is running."""
        severity, now = "", self._clock.now()
        if command.rule:
            severity = command.severity or Severity.WARNING.value
        elif command.origin is Origin.CLI and not self._node.settings.script:
            severity = Severity.INFO.value
        said = Utterance(
            now,
            text,
            reason=command.trigger,
            local_only=local_only,
            severity=severity,
            seen_t=command.t if command.rule and after_s < PROMPT_S else now,
            values=command.values,
        )
        self.add(said, self._node.send("rule_utterances", said), command)

    def add(self, utterance: Utterance, meta: Meta, command: Command | None = None) -> None:
        """`command` is that of a `v`."""
        if not utterance.severity:
            self._waiting.append(_Waiting(utterance, meta, None, -math.inf))
            return
        settings, t = self._node.settings, utterance.seen_t
        camera = camera_for(command.camera, self._node.sources) if command else None
        origin_ns = self._recorded_origin_ns
        stamp_ns = origin_ns + round(t * 1e9) if origin_ns else self._clock.stamp_ns(t)
        incident = Incident(
            incident_id(meta.run, meta.node, meta.epoch, meta.number),
            wire_text(settings.agent_name or settings.namespace),
            t,
            stamp_ns if stamp_ns in DATES_NS else time.time_ns(),  # a simulator's clock is no date
            utterance.text,
            command.rule if command else "",
            utterance.watch,
            Severity(utterance.severity),
            utterance.reason,
            utterance.values,
            snapshot=utterance.snapshot,
            local_only=utterance.local_only,
            snapshot_local_only=utterance.local_only or bool(camera and camera.local_only),
            unconfirmed=utterance.unconfirmed,
            header=Header(stamp_ns),
        )
        due = math.inf if settings.lockstep else time.monotonic() + ANSWER_WITHIN_S
        self._waiting.append(_Waiting(utterance, meta, incident, due))
        self._node.send("inquiries", Inquiry(incident.id, t, camera.name if camera else ""))

    def complete(self, found: Circumstances) -> None:
        for waiting in self._waiting:
            if (it := waiting.incident) and it.id == found.id:
                frame = found.pose.frame if found.pose else ""
                waiting.due = -math.inf
                waiting.incident = replace(
                    it,
                    unix_ns=found.recorded_ns or it.unix_ns,
                    pose=found.pose,
                    snapshot=it.snapshot or found.snapshot,
                    header=Header(found.recorded_ns or it.header.stamp_ns, frame),
                )

    def work(self, now: float) -> float:
        """Returns when it is due again. An infinite `now` tells all that still waits."""
        while self._waiting and self._waiting[0].due <= now:
            waiting = self._waiting.popleft()
            self._tell(waiting.utterance, waiting.meta, waiting.incident)
        return self._waiting[0].due if self._waiting else math.inf
