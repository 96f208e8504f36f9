"""Runs the Glance and Focus cores on their real backends, with no graph and no bag."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from saccade.evaluation.cores import Cores
from saccade.evaluation.playback import Input
from saccade.evaluation.tripwire_loop import OfflineCapture
from saccade.home.memory_search import BY_WORDS_ALONE, search_of
from saccade.models import roles, watch_checks
from saccade.models.caller import ModelCaller
from saccade.models.watch_checks import READERS
from saccade.settings import Settings
from saccade_core.attention.events import (
    Attention,
    Decision,
    ModelReply,
    ModelRequest,
    Percept,
    Role,
    Tick,
    Utterance,
)
from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Source
from saccade_core.scoring import Period
from saccade_drivers.speakers.terminal import status

log = logging.getLogger(__name__)


@dataclass
class Take:
    """All that came of one file or case."""

    percepts: list[Percept] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
    failures: list[ModelReply] = field(default_factory=list)
    judged: int = 0  # the decisions that rest on an answer; the others were given up
    length_s: float = 0.0

    def alerts_t(self, role: Role) -> list[float]:
        if role is Role.GLANCE:
            return [percept.t for percept in self.percepts if percept.escalate]
        return [utterance.t for utterance in self.utterances]

    def failures_of(self, role: Role) -> list[ModelReply]:
        """Those that it suffers from: Focus hears of nothing while Glance is down."""
        return [it for it in self.failures if it.role in (role, Role.GLANCE)]

    def outages(self, role: Role) -> list[Period]:
        """From each failed call until its role has an answer again, or gives the incident up."""
        ends_t = {
            Role.GLANCE: [percept.t for percept in self.percepts],
            Role.FOCUS: [decision.t for decision in self.decisions],
        }
        return [
            Period(it.t, min((t for t in ends_t[it.role] if t >= it.t), default=math.inf))
            for it in self.failures_of(role)
        ]

    def failure(self, role: Role) -> str:
        """Of a single moment: why that role has no answer on it; empty if it has one."""
        failures = self.failures_of(role)
        if not self.percepts:
            return failures[0].error if failures else "Glance was shown nothing"
        if role is Role.GLANCE or self.judged == len(self.decisions):
            return ""
        return failures[0].error if failures else self.decisions[-1].reason


class OfflineRunner:
    def __init__(self, settings: Settings) -> None:
        # The cores run in scene time, so the callers keep the rate limit, as in lockstep.
        self.settings = settings.model_copy(update={"lockstep": True, "goal": ""})
        backends = {role: roles.for_role(role, self.settings) for role in (Role.GLANCE, Role.FOCUS)}
        self.callers = {r: ModelCaller(r, it, self.settings) for r, it in backends.items() if it}
        if Role.GLANCE not in self.callers:
            raise BadInput(f"Glance is off: pass --glance local, {READERS}")
        self._doubted: set[str] = set()

    @property
    def reads(self) -> bool:
        return any(not caller.backend.needs_watch for caller in self.callers.values())

    def briefed(self, source: Source) -> Attention:
        """With the home's watches, prompts and memory. Raises `BadInput`."""
        briefing = roles.briefing(self.settings, (source,))
        attention = briefing.read()
        if attention.focus_traits.reads and self._learns_meanings():
            attention = briefing.read()
        if briefing.faults:
            raise BadInput(briefing.faults[0])
        for doubt in briefing.doubts:
            if doubt not in self._doubted:
                self._doubted.add(doubt)
                log.warning("%s", doubt)
        return attention

    def _learns_meanings(self) -> bool:
        """Of the notes, as a live Focus does."""
        library = search_of(Path(self.settings.home))
        if not library.lacks_meanings or BY_WORDS_ALONE in self._doubted:
            return False
        try:
            library.learn_meanings()
        except Unavailable as error:
            self._doubted.add(BY_WORDS_ALONE)
            log.warning("%s: %s", BY_WORDS_ALONE, error)
            return False
        return True

    def obstacle(self, role: Role, attention: Attention) -> str:
        """Why that role's model cannot take this source, with the fix; empty if it can."""
        (source,), caller = attention.sources, self.callers[role]
        if caller.backend.needs_watch and not source.width:
            return f"the embedded model judges pictures only: pass --{role} {READERS}"
        if caller.backend.needs_watch and not attention.watches:
            return (
                "the embedded model judges watches only: add one, as in "
                f'--watch "a person is in view", or pass --{role} {READERS}'
            )
        for watch in attention.watches:
            if refusal := watch_checks.refusal(watch, [role] * caller.backend.needs_watch):
                return refusal
            if not (source.width or watch.plan.is_asked(reads=True)):
                return f'"{watch.text}" is counted or taught, and so needs a picture'
        if caller.backend.hosted and source.local_only:
            return f"{caller.name} is hosted, and files are local-only: choose another --{role}"
        if source.width and not caller.backend.sees(role):
            return f"{caller.name} cannot see: choose a vision model with --{role}"
        return ""

    def take(
        self,
        attention: Attention,
        inputs: Iterable[Input],
        label: str = "",
        capture: OfflineCapture | None = None,
    ) -> Take:
        """Fresh cores, which remember no earlier take. Focus stays out where it cannot judge."""
        judges = Role.FOCUS in self.callers and not self.obstacle(Role.FOCUS, attention)
        cores, take = Cores(replace(attention, focus=judges), self._ask, capture), Take()
        for event in inputs:
            if isinstance(event, Tick):
                take.length_s = event.t
                status(f"{label} {event.t:.0f} s" if event.t else label)
            for output in cores.step(event):
                match output:
                    case ModelReply():
                        take.failures += [output] if output.error else []
                        take.judged += output.role is Role.FOCUS and not output.error
                    case Percept():
                        take.percepts.append(output)
                    case Decision():
                        take.decisions.append(output)
                    case Utterance():
                        take.utterances.append(output)
        status("")
        return take

    def _ask(self, request: ModelRequest, previews: Mapping[str, bytes]) -> ModelReply:
        return self.callers[request.role](request, previews)
