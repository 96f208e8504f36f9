"""The slow layer: keeps the last minute, asks a model what to learn, and moves rules on."""

import math
from collections import deque
from dataclasses import replace

from saccade_core.acting import Outcome
from saccade_core.attention import prompts
from saccade_core.attention.call_limits import CallLimits
from saccade_core.attention.events import (
    EARLY_S,
    Attention,
    Frame,
    ModelReply,
    ModelRequest,
    Percept,
    Recall,
    Role,
    Shot,
    Task,
    Tick,
    Today,
    Utterance,
)
from saccade_core.attention.lines import BACKGROUND, cut, is_private, shares
from saccade_core.commands import Origin
from saccade_core.learning.events import TRIPWIRE, Change, Lesson, Review
from saccade_core.learning.probation import Probation
from saccade_core.learning.working_memory import MemoryEntry, WorkingMemory
from saccade_core.observations import Observation
from saccade_core.rules import RuleTable, Table, parse_table, render_table
from saccade_core.rules.privacy import reads_local_only
from saccade_core.senses.events import Sense, Signal, quoted

LEAST_PERIOD_S = 10.0  # between two calls, whatever wakes it
FEEDBACK_KEPT = 12
FRAMES_SHOWN = 2
LOG_CHARACTERS = 6000
RULE_CHARACTERS = 6000

Input = (
    Attention
    | Today
    | Recall
    | Tick
    | Frame
    | Signal
    | Observation
    | RuleTable
    | Outcome
    | Percept
    | Utterance
    | Review
    | ModelReply
)


class Reflect:
    """Nothing of a local-only sensor gets in: a hosted model may later read what it writes."""

    def __init__(self) -> None:
        self.log = WorkingMemory()
        self.table = Table()
        self.strategy = ""
        self.now = 0.0
        self.private: set[str] = set()  # subjects that rest, or have rested, on a local-only sensor
        self._settings = Attention()
        self._allowance = CallLimits()
        self._probation = Probation()
        self._recalled = Recall()
        self._shown = Table()  # the part of the table that its model may know of
        self._frames: dict[str, Frame] = {}
        self._feedback: deque[str] = deque(maxlen=FEEDBACK_KEPT)
        self._met: tuple[str, ...] = ()
        self._cause = ""  # why it should wake before its time
        self._news = self._asked = False
        self._called_t = 0.0
        self._requests = 0

    def step(self, event: Input) -> list[ModelRequest | Lesson]:
        match event:
            case Attention():
                self._settings, self._allowance.traits = event, event.learning.traits
                self._follow()
            case Today():
                self._allowance.today = event
            case Recall():
                self._recalled = event
            case RuleTable():
                self.table = parse_table(event.files)
                self._probation.follow(self.table, self.now)
                self._follow()
            case Review() if event.subject not in self.private:
                verdict = "done" if event.accepted else "REFUSED"
                self._feedback.append(f"{quoted(event.subject)}: {verdict}: {quoted(event.text)}")
                self._news |= not event.accepted
            case ModelReply(role=Role.REFLECT) if self._asked and event.number == self._requests:
                return [*self._on_reply(event)]
            case Tick():
                self.now = max(self.now, event.t)
                return self._tick(event) if self._settings.learning.on else []
            case _ if self._settings.learning.on:
                self._notice(event)
        return []

    def is_due(self, tick: Tick) -> bool:
        """Whether that tick will make it ask."""
        learning, now = self._settings.learning, max(self.now, tick.t)
        wait_s = min(LEAST_PERIOD_S if self._cause else math.inf, learning.period_s)
        ready = learning.on and learning.traits.reads and not (self._asked or tick.last)
        return (
            ready
            and bool(self._news or self._cause)
            and now >= self._called_t + wait_s - EARLY_S
            and not self._allowance.backing_off(now)
            and self._allowance.permits(now)
        )

    def subjects(self) -> tuple[str, ...]:
        """Words by which to find the memory that bears on its next request."""
        recent = (entry.text for entry in reversed(self.log.entries(self.now)))
        watches = (watch.text for watch in self._settings.watches)
        return (*watches, self._settings.goal, self.strategy, *recent)

    def _follow(self) -> None:
        rules, sources = self.table.rules, self._settings.sources
        # An assistant's words could talk this model into a rule that needs no approval.
        waiting = [it for it in rules if it.proposed_by and it.acts_as is Origin.LEARNED]
        theirs = {gauge.name for rule in waiting for gauge in rule.gauges}
        gauges = (it for it in self.table.gauges if it.name not in theirs)
        others = (it for it in rules if it not in waiting)
        self._shown = Table(
            tuple(it for it in gauges if not reads_local_only([it], sources)),
            tuple(it for it in others if not reads_local_only(it.measured, sources)),
        )
        self.log.follow(self._shown)
        self.private |= {it.name for it in rules} - {it.name for it in self._shown.rules}
        if any(source.local_only for source in sources):
            self.private.add(TRIPWIRE)

    def _notice(self, event: Input) -> None:
        before = self.log.changes
        match event:
            case Frame() if not (event.blank or self._settings.is_local_only(event.source)):
                self._frames[event.source] = event
                self._news = True
            case Signal() if event.sense not in BACKGROUND:
                if not is_private(event, self._settings):
                    self.log.add(event.t, "signal", event.text)
                    self._wake("the active window changed" * (event.sense is Sense.APP))
            case Observation():
                self._observe(event)
            case Outcome():
                self._note(event)
            case Percept() if not event.local_only:
                if event.escalate or event.watches != self._met:
                    self.log.add(event.t, "percept", quoted(event.summary))
                    self._wake("what Glance sees has changed")
                self._met = event.watches
            case Utterance() if not event.local_only:
                self.log.add(event.t, "utterance", quoted(event.text))
        self._news |= self.log.changes != before

    def _observe(self, seen: Observation) -> None:
        self.log.observe(seen)
        for sequel in self._probation.observe(seen):
            if sequel.rule in self._shown.rules:
                result = "had its effect" if sequel.helped else "had NO effect"
                self.log.add(sequel.t, "outcome", f"rule {sequel.rule.name} {result}")
                self._wake("an action failed" * (not sequel.helped))

    def _note(self, outcome: Outcome) -> None:
        self._probation.fired(outcome)
        command = outcome.command
        rule = next((it for it in self._shown.rules if it.name == command.rule), None)
        if (rule and not rule.guards) or (command.origin is Origin.CLI and not command.rule):
            who = f"rule {command.rule}" if rule else "the user"
            result = "performed" if outcome.executed else f"not performed: {outcome.reason}"
            self.log.add(command.t, "command", f"{who}: {quoted(command.clx)}, {result}")
            expected = outcome.executed or command.shadow or outcome.reason == "disarmed"
            self._wake("an action failed" * (not expected))

    def _wake(self, cause: str) -> None:
        self._cause = cause or self._cause

    def _tick(self, tick: Tick) -> list[ModelRequest | Lesson]:
        lessons = self._probation.lessons(self.now, self._settings.learning, last=tick.last)
        return [*lessons, *([self._ask()] if self.is_due(tick) else [])]

    def _ask(self) -> ModelRequest:
        settings = self._settings
        frames = [frame for _, frame in sorted(self._frames.items())][:FRAMES_SHOWN]
        self._requests += 1
        request = ModelRequest(
            self.now,
            Role.REFLECT,
            self._requests,
            tuple(map(Shot.of, frames)),
            (),
            task=Task.REFLECT,
        )
        sensors = (
            f"{it.name}" + f", {it.width}x{it.height} pixels" * bool(it.width)
            for it in settings.sources
            if not it.local_only
        )
        shown = replace(self._shown, rules=tuple(it for it in self._shown.rules if not it.guards))
        request = prompts.worded(
            replace(request, images=tuple(frame.image for frame in frames)),
            settings,
            (),
            memory=prompts.memory(settings, self._recalled.notes),
            cause=self._cause or "the timer",
            sensors=prompts.listed(sensors),
            watches=prompts.listed(quoted(watch.text) for watch in settings.watches),
            rules=cut(render_table(shown).partition("\n\n")[2], RULE_CHARACTERS),
            gauges=self.log.gauges(),
            log=_newest_lines(self.log.entries(self.now)),
            feedback=prompts.listed(self._feedback),
            strategy=self.strategy and quoted(self.strategy),
        )
        self._asked, self._news, self._cause, self._called_t = True, False, "", self.now
        self._allowance.called(self.now)
        return request

    def _on_reply(self, reply: ModelReply) -> list[Lesson]:
        self._asked = False
        self._allowance.replied(reply, self.now)
        if reply.error:
            self._news = True
            if reply.answer.tokens_in or reply.answer.tokens_out:  # it answered, and badly
                self._feedback.append(f"your last reply: REFUSED: {quoted(reply.error)}")
            return []
        said = reply.answer.reflection
        self.strategy = said.strategy or self.strategy
        return [
            *(
                Lesson(
                    self.now,
                    Change.PROPOSE if it.text else Change.RETIRE,
                    it.id,
                    it.text,
                    it.reason,
                )
                for it in said.proposals
            ),
            *(Lesson(self.now, Change.NOTE, it.name, it.text) for it in said.notes),
        ]


def _newest_lines(entries: list[MemoryEntry]) -> str:
    """Each kind of entry gets a fair share of the budget."""
    lines = {entry: f"t={entry.t:.1f} {entry.kind}: {entry.text}" for entry in entries}
    kinds = sorted({entry.kind for entry in entries})
    needs = [sum(len(text) + 1 for it, text in lines.items() if it.kind == kind) for kind in kinds]
    room = dict(zip(kinds, shares(needs, LOG_CHARACTERS), strict=True))
    kept = []
    for entry, text in reversed(lines.items()):
        room[entry.kind] -= len(text) + 1
        if room[entry.kind] >= 0:
            kept.append(text)
    return prompts.listed(reversed(kept))
