"""Checks each change that Reflect wants, and makes those that pass."""

from pathlib import Path

from saccade.home.memory import Memory
from saccade.learning.learned_rules import LearnedRules
from saccade_core.attention.events import Proposal
from saccade_core.errors import BadInput
from saccade_core.learning import vetting
from saccade_core.learning.events import Change, Lesson
from saccade_core.observations import Source
from saccade_core.rules import State, Table, check_sources
from saccade_core.rules.privacy import is_local_only

BY = "reflect"
PROVEN_CONFIDENCE = 0.8


class Lessons:
    def __init__(self, home: Path) -> None:
        self._home = home
        self.learned_rules, self.memory = LearnedRules(home), Memory(home)

    def apply(self, lesson: Lesson, running: Table, sources: tuple[Source, ...]) -> str:
        """Says what was done, if that is worth a word. Raises `BadInput` with the refusal."""
        rule_id, reason = lesson.subject, lesson.reason
        match lesson.kind:
            case Change.NOTE:
                return f"noted in memory/{self.memory.note(lesson.subject, lesson.text)}"
            case Change.PROPOSE:
                done = self._propose(lesson, running, sources)
            case Change.PROMOTE if not self.learned_rules.was_rolled_back(rule_id):
                self.learned_rules.approve(rule_id, by=BY, evidence=reason)
                done = f"is live: {reason}"
            case Change.SUSPEND:
                self.learned_rules.suspend(rule_id, reason, by=BY)
                done = f"is suspended: {reason}"
            case Change.RETIRE:
                self.learned_rules.retire(rule_id, reason, by=BY)
                done = f"is retired: {reason}"
            case _:
                self.learned_rules.score(rule_id, lesson.judged, lesson.helped, reason)
                done = reason and f"{reason}. To let it act: saccade rules approve {rule_id}"
        self.list_proven(sources)
        return done

    def list_proven(self, sources: tuple[Source, ...]) -> None:
        self.memory.list_rules(
            f"{it.id}: {it.rule.action.text} had the expected outcome {it.score.helped} times "
            f"of {it.score.judged}. {it.rule.note}".strip()
            for it in self.learned_rules.learned()
            if it.state is State.LIVE and it.score.confidence > PROVEN_CONFIDENCE
            if not is_local_only(it.rule, sources)
        )

    def _propose(self, lesson: Lesson, running: Table, sources: tuple[Source, ...]) -> str:
        from saccade.learning import bag_backtest

        draft = vetting.drafted(Proposal(lesson.subject, lesson.text), running.gauges, sources)
        (rule,) = draft.rules
        vetting.check_action(rule)
        vetting.check_fit(draft, running)
        if is_local_only(rule, sources):
            raise BadInput("it reads a sensor that is not shown to you: name its source")
        if doubts := check_sources(draft, sources) or [it for it in draft.warnings if "?" in it]:
            raise BadInput(doubts[0])
        tested = bag_backtest.backtest(rule, draft, bag_backtest.latest_parts(self._home), sources)
        if tested.objection:
            raise BadInput(f"the backtest failed: {tested.objection}")
        report = tested.report()
        self.learned_rules.admit(draft, lesson.reason, evidence="\n".join(report), by=BY)
        return f"is in shadow; {'; '.join(report)}"
