"""Pursues a goal in steps: the model writes CLX, and is told what came of it."""

from dataclasses import dataclass, field

from saccade_core import clx
from saccade_core.attention import prompts
from saccade_core.attention.events import (
    EARLY_S,
    Attention,
    Decision,
    ModelReply,
    ModelRequest,
    Role,
    Shot,
    Step,
    Task,
    Utterance,
    digest_of,
)
from saccade_core.attention.lines import Lines, cut, is_private, newest_sound
from saccade_core.clx.statements import QueryStatement
from saccade_core.commands import Command, Origin, Result
from saccade_core.observations import Source
from saccade_core.senses.events import Sense, Signal, quoted

FIRST_SIGHT_S = 5.0  # how long the first step waits for a screen or camera to report
SETTLE_S = 0.5  # after a script, for its effects to show
IDLE_S = 2.0  # after a step with no script
ANSWERS_WITHIN_S = 15.0
WARNED_ANSWERS_WITHIN_S = 4.0
RESULT_WITHIN_S = 60.0  # a script that takes longer runs on beside the next steps
MAX_FAILURES = 6  # calls in a row, which with their back-off take half a minute
LINE_CHARACTERS = 12_000
MAX_IMAGES = 4
STEPS_SHOWN = 20
QUOTE_CHARACTERS = 600

Ending = list[Decision | Utterance]


@dataclass
class _Move:
    """A step, and what has come of it."""

    t: float
    step: Step
    command: Command | None = None
    fault: str = ""  # of its first bad statement
    unanswered: int = 0
    patience_s: float = ANSWERS_WITHIN_S
    result: Result | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def succeeded(self) -> bool:
        ran = self.result and self.result.executed and not self.result.error
        return not self.fault and bool(ran or not self.command)

    def told(self) -> str:
        notes = [self._outcome(), *self.notes]
        if self.result:
            notes += (f"it was answered {_quote(reply)}" for reply in self.result.replies)
        if self.fault:
            notes.append(f"BAD STATEMENT, which ended the script: {self.fault}")
        if self.unanswered > 0:
            notes.append(f"queries that got no answer: {self.unanswered}")
        wrote = f"{_quote(self.step.clx)}, because {_quote(self.step.reason)}"
        return f"t={self.t:.1f} you wrote {wrote}\n   result: {'; '.join(notes)}"

    def _outcome(self) -> str:
        if not self.command:
            return "nothing ran"
        script = _quote(self.command.clx) if self.fault else "it"
        match self.result:
            case None:
                return f"{script} is still running"
            case Result(executed=False):
                return f"{script} was NOT PERFORMED: {_quote(self.result.reason)}"
            case Result(error=""):
                return f"{script} ran"
            case _:
                return f"{script} FAILED: {_quote(self.result.error)}"


class Goal:
    def __init__(self, settings: Attention) -> None:
        self.over = self.done = False
        self.earlier_steps = 0  # of a node that has died
        self._settings = settings
        self._lines = Lines(LINE_CHARACTERS)
        self._pictures: list[Signal] = []  # the latest of each source, and the answers to queries
        self._moves: list[_Move] = []
        self._due = FIRST_SIGHT_S if any(it.width for it in settings.sources) else SETTLE_S
        self._read_t = self._asked_t = 0.0
        self._failures = 0
        self._read_private = False

    @property
    def steps_left(self) -> int:
        return max(0, self._settings.goal_steps - self.earlier_steps - len(self._moves))

    def is_due(self, now: float) -> bool:
        return now >= self._due - EARLY_S

    def read(self, signal: Signal, now: float, *, withheld: bool) -> None:
        if self.over:
            return
        move = self._moves[-1] if self._moves else None
        if not move and signal.sense in (Sense.SCREEN, Sense.CAMERA):
            self._due = min(self._due, now + SETTLE_S)
        if move and signal.asked and move.unanswered:
            move.unanswered -= 1
            if withheld:
                move.notes.append(f"the sensor {signal.source} is local-only, and closed to you")
            if move.result and not move.unanswered:
                self._due = now
        if move and signal.sense is Sense.WARN:  # which is all that a query of no open sensor gets
            move.patience_s = WARNED_ANSWERS_WITHIN_S
            if move.result:
                self._due = min(self._due, now + move.patience_s)
        if withheld:
            return
        self._read_private |= is_private(signal, self._settings)
        self._lines.add(signal, now)
        if signal.image:
            kept = (it for it in self._pictures if it.asked or it.source != signal.source)
            self._pictures = [*kept, signal][-MAX_IMAGES:]

    def request(self, settings: Attention, now: float) -> ModelRequest:
        self._settings, self._asked_t = settings, now
        lines = self._lines.since(self._read_t)
        request = ModelRequest(
            now,
            Role.FOCUS,
            0,
            tuple(Shot(it.t, it.source, digest_of(it.image)) for it in self._pictures),
            (),
            task=Task.GOAL,
            sounds=newest_sound(lines, settings.focus_traits),
            images=tuple(it.image for it in self._pictures),
        )
        shown = list(enumerate(self._moves, 1))[-STEPS_SHOWN:]
        hosted = settings.focus_traits.hosted
        sources = (it for it in settings.sources if not (hosted and it.local_only))
        return prompts.worded(
            request,
            settings,
            lines,
            memory=prompts.memory(settings),
            goal=settings.goal,
            sensors=prompts.listed(map(_described, sources)),
            ros_outputs=prompts.listed(settings.ros_outputs),
            steps=prompts.listed(f"{number}. {move.told()}" for number, move in shown),
            steps_left=str(self.steps_left),
        )

    def on_reply(
        self, reply: ModelReply, now: float, *, ended: bool
    ) -> list[Command | Decision | Utterance]:
        self._failures = self._failures + 1 if reply.error else 0
        if reply.error:
            return [*self.give_up(reply.error, now)] if self._failures == MAX_FAILURES else []
        step = reply.answer.step
        if step.status == "stuck":
            return [*self._end("I am stuck on the goal", step.reason, now)]
        self._read_t = self._asked_t
        self._pictures = [it for it in self._pictures if not it.asked]
        script, fault = _good_part(step.clx)
        move = _Move(now, step, fault=fault)
        self._moves.append(move)
        if not script:
            self._due = now + (0.0 if fault else IDLE_S)
            return [*self._end_if_done(move, now)]
        if ended:
            return []
        move.command = Command(now, clx.render(script), Origin.FOCUS)
        statements = clx.walk(script, into_scans=False)
        move.unanswered = sum(isinstance(it, QueryStatement) for it in statements)
        self._due = now + RESULT_WITHIN_S
        return [move.command]

    def learn(self, result: Result, now: float) -> Ending:
        move = next((it for it in self._moves if it.command == result.command), None)
        if self.over or not move:
            return []
        move.result = result
        if move is not self._moves[-1]:
            return []
        # The queries of a dry run are answered; those of a failed script may never be.
        awaited = move.unanswered and not result.error
        self._due = now + (move.patience_s if awaited else SETTLE_S)
        return self._end_if_done(move, now)

    def give_up(self, cause: str, now: float) -> Ending:
        return self._end("I stopped before the goal was done", cause, now)

    def _end_if_done(self, move: _Move, now: float) -> Ending:
        """A last script that did not run as written voids the claim, and the model is told."""
        self.done = move.step.status == "done" and move.succeeded
        return self._end("The goal is done", move.step.reason, now) if self.done else []

    def _end(self, verdict: str, reason: str, now: float) -> Ending:
        self.over = True
        text = f"{verdict}: {reason}" if reason else f"{verdict}."
        snapshot = self._pictures[-1].image if self._pictures else b""
        return [
            Decision(now, True, text, reason),
            Utterance(now, text, "", reason, self._read_private, snapshot),
        ]


def _good_part(text: str) -> tuple[clx.Script, str]:
    """The statements before the first bad one, and what is wrong with that."""
    parser = clx.StreamParser()
    statements: list[clx.Statement] = []
    try:
        statements += parser.feed(text)
        statements += parser.finish()
    except clx.ClxError as error:
        return tuple(statements), str(error)
    return tuple(statements), ""


def _described(source: Source) -> str:
    words = f"{source.name}: {', '.join(source.senses) or 'no signals'}"
    if source.width:
        words += f"; {source.width}x{source.height} pixels"
    if source.left or source.top:
        words += f", its top left corner at {source.left} {source.top} on the desktop"
    return words


def _quote(text: str) -> str:
    return quoted(cut(text, QUOTE_CHARACTERS))
