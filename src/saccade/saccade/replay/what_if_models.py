"""Asks other models about a recording. This is the only part of a replay that calls one."""

import math
from collections import deque
from dataclasses import replace

from saccade.bag.reader import Bag, Entry
from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Fault
from saccade.models import roles, watch_checks
from saccade.models.caller import ModelCaller
from saccade.models.watch_plans import planned
from saccade.replay.comparison import Comparison, LooseComparison, OpenedIncident
from saccade.replay.core_replay import UNMATCHED_S, Emit, is_input
from saccade.replay.local_only import LocalOnly
from saccade.replay.what_if_prompts import WhatIfPrompts
from saccade.settings import Settings
from saccade_core.attention.events import (
    Answer,
    Attention,
    Frame,
    Judgement,
    ModelReply,
    ModelRequest,
    Percept,
    Role,
    Task,
    Today,
    Utterance,
    digest_of,
)
from saccade_core.attention.plan import NO_PLAN
from saccade_core.commands import Command
from saccade_core.errors import BadInput

NOT_RECORDED = "not judged: the recorded Focus was not asked about this; pass --focus to ask one"


class WhatIfModels:
    """Runs Focus, and Glance if it is chosen, on their inputs in the order of the bag. As in
    lockstep, a call takes no scene time. A Focus that is not chosen repeats what it answered."""

    def __init__(
        self, bag: Bag, chosen: set[Role], settings: Settings, prompts: WhatIfPrompts | None
    ) -> None:
        unused = {"glance_backend": "stub", "focus_backend": "off", "reflect_backend": "off"}
        unused = {key: it for key, it in unused.items() if key.split("_")[0] not in chosen}
        self._settings = settings = settings.model_copy(update=unused | {"lockstep": True})
        self._prompts = prompts
        backends = {role: roles.for_role(role, settings) for role in sorted(chosen)}
        self._callers = {
            role: ModelCaller(role, it, settings) for role, it in backends.items() if it
        }
        self._traits = {role: roles.traits_of(role, settings) for role in chosen}
        self._local_only = LocalOnly(bag.sources, settings)
        self._home = roles.briefing(settings, self._local_only.sources).read()
        for role, caller in self._callers.items():
            caller.prepare()
            if any(it.width for it in bag.sources) and not caller.backend.sees(role):
                raise BadInput(f"{role}'s model cannot see: choose a vision model with --{role}")
        self.nodes = sorted(chosen | {Role.FOCUS}, key=list(Role).index)
        self._cores = {node: DECIDERS[node].core() for node in self.nodes}
        self._judged = [] if Role.FOCUS in chosen else _answers(bag)
        self.comparisons: dict[str, Comparison] = {
            topic: LooseComparison(topic) for topic in ("incidents", "utterances", "commands")
        }
        self.emit: Emit = lambda topic, payload: None
        self.failed = ""  # why some of the recording has gone unjudged
        self._t = 0.0
        self._pictureless = self._stopped = False

    def take(self, entry: Entry) -> None:
        payload = entry.payload
        if self._stopped:
            return
        if entry.meta.node in self.nodes and type(payload) in DECIDERS[entry.meta.node].outputs:
            self._compare(payload, recorded=True)
        elif not isinstance(payload, ModelReply):
            event = self._adapted(self._local_only.applied(payload))
            self._deliver([node for node in self.nodes if is_input(node, entry)], event)
        self._t = max(self._t, getattr(payload, "t", 0.0))
        if entry.topic == "ticks":
            self._settle(self._t - UNMATCHED_S)

    def finish(self) -> None:
        self._settle(math.inf)

    def _adapted(self, payload: object) -> object:
        match payload:
            case Attention():
                return self._attention(payload)
            case Today():
                return replace(payload, spent_tokens=0)
            case Frame(image=image):
                self._pictureless = not image
                if not image:
                    self.failed = "some of the bag's pictures have been pruned"
                    return replace(payload, blank=True)
                return replace(payload, digest=digest_of(image))  # a stand-in is asked about once
        return payload

    def _attention(self, attention: Attention) -> Attention:
        if not attention.prompts:  # the run's models read no text, so it recorded none
            home = self._home
            attention = replace(
                attention, prompts=home.prompts, preferences=home.preferences, memory=home.memory
            )
        for role, traits in self._traits.items():
            changes = {role.value: bool(traits)} | ({f"{role}_traits": traits} if traits else {})
            attention = replace(attention, **changes)  # type: ignore[arg-type]
        scorers = [role for role in attention.scorers if role in self._traits]
        if self._traits:  # a chosen model goes by plans, which an older bag lacks
            watches = (
                planned(it, self._settings) if it.plan == NO_PLAN else it
                for it in attention.watches
            )
            attention = replace(attention, watches=tuple(watches))
        for watch in attention.watches:
            if refusal := watch_checks.refusal(watch, scorers):
                raise BadInput(refusal)
        return self._prompts.applied(attention) if self._prompts else attention

    def _deliver(self, nodes: list[Role], event: object) -> None:
        """Each gets the event before any gets what follows from it, as in the graph."""
        due = deque((node, event) for node in nodes)
        while due and not self._stopped:
            node, event = due.popleft()
            for output in self._cores[node].step(event):
                topic = DECIDERS[node].outputs[type(output)]
                self.emit(topic, output)
                self._compare(output, recorded=False)
                if isinstance(output, ModelRequest):
                    due.append((node, self._reply(output)))
                due.extend((it, output) for it in self.nodes if topic in DECIDERS[it].inputs)

    def _reply(self, request: ModelRequest) -> ModelReply:
        if not (caller := self._callers.get(request.role)):
            return self._recorded_reply(request)
        self._stopped = bool(caller.refusal())
        reply = replace(caller(request), received_t=request.t)
        self.emit("model_replies", reply)
        if reply.error:
            self._fail(f"{request.role} ({reply.backend}) failed: {reply.error}")
        return reply

    def _fail(self, cause: str) -> None:
        if cause != self.failed:
            self.emit("warnings", Fault(cause))
        self.failed = cause

    def _recorded_reply(self, request: ModelRequest) -> ModelReply:
        subject = _subject(request)
        near = [
            (abs(reply.t - request.t), at)
            for at, (asked, reply) in enumerate(self._judged)
            if asked == subject and abs(reply.t - request.t) <= LooseComparison.PAIRED_WITHIN_S
        ]
        answer = Answer(judgement=Judgement(reason=NOT_RECORDED))
        if near:
            answer = self._judged.pop(min(near)[1])[1].answer
        return ModelReply(request.t, request.role, request.number, "recorded", answer)

    def _compare(self, output: object, *, recorded: bool) -> None:
        found: list[tuple[str, object]] = []
        match output:
            case _ if self._pictureless:
                pass
            case Percept(t, escalate=True, opened=opened):
                found = [("incidents", OpenedIncident(t, watch)) for watch in opened or ("",)]
            case Utterance():
                found = [("utterances", replace(output, snapshot=b""))]
            case Command():
                found = [("commands", output)]
        for topic, item in found:
            comparison = self.comparisons[topic]
            (comparison.recorded if recorded else comparison.replayed).append(item)

    def _settle(self, until: float) -> None:
        for comparison in self.comparisons.values():
            comparison.settle(until)


def _subject(request: ModelRequest) -> tuple[Task, tuple[str, ...]]:
    return request.task, tuple(question.watch for question in request.questions)


def _answers(bag: Bag) -> list[tuple[object, ModelReply]]:
    """The recorded Focus's, each with what it was about."""
    subjects: dict[int, object] = {}
    replies: list[ModelReply] = []
    for entry in bag.entries({"model_requests", "model_replies"}):
        if entry.meta.node != Role.FOCUS:
            continue
        if entry.topic == "model_requests":
            subjects[entry.payload.number] = _subject(entry.payload)
        elif not entry.payload.error:
            replies.append(entry.payload)
    return [(subjects.get(reply.number), reply) for reply in replies]
