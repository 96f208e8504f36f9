"""The shell around a core that asks a model: the call runs on a thread, its reply is an input."""

import os
import re
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from saccade.graph.messages import Meta
from saccade.graph.processes import niceness_of
from saccade.home.memory_search import search_of
from saccade.models import roles
from saccade.models.caller import NOT_ASKED, Cost, ModelCaller
from saccade.models.judge import Judge
from saccade.nodes.core_node import CoreNode
from saccade.nodes.run_clock import RunClock
from saccade.ros import codec
from saccade.ros.worker import Worker
from saccade_core.attention.call_limits import CAP_REACHED
from saccade_core.attention.events import (
    Answer,
    Attention,
    Frame,
    ModelReply,
    ModelRequest,
    Role,
    Tick,
)
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_core.outages import AgentPart

HELD_BACK_S = 2.0
CAUSES_TOLD = 3  # in one outage
MISBRIEFED = (
    "its model is hosted, glance's host takes it for one that is not, and a sensor is local-only: "
    "give both hosts the same backends"
)
_VARYING = re.compile(r"\S*\d\S*\d\S*\d\S*\d\S*|\d+(\.\d+)? ?m?s\b")  # request ids and waits


class ModelNode(CoreNode):
    """Its name is its role."""

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self.clock = RunClock.of(self.settings)
        self._backend = roles.for_role(self.name, self.settings)
        self._backend_name = self.settings.backend_of(self.name)[0]
        self._caller: ModelCaller | None = None
        if self._backend:
            role = Role(self.name)
            self._caller = ModelCaller(role, self._backend, self.settings, self.warn_uncounted)
        self._misbriefed = ""  # why no request may leave
        self.previews: dict[str, bytes] = {}  # replaced and never changed, as a call reads it
        # A shared process has the priority of the node that needs the highest.
        niceness = max(0, niceness_of(self.name) - os.nice(0)) if self.settings.nice else 0
        self._worker = Worker(self, "model calls", niceness=niceness)
        self._briefed = False
        self._loaded: set[str] = set()  # of what its judge needs
        self._causes: set[str] = set()  # of the present outage
        self._latency_s = 0.0
        self._tried = False

    def busy(self) -> bool:
        # Another host's Glance may never come.
        unbriefed = not self._briefed and "glance" in self.endpoints.nodes
        return unbriefed or bool(self._worker.pending)

    def health(self) -> dict[str, object]:
        latest = {"latest call, s": round(self._latency_s, 3), "failing": bool(self._causes)}
        cost = asdict(self._caller.cost if self._caller else Cost())
        totals = {name.replace("_", " "): count for name, count in cost.items()}
        return {"backend": self._backend_name, **totals, **latest}

    def errors(self) -> list[str]:
        return [f"its calls to {self._backend_name} fail"] if self._causes else []

    def parts(self) -> list[AgentPart]:
        down = bool(self._causes) if self._tried else None
        return [AgentPart(f"{self.name.title()}'s model ({self._backend_name})", down)]

    def submit(self, topic: str, payload: object) -> None:
        """As a replay will read it: a model's or a file's text may not survive the wire."""
        super().submit(topic, codec.decode(type(payload), codec.encode(payload)))

    def take(self, topic: str, payload: Any, meta: Meta) -> None:
        """Ticks that a broken link has held back would have the core ask about the past."""
        if not (isinstance(payload, Tick) and self._is_held_back(payload)):
            super().take(topic, payload, meta)

    def _is_held_back(self, tick: Tick) -> bool:
        self.clock.tick(tick)
        apart = "capture" not in self.endpoints.nodes and not self.clock.stepped
        return apart and not tick.last and self.clock.now() - tick.t > HELD_BACK_S

    def on_attention(self, attention: Attention, meta: Meta) -> None:
        guarded = bool(self.settings.local_only)
        search_of(Path(self.settings.home)).share(attention.sources, guarded=guarded)
        self._check_briefing(attention)
        if self._caller and roles.in_use(Role(self.name), attention):
            judge, vital = self._caller.judge, not (self._briefed or self.node_state.late)
            if needs := judge.needs(attention.watches) - self._loaded:
                self._loaded |= needs
                self._worker.submit(partial(self._load, judge, attention, vital=vital))
        self._briefed = True

    def _check_briefing(self, attention: Attention) -> None:
        """Glance's host says what each role's model is, and the core trusts that."""
        hosted = self._backend and self._backend.hosted
        misbriefed = hosted and not attention.traits[Role(self.name)].hosted
        private = any(source.local_only for source in attention.sources)
        self._misbriefed = MISBRIEFED if misbriefed and private else ""

    def _load(self, judge: Judge, attention: Attention, *, vital: bool) -> None:
        """A watch that is added later must not end the run: its calls report the fault."""
        try:
            judge.load(attention.watches)
        except Exception:
            if vital:
                raise

    def decided(self, output: object) -> None:
        if isinstance(output, ModelRequest) and self._caller:
            self._worker.submit(partial(self._call, self._caller, output), self._replied)

    def _call(self, caller: ModelCaller, request: ModelRequest) -> ModelReply:
        if self._misbriefed:
            return caller.refused(request, self._misbriefed)
        return caller(request, self.previews, self._record_shown)

    def _record_shown(self, asked: ModelRequest, sent: ModelRequest) -> None:
        """The bag has the whole frames already, and here gets what was made of them."""
        for shot, whole, image in zip(sent.shots, asked.images, sent.images, strict=False):
            if image is not whole:
                region = shot.region or Region(0, 0, 0, 0)
                self.send("shown", Frame(asked.t, shot.source, region, shot.digest, image))

    def warn_uncounted(self, error: BadInput) -> None:
        self.warn(f"{error} (until then, a restart forgets the tokens that were spent)")

    def _replied(self, reply: ModelReply) -> None:
        self._latency_s = reply.latency_s
        if self._caller and self._caller.cap and "glance" not in self.endpoints.nodes:
            billed = Answer(reply.answer.tokens_in, reply.answer.tokens_out)
            self.send("bills", replace(reply, answer=billed))
        is_capped = reply.error.startswith(NOT_ASKED + CAP_REACHED)
        if not (is_capped and "glance" in self.endpoints.nodes):
            self._announce(reply)  # glance tells of the cap, once
        self.submit("model_replies", replace(reply, received_t=self.clock.now()))

    def _announce(self, reply: ModelReply) -> None:
        """Once for each cause of an outage, and once at its end."""
        who, self._tried = f"{self.name} ({reply.backend})", True
        cause = _VARYING.sub("", reply.error)
        if reply.error and cause not in self._causes and len(self._causes) < CAUSES_TOLD:
            self._causes.add(cause)
            self.warn(f"{who} failed, and will try again: {reply.error}", repeat_after_s=0)
        elif self._causes and not reply.error:
            self._causes.clear()
            self.warn(f"{who} works again", repeat_after_s=0)
