"""Splits a request among a role's model, the detector and the examples, and gives one answer.

Each verdict is on the whole of a watch's words. A model that only scores is asked the positive
statement alone, and its answer is inverted here.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from saccade.models.counting import detector_for
from saccade.settings import Settings
from saccade_core.attention.events import (
    SPEECH,
    Answer,
    Judgement,
    ModelRequest,
    Moment,
    Question,
    Role,
    Shot,
    Task,
    Verdict,
    Watch,
)
from saccade_core.attention.wording import for_scoring
from saccade_core.objects import Tracked
from saccade_drivers.backends import Backend

if TYPE_CHECKING:
    from saccade.teaching.judge import ExampleJudge
    from saccade_drivers.perceivers.objects import Sight

AT_ONCE_S = 0.001

Ask = Callable[[ModelRequest], Answer]
OnObjects = Callable[[Shot, Sequence[Tracked]], None]

_example_judges: dict[str, "ExampleJudge"] = {}  # so that Glance and Focus share one encoder


class Judge:
    def __init__(
        self, role: Role, backend: Backend, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        self._role, self._backend, self._settings, self._warn = role, backend, settings, warn
        self._reads = not backend.needs_watch
        self._detector = detector_for(settings)
        self.on_objects: OnObjects = lambda shot, objects: None

    @cached_property
    def _examples(self) -> "ExampleJudge":
        from saccade.teaching.judge import ExampleJudge

        settings = self._settings
        key = repr((settings.home, settings.sensor, settings.masks))
        return _example_judges.setdefault(key, ExampleJudge(settings, self._warn))

    def needs(self, watches: Iterable[Watch | Question]) -> set[str]:
        """Which of "model", "detector" and "examples" these are judged by."""
        plans = [] if self._role is Role.REFLECT else [it.plan for it in watches]
        needed = {
            "model": self._reads or any(it.is_asked(reads=False) for it in plans),
            "detector": any(it.is_counted(reads=self._reads) for it in plans),
            "examples": any(it.examples for it in plans),
        }
        return {part for part, is_needed in needed.items() if is_needed}

    def fetch(self, watches: Iterable[Watch | Question]) -> None:
        """Checks keys, and downloads. Raises `BadInput`."""
        needs = self.needs(watches)
        if "model" in needs:
            self._backend.fetch(self._role)
        if "detector" in needs:
            from saccade_drivers.perceivers import objects

            objects.fetch(self._settings)
        if "examples" in needs:
            self._examples.fetch()

    def load(self, watches: Iterable[Watch | Question]) -> None:
        needs = self.needs(watches)
        if "model" in needs:
            self._backend.load()
        if "detector" in needs:
            self._detector.load()

    def answer(self, request: ModelRequest, ask: Ask) -> Answer:
        """`request` has whole frames, and `ask` calls the model."""
        if request.questions and request.task is Task.GLANCE:
            return self._glance(request, ask)
        if request.questions and request.task is Task.JUDGE:
            return self._confirm(request, request.questions[0], ask)
        return ask(request)

    def _glance(self, request: ModelRequest, ask: Ask) -> Answer:
        if request.number == 1:  # of a fresh core: another file, or another case
            self._detector.forget()
        taught = {it: self._by_examples(it, request, it.shots) for it in request.questions}
        # Examples that are all of other sensors leave the words to be judged after all.
        questions = [
            replace(it, plan=replace(it.plan, taught=False))
            if not (taught[it] or self._reads or it.plan.obstacle)
            else it
            for it in request.questions
        ]
        asked = [it for it in questions if it.plan.is_asked(reads=self._reads)]
        is_needed = asked or request.context == SPEECH
        answer = self._by_model(request.narrowed(asked), ask) if is_needed else Answer()
        found = {it.watch: it for it in answer.sighting.verdicts}
        sights: dict[str, Sight] = {}
        for question in (it for it in questions if it.plan.is_counted(reads=self._reads)):
            for at in question.shots:
                if (shot := request.shots[at]).source not in sights:
                    sights[shot.source] = self._detector.follow(request.t, shot, request.images[at])
                    self.on_objects(shot, sights[shot.source].objects)
            shots = [request.shots[at] for at in question.shots]
            found[question.watch] = _counted(question, [(it, sights[it.source]) for it in shots])
        verdicts = [_overruled(it, found.get(it.watch), taught[it]) for it in request.questions]
        return self._merged(request, answer, tuple(filter(None, verdicts)))

    def _by_model(self, request: ModelRequest, ask: Ask) -> Answer:
        if self._reads:
            return ask(request)
        # An absence that is open is a presence that is not, so hysteresis favours the right side.
        positives = tuple(
            replace(it, text=for_scoring(it.plan) or it.text, open=it.open != it.plan.negated)
            for it in request.questions
        )
        answer = ask(replace(request, questions=positives))
        negated = {it.watch for it in positives if it.plan.negated}
        verdicts = tuple(
            Verdict(it.watch, not it.met, 1 - it.score) if it.watch in negated else it
            for it in answer.sighting.verdicts
        )
        return replace(answer, sighting=replace(answer.sighting, verdicts=verdicts))

    def _by_examples(
        self, question: Question, request: ModelRequest, positions: Iterable[int]
    ) -> list[Verdict]:
        """One for each picture on which they have something to say."""
        verdicts = []
        for at in positions if question.plan.examples else ():
            shot, image = request.shots[at], request.images[at]
            said = self._examples.judge(
                question.text, image, shot.source, shot.region, shot.polygon
            )
            if said:
                verdict = Verdict(question.watch, bool(said.met), said.score, shot.source)
                verdicts.append(replace(verdict, unknown=said.met is None, note=said.reason))
        return verdicts

    def _merged(
        self, request: ModelRequest, answer: Answer, verdicts: tuple[Verdict, ...]
    ) -> Answer:
        sighting = replace(answer.sighting, verdicts=verdicts)
        if verdicts and not (self._reads and sighting.summary):
            timed = {it.watch for it in request.questions if it.plan.lasting_s}
            summary = "; ".join(_told(it, timed=it.watch in timed) for it in verdicts)
            salience = max(it.score for it in verdicts)
            sighting = replace(sighting, summary=summary, salience=salience)
        if not all(it.settled for it in verdicts):
            sighting = replace(sighting, next_look_s=AT_ONCE_S)
        return replace(answer, sighting=sighting)

    def _confirm(self, request: ModelRequest, question: Question, ask: Ask) -> Answer:
        """On the glanced frames and any later ones, by the plan that Glance went by."""
        plan, moments = question.plan, [shot.moment for shot in request.shots]
        glanced = tuple(at for at, it in enumerate(moments) if it is Moment.GLANCED)
        judged = tuple(at for at, it in enumerate(moments) if it is not Moment.BEFORE)
        taught = self._by_examples(question, request, glanced)
        verdict = _overruled(replace(question, shots=glanced), None, taught)
        if verdict and (taught or plan.obstacle):
            return _said(question, verdict.met, verdict.note)
        if judged and replace(plan, taught=False).is_counted(reads=self._reads):
            counts = [self._recount(question, request, it) for it in (Moment.GLANCED, Moment.AFTER)]
            notes = ", then ".join(it.note for it in counts if it)
            return _said(question, all(it.met for it in counts if it), notes)
        statement = for_scoring(plan)
        if self._reads or (statement in ("", question.text) and not plan.negated):
            return ask(request)
        if plan.negated and judged:
            return self._confirm_absence(request, replace(question, shots=judged), ask)
        answer = ask(replace(request, questions=(replace(question, text=statement),)))
        said = _said(question, answer.judgement.speak, answer.judgement.reason)
        return replace(answer, judgement=said.judgement)

    def _recount(self, question: Question, request: ModelRequest, moment: Moment) -> Verdict | None:
        frames = zip(request.shots, request.images, strict=True)
        sights = [
            (it, self._detector.recall(it, image)) for it, image in frames if it.moment is moment
        ]
        return _counted(question, sights) if sights else None

    def _confirm_absence(self, request: ModelRequest, question: Question, ask: Ask) -> Answer:
        """No frame may show it, so they are put to the model as one glance."""
        glance = replace(request, role=Role.GLANCE, task=Task.GLANCE).narrowed([question])
        answer = self._by_model(glance, ask)
        (verdict,), frames = answer.sighting.verdicts, len(question.shots)
        reason = (
            f'P(yes) of "{question.plan.ask}" is at most {1 - verdict.score:.2f} '
            f"over {frames} frame{'s' * (frames > 1)}"
        )
        said = _said(question, verdict.met, reason)
        return Answer(answer.tokens_in, answer.tokens_out, judgement=said.judgement)


def _counted(question: Question, sights: Sequence[tuple[Shot, "Sight"]]) -> Verdict:
    """Cameras may see the same thing, so the count is that of the one which sees most."""
    plan = question.plan
    each = [(it.source, sight.count(plan.count, it.region, it.polygon)) for it, sight in sights]
    source, objects = max(each, key=lambda it: len(it[1]))
    met = plan.admits(len(objects))
    return Verdict(
        question.watch,
        met,
        float(met),
        "" if plan.is_absence else source,
        note=f"{len(objects)} counted",
        tracks=tuple(it.id for it in objects),
        settled=all(sight.is_settled(plan.count) for _, sight in sights),
    )


def _overruled(question: Question, found: Verdict | None, taught: list[Verdict]) -> Verdict | None:
    """One camera is enough to meet a presence or to refute an absence. The reverse takes all."""
    plan = question.plan
    known = [it for it in taught if not it.unknown]
    if decisive := [it for it in known if it.met != plan.is_absence]:
        return decisive[0]
    if plan.taught and taught:
        unknown = [it for it in taught if it.unknown]
        return unknown[0] if unknown and (plan.is_absence or not known) else known[0]
    if known and (len(known) == len(question.shots) or (found and found.source == known[0].source)):
        return known[0]
    if plan.taught and not found:
        return Verdict(question.watch, False, unknown=True, note="no example is of this sensor")
    return found


def _told(verdict: Verdict, *, timed: bool) -> str:
    yes = "holds now" if timed else "yes"
    word = "unknown" if verdict.unknown else yes if verdict.met else "no"
    return f"{verdict.watch}: {word}" + (verdict.note and f" ({verdict.note})")


def _said(question: Question, speak: bool, reason: str) -> Answer:
    text = f"Heads up: {question.text.rstrip('.?!')}." if speak else ""
    return Answer(judgement=Judgement(speak, text, reason))
