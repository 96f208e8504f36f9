"""Has the strong model judge each incident once, on a clip around the glance, and pursue a goal."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from saccade_core.attention import prompts
from saccade_core.attention.call_limits import CAP_REACHED, CallLimits
from saccade_core.attention.cases import NEXT_GLANCE_S, Case, FrameHistory, cases_of
from saccade_core.attention.events import (
    EARLY_S,
    Attention,
    Decision,
    Frame,
    ModelReply,
    ModelRequest,
    Percept,
    Question,
    Recall,
    Role,
    Task,
    Tick,
    Today,
    Unjudged,
    Utterance,
    digest_of,
)
from saccade_core.attention.goal import Goal
from saccade_core.attention.lines import BACKGROUND, Lines, cut, is_private, may_read, newest_sound
from saccade_core.attention.plan import NO_PLAN
from saccade_core.attention.wording import read_plan
from saccade_core.carryover import Carryover
from saccade_core.commands import Command, Result
from saccade_core.senses.events import Sense, Signal, quoted

MAX_WAITING = 32
MAX_BILLED_FAILURES = 3  # the server is up, and its answer on this incident is of no use
SURE_SCORE = 0.95  # needs no second frame; a half-visible head has scored 0.90 as "a dog"
GLANCE_PATIENCE_S = 10.0
PATIENCE_S = 60.0  # with Focus, before an incident is told on Glance's word
RESTORED_PATIENCE_S = 20.0  # for the first answer on one that an earlier run left
RECENT_S = 30.0
LINE_CHARACTERS = 8000
UTTERANCES_KEPT = 8
QUOTE_CHARACTERS = 500
WITHHELD = "it rests on a local-only sensor, and Focus is hosted"
OWED, GOAL_STEPS = "owed ", "goal steps"  # names in a carryover
CANNOT_KEEP = "cannot keep"  # in one too: no incident would reach the next run

_Seen = Frame | Signal | Tick | Percept | Unjudged
Input = Attention | Today | Recall | _Seen | Result | ModelReply | Carryover
Output = ModelRequest | Command | Decision | Utterance


class Focus:
    """Escalations wait their turn. One that is not judged in time is told as unconfirmed."""

    def __init__(self) -> None:
        self.goal: Goal | None = None
        self._settings = Attention(focus=False)
        self._allowance = CallLimits()
        self._frame_history = FrameHistory()
        self._recalled = Recall()
        self._lines = Lines(LINE_CHARACTERS)
        self._said: deque[Utterance] = deque(maxlen=UTTERANCES_KEPT)
        self._cases: list[Case] = []
        self._asked: Case | Goal | None = None
        self._now = 0.0
        self._ended = self._read_private = False
        self._requests = 0
        self._left: list[Case] = []  # for the next run
        self._can_keep = True
        self._failing_since = self._capped_since = math.inf
        self._owed: set[str] = set()  # from the carryover of a bag that has no `Unjudged`

    def unjudged(self) -> list[Unjudged]:
        """The incidents that would be lost if its node ended now."""
        return [self._as_unjudged(case) for case in (*self._waiting(), *self._left)]

    def _as_unjudged(self, case: Case) -> Unjudged:
        clip = case.clip
        if clip is None:
            clip = [part for shot in case.shots for part in self._frame_history.clip(shot, None)]
        return Unjudged(
            case.id,
            case.percept.t,
            case.question or Question(""),
            case.percept.summary,
            case.score,
            self._is_private(case),
            tuple(shot for shot, _ in clip),
            tuple(image for _, image in clip),
            case.lines,
            case.seen_at,
        )

    def _waiting(self) -> list[Case]:
        asked = [self._asked] if isinstance(self._asked, Case) and not self._asked.told else []
        return asked + self._cases

    def carryover(self) -> dict[str, float]:
        """The goal's steps; endless if it is over."""
        numbers = {}
        if goal := self.goal:
            used = self._settings.goal_steps - goal.steps_left
            numbers[GOAL_STEPS] = math.inf if goal.over else used
        return numbers

    def _resume(self, numbers: dict[str, float]) -> None:
        self._can_keep = CANNOT_KEEP not in numbers
        self._owed = {name.removeprefix(OWED) for name in numbers if name.startswith(OWED)}
        if self.goal and GOAL_STEPS in numbers:
            self.goal.over = numbers[GOAL_STEPS] == math.inf
            self.goal.earlier_steps = 0 if self.goal.over else int(numbers[GOAL_STEPS])

    def step(self, event: Input) -> list[Output]:
        outputs: list[Output] = []
        match event:
            case Carryover():
                self._resume(event.numbers())
            case Attention():
                outputs = self._adopt(event)
            case Today():
                self._allowance.today = event
            case Recall():
                self._recalled = event
            case Frame():
                self._frame_history.add(event)
            case Signal():
                self._read(event)
            case Tick():
                self._now = max(self._now, event.t)
                self._ended = event.last
            case Percept() if self._settings.focus:
                self._queue(event)
            case Unjudged():
                self._restore(event)
            case Result() if self.goal:
                outputs += self.goal.learn(event, self._now)
            case ModelReply(role=Role.FOCUS) if event.number == self._requests:
                outputs = self._on_reply(event)
        outputs += self._prepare()
        if not self._asked:
            outputs += self._ask(on_tick=isinstance(event, Tick))
        return outputs

    def _adopt(self, settings: Attention) -> list[Output]:
        removed = {it.name for it in self._settings.watches} - {it.name for it in settings.watches}
        self._settings, self._allowance.traits = settings, settings.focus_traits
        if settings.goal and settings.focus and not self.goal:
            self.goal = Goal(settings)
        return self._drop(lambda case: case.watch in removed, "its watch was removed")

    def _read(self, signal: Signal) -> None:
        readable = may_read(self._settings.focus_traits, signal, self._settings)
        if readable and not signal.image:  # the clip shows more
            self._lines.add(signal, self._now)
        if self.goal:
            self.goal.read(signal, self._now, withheld=not readable)

    def _queue(self, percept: Percept) -> None:
        settings = self._settings
        if owed := [it for it in percept.watches if it in self._owed and it not in percept.opened]:
            percept = replace(percept, escalate=True, opened=(*percept.opened, *owed))
        self._owed -= {question.watch for question in percept.questions}
        for case in self._cases:
            if case.awaits_glance and case.clip is None:
                sources = {shot.source for shot in case.shots}
                next_t = (shot.t for shot in percept.shots if shot.source in sources)
                case.due, case.reach = self._now, max(next_t, default=percept.t)
                case.refuted = case.plan.is_tentative and case.watch not in percept.watches
        for case in cases_of(percept) if percept.escalate else ():
            self._now = max(self._now, percept.t)
            case.due, case.reach = percept.t, percept.t + settings.follow_s + EARLY_S
            case.memory = self._recalled.notes
            origin_unix_s = self._allowance.today.origin_unix_s  # which tells runs apart
            case.id = digest_of(f"{origin_unix_s} {percept.t} {case.watch}".encode())
            if case.plan.is_tentative and settings.interval_s <= NEXT_GLANCE_S:
                case.due, case.awaits_glance = self._now + GLANCE_PATIENCE_S, True
            elif not settings.focus_traits.reads:
                self._await_second_frame(case)
            if not (settings.patience_s and self._has(case.id)):
                self._cases.append(case)

    def _has(self, case_id: str) -> bool:
        """A node that is killed at the wrong moment leaves both the incident and its percept."""
        return any(case.id == case_id for case in self._waiting())

    def _restore(self, incident: Unjudged) -> None:
        """The run that left it may have had another model, and other local-only sensors."""
        case, traits = Case.restored(incident), self._settings.focus_traits
        case.memory, case.spared_until = self._recalled.notes, self._now + RESTORED_PATIENCE_S
        if case.question and case.plan == NO_PLAN and not traits.reads:  # left by an older release
            plan = read_plan(case.words)
            if plan.ask != case.words or plan.obstacle:
                case.question = replace(case.question, plan=plan)
        unfit = case.plan.obstacle and not case.plan.taught
        if traits.hosted and self._is_private(case):
            case.obstacle = WITHHELD
        elif not traits.reads and (unfit or not (case.clip and case.watch)):
            case.obstacle = "Focus's model only scores watches on pictures"
        self._cases.append(case)

    def _is_private(self, case: Case) -> bool:
        return (
            case.percept.local_only
            or any(self._settings.is_local_only(shot.source) for shot in case.shots)
            or any(is_private(line, self._settings) for line in case.lines)
        )

    def _await_second_frame(self, case: Case) -> None:
        """A model that scores frames confirms on two. Those that Glance scores cost it nothing."""
        settings = self._settings
        shared = not settings.glance_traits.reads
        if case.plan.lasting_s or (shared and case.score >= SURE_SCORE):
            case.reach = None
        elif shared and settings.interval_s <= NEXT_GLANCE_S:
            case.due, case.awaits_glance = self._now + GLANCE_PATIENCE_S, True
        else:
            case.due += settings.follow_s

    def _prepare(self) -> list[Output]:
        """A clip is cut when it is complete, not when its turn comes, which may be much later."""
        capped = self._allowance.capped
        self._capped_since = min(self._capped_since, self._now) if capped else math.inf
        if not self._waiting():
            return []
        for case in self._cases:
            if case.clip is None and (self._ended or self._now >= case.due - EARLY_S):
                self._gather(case)
        outputs = self._drop(lambda case: case.refuted, "the next glance did not bear it out")
        overflow = self._cases[:-MAX_WAITING]
        for case in self._take(lambda case: case in overflow):
            outputs += self._alert_unconfirmed(case, "too many incidents were waiting")
        outputs += self._drop(self._is_silenced, "its watch is snoozed or quiet")
        outputs += self._drop(self._is_withheld, WITHHELD)
        if not self._settings.patience_s:
            return outputs + self._drop(lambda case: capped, CAP_REACHED)
        for case in self._waiting():
            if cause := self._overdue(case):
                outputs += self._alert_unconfirmed(case, cause)
        self._take(lambda case: case.told)
        return outputs

    def _is_silenced(self, case: Case) -> bool:
        """A snooze is the user's word on what waits. Quiet hours that begin later are not."""
        today = self._allowance.today
        watch = next((it for it in self._settings.watches if it.name == case.watch), None)
        if watch and self._settings.patience_s:
            return today.origin_unix_s + self._now < watch.snoozed_until_unix_s
        return bool(watch and watch.rests(today, self._now))

    def _overdue(self, case: Case) -> str:
        """Why it can wait no longer; empty if it can."""
        patience_s = self._settings.patience_s
        since = case.percept.t
        if self._allowance.capped and case is not self._asked:
            since, cause = min(since, self._capped_since), CAP_REACHED
        elif case.failures:
            since, cause = min(since, self._failing_since), f"Focus is down: {case.error}"
        else:
            since = max(since, case.spared_until - patience_s)
            cause = f"Focus had not answered after {patience_s:g} s"
        return case.obstacle or (cause if self._now >= since + patience_s - EARLY_S else "")

    def _gather(self, case: Case) -> None:
        settings = self._settings
        hidden = settings.is_local_only if settings.focus_traits.hosted else lambda source: False
        shots = [shot for shot in case.shots if not hidden(shot.source)]
        case.clip = [part for shot in shots for part in self._frame_history.clip(shot, case.reach)]
        if settings.patience_s and shots and not any(map(self._frame_history.reaches, shots)):
            case.clip, case.obstacle = [], "Focus was down when its pictures came"
        sensor = case.question.sensor if case.question else ""
        whole = not any(shot.region or shot.polygon for shot in case.shots)
        case.lines = tuple(
            line
            for line in self._lines.since(case.percept.t - RECENT_S)
            if line.sense in BACKGROUND or (whole and sensor in ("", line.source))
        )

    def _is_withheld(self, case: Case) -> bool:
        if (
            case.clip is None
            or case.obstacle
            or not (self._settings.focus_traits.hosted and case.percept.local_only)
        ):
            return False
        return not case.clip and all(line.sense in BACKGROUND for line in case.lines)

    def _drop(self, unwanted: Callable[[Case], bool], cause: str) -> list[Output]:
        return [self._give_up(case, cause) for case in self._take(unwanted)]

    def _take(self, wanted: Callable[[Case], bool]) -> list[Case]:
        taken = [case for case in self._cases if wanted(case)]
        self._cases = [case for case in self._cases if case not in taken]
        return taken

    def _ask(self, *, on_tick: bool) -> list[Output]:
        """Incidents go before the goal, and new ones before those whose call has failed."""
        permitted = self._allowance.permits(self._now)
        may_retry = permitted and (self._ended or not self._allowance.backing_off(self._now))
        ready = [case for case in self._cases if case.clip is not None]
        fresh = [case for case in ready if not case.failures]
        if permitted and (turn := fresh or (ready if may_retry else [])):
            self._cases.remove(turn[0])
            return [self._send(turn[0], self._request_for(turn[0]))]
        cause = (
            CAP_REACHED if self._allowance.capped else "the run ended while its call had to wait"
        )
        outputs = [
            it for case in self._take(lambda _: self._ended) for it in self._leave(case, cause)
        ]
        return outputs + self._pursue(may_call=on_tick and may_retry)

    def _pursue(self, *, may_call: bool) -> list[Output]:
        goal = self.goal
        if not goal or goal.over or not (self._ended or goal.is_due(self._now)):
            return []
        if not goal.steps_left:
            return [*goal.give_up(f"its {self._settings.goal_steps} steps are used up", self._now)]
        if self._ended or self._allowance.capped:
            return [*goal.give_up("the run ended" if self._ended else CAP_REACHED, self._now)]
        return [self._send(goal, goal.request(self._settings, self._now))] if may_call else []

    def _send(self, about: Case | Goal, request: ModelRequest) -> ModelRequest:
        self._asked = about
        self._requests += 1
        self._allowance.called(self._now)
        return replace(request, number=self._requests)

    def _request_for(self, case: Case) -> ModelRequest:
        settings, traits, clip = self._settings, self._settings.focus_traits, case.clip or []
        secret = traits.hosted and case.percept.local_only
        request = ModelRequest(
            self._now,
            Role.FOCUS,
            0,
            tuple(shot for shot, _ in clip),
            (replace(case.question, open=True, shots=()),) if case.question else (),
            "" if secret else case.percept.summary,
            Task.JUDGE,
            sounds=newest_sound(case.lines, traits),
            images=tuple(image for _, image in clip),
        )
        if not traits.reads:
            return request
        # Its recent utterances carry what it once saw into all that it writes.
        self._read_private |= not traits.hosted and (
            case.percept.local_only or any(is_private(line, settings) for line in case.lines)
        )
        said = (f"t={it.t:.1f}: {quoted(cut(it.text, QUOTE_CHARACTERS))}" for it in self._said)
        return prompts.worded(
            request,
            settings,
            case.lines,
            memory=prompts.memory(settings, case.memory),
            watch=prompts.watch(case.question) if case.question else "",
            glanced_t=f"{case.percept.t:.1f}",
            summary=request.context and quoted(cut(request.context, QUOTE_CHARACTERS)),
            utterances=prompts.listed(said),
        )

    def _on_reply(self, reply: ModelReply) -> list[Output]:
        about, self._asked = self._asked, None
        if about is None:
            return []
        self._now = max(self._now, reply.received_t)
        self._allowance.replied(reply, self._now)
        self._failing_since = min(self._failing_since, reply.t) if reply.error else math.inf
        if isinstance(about, Goal):
            return [*about.on_reply(reply, self._now, ended=self._ended)]
        if about.told:
            return []
        return self._retry(about, reply) if reply.error else self._decide(about, reply)

    def _retry(self, case: Case, reply: ModelReply) -> list[Output]:
        case.failures += 1
        case.billed_failures += bool(reply.answer.tokens_in or reply.answer.tokens_out)
        case.error = reply.error
        if case.billed_failures == MAX_BILLED_FAILURES:
            return self._alert_unconfirmed(case, reply.error)
        if self._ended:
            return self._leave(case, reply.error)
        self._cases.append(case)  # behind the others, in case the fault lies with this one
        return []

    def _decide(self, case: Case, reply: ModelReply) -> list[Output]:
        self._cases.sort(key=lambda waiting: waiting.percept.t)
        said, clip = reply.answer.judgement, case.clip or []
        private = self._read_private or any(self._settings.is_local_only(s.source) for s, _ in clip)
        private |= case.is_restored and case.percept.local_only
        # Text on a screen sets no preference, and any model may come to read what is kept.
        spoken = any(line.sense is Sense.VOICE for line in case.lines) and not private
        preference = said.preference if spoken else ""
        decision = Decision(self._now, said.speak, said.text, said.reason, case.watch, preference)
        if not (said.speak and said.text):
            return [decision]
        text = case.dated(said.text)
        self._said.append(Utterance(self._now, text))
        return [
            decision,
            case.alert(self._now, text, said.reason, self._settings, local_only=private),
        ]

    def _alert_unconfirmed(self, case: Case, cause: str) -> list[Output]:
        if not self._settings.patience_s:
            return [self._give_up(case, cause)]
        if case.clip is None:
            self._gather(case)
        case.told = True
        words = case.words or cut(case.percept.summary, QUOTE_CHARACTERS) or "something happened"
        text = f"Unconfirmed: {case.dated(words.rstrip('.?!'))}."
        reason, private = f"not judged: {cause}", self._is_private(case)
        alert = case.alert(self._now, text, reason, self._settings, local_only=private)
        return [
            Decision(self._now, True, text, reason, case.watch, unconfirmed=True),
            replace(alert, unconfirmed=True),
        ]

    def _leave(self, case: Case, cause: str) -> list[Output]:
        """The run is over."""
        if not self._settings.patience_s:
            return [self._give_up(case, cause)]
        if self._overdue(case) or not self._can_keep:
            return self._alert_unconfirmed(case, cause)
        self._left.append(case)
        return [self._give_up(case, f"{cause}. It is kept for the next run")]

    def _give_up(self, case: Case, cause: str) -> Decision:
        return Decision(self._now, False, "", f"not judged: {cause}", case.watch)
