"""The learned rules in a home's `rules/live.toml`: every change to them, and its record."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from saccade.home import files
from saccade.learning.rule_history import MAKING, RuleHistory, Version
from saccade_core.attention.events import Proposal
from saccade_core.errors import BadInput
from saccade_core.learning import editing, vetting
from saccade_core.rules import Rule, RuleFile, State, Table, parse_table

USER = "you"
PRUNE_EVERY = 50  # versions


class RuleRecord(BaseModel):
    judged: int = 0  # firings whose outcome is known
    helped: int = 0
    shadow: str = ""  # what it did on probation

    @property
    def confidence(self) -> float:
        """Laplace's rule, so that one success is not yet certainty."""
        return (self.helped + 1) / (self.judged + 2)


class _Scores(BaseModel):
    format_version: Literal[1] = 1
    rules: dict[str, RuleRecord] = {}


@dataclass(frozen=True)
class Learned:
    rule: Rule
    text: str  # with its gauges, as TOML
    reason: str
    evidence: str  # its backtest, or its score on a demonstration
    score: RuleRecord

    @property
    def id(self) -> str:
        return self.rule.name

    @property
    def state(self) -> State:
        return self.rule.state


class LearnedRules:
    """Every method raises `BadInput`, and then has changed nothing."""

    def __init__(self, home: Path) -> None:
        self.path = home / "rules" / "live.toml"
        self.history = RuleHistory(home / "rules" / "history")
        self._scores_path = home / "rules" / "outcomes.json"

    def file(self) -> RuleFile:
        return RuleFile(str(self.path), files.read(self.path))

    def learned(self) -> list[Learned]:
        file, scores = self.file(), self._scores().rules
        rules = editing.learned_rules(file)
        origins: dict[str, Version] = {}
        for version in self.history.newest_first() if rules else ():
            if version.act in MAKING:
                origins = dict.fromkeys(rules.keys() & version.subjects, version) | origins
                if len(origins) == len(rules):
                    break
        return [
            Learned(
                rule,
                editing.text_of(rule, parse_table((file,))),
                origins[name].reason if name in origins else rule.note,
                origins[name].evidence if name in origins else "",
                scores.get(name, RuleRecord()),
            )
            for name, rule in rules.items()
        ]

    def propose(self, proposal: Proposal, *, evidence: str, by: str) -> Version | None:
        """Puts it in shadow, in the place of any learned rule of its id."""
        return self.admit(vetting.drafted(proposal), proposal.reason, evidence=evidence, by=by)

    def admit(self, draft: Table, reason: str, *, evidence: str, by: str) -> Version | None:
        (rule,) = draft.rules
        about = Version(act="propose", by=by, subjects=[rule.id], reason=reason, evidence=evidence)
        version = self._change(about, lambda file: editing.with_learned(file, rule, draft))
        self._rescore(rule.id, lambda _: RuleRecord())
        return version

    def fit(self, drafts: list[Table], reason: str, *, evidence: str) -> Version | None:
        """Tripwires go live at once: they only look, and Glance checks each rest for itself."""

        def change(file: RuleFile) -> RuleFile:
            for draft in drafts:
                file = editing.with_learned(file, replace(draft.rules[0], state=State.LIVE), draft)
            return file

        ids = [draft.rules[0].id for draft in drafts]
        about = Version(act="fit", by="reflect", subjects=ids, reason=reason, evidence=evidence)
        return self._change(about, change)

    def approve(self, rule_id: str, *, by: str = USER, evidence: str = "") -> Version | None:
        about = Version(act="approve", by=by, subjects=[rule_id], evidence=evidence)
        return self._set(about, "state", f'"{State.LIVE}"')

    def suspend(self, rule_id: str, reason: str, *, by: str) -> Version | None:
        about = Version(act="suspend", by=by, subjects=[rule_id], reason=reason)
        return self._set(about, "state", f'"{State.SUSPENDED}"')

    def retire(self, rule_id: str, reason: str, *, by: str = USER) -> Version | None:
        about = Version(act="retire", by=by, subjects=[rule_id], reason=reason)
        return self._change(about, lambda file: editing.without(file, rule_id))

    def score(self, rule_id: str, judged: int, helped: int, shadow: str = "") -> RuleRecord:
        """The table gets the confidence to one decimal, so that it is seldom rewritten."""
        score = self._rescore(
            rule_id,
            lambda it: RuleRecord(
                judged=it.judged + judged, helped=it.helped + helped, shadow=shadow or it.shadow
            ),
        )
        rule = editing.learned_rules(self.file()).get(rule_id)
        if rule and score.judged and abs((rule.confidence or -1) - score.confidence) >= 0.1:
            evidence = f"{score.helped} of {score.judged} firings had the expected outcome"
            about = Version(act="score", by="reflect", subjects=[rule_id], evidence=evidence)
            self._set(about, "confidence", f"{max(0.01, score.confidence):.2f}")
        return score

    def roll_back(self, number: int | None = None, only: str = "") -> Version | None:
        """Makes the learned rules, or `only` that one, what they were in a version; by default,
        before their last change. The user's own rules stay as they are now."""
        number = self._before_last_change(only) if number is None else number
        old = RuleFile(str(self.path), self.history[number].table if number else "")
        wanted = editing.learned_rules(old)
        about = Version(act="rollback", by=USER, reason=f"to version {number}", restores=number)

        def change(file: RuleFile) -> RuleFile:
            now = editing.learned_rules(file)
            differing = [it for it in now | wanted if now.get(it) != wanted.get(it)]
            about.subjects = [it for it in differing if only in ("", it)]
            for name in about.subjects:
                if name in wanted:
                    file = editing.with_learned(file, wanted[name], parse_table((old,)))
                else:
                    file = editing.without(file, name)
            return file

        return self._change(about, change)

    def was_rolled_back(self, rule_id: str) -> bool:
        acts = (it.act for it in self.history.newest_first() if rule_id in it.subjects)
        return next((act for act in acts if act != "score"), "") == "rollback"

    def _before_last_change(self, only: str) -> int:
        """A second rollback goes further back, and does not undo the first."""
        reach = float("inf")
        for version in self.history.newest_first():
            if version.number > reach or (only and only not in version.subjects):
                continue
            if version.restores is not None:
                reach = version.restores
            elif version.act not in ("edit", "add", "score"):
                return version.number - 1
        what = f'"{only}"' if only else "the learned rules"
        raise BadInput(f"{self.path}: the history has no change of {what} left to roll back")

    def _set(self, about: Version, key: str, toml: str) -> Version | None:
        return self._change(about, lambda it: editing.with_value(it, about.subjects[0], key, toml))

    def _change(self, about: Version, change: Callable[[RuleFile], RuleFile]) -> Version | None:
        """None if the table is already so."""

        def checked(text: str) -> str:
            before = RuleFile(str(self.path), text)
            after = change(before)
            editing.check_own_rules_kept(before, after)
            return after.text

        with files.locked(self.path.parent):
            last = next(self.history.newest_first(), None)
            before, after = files.edit(self.path, checked)
            if after == before:
                return None
            if before != (last.table if last else ""):
                self.history.record(Version(act="edit", by=USER, table=before))
            version = self.history.record(about.model_copy(update={"table": after}))
            if version.number // PRUNE_EVERY > (last.number if last else 0) // PRUNE_EVERY:
                self.history.prune(editing.learned_rules(RuleFile(str(self.path), after)))
            return version

    def _scores(self) -> _Scores:
        try:
            return _Scores.model_validate_json(files.read(self._scores_path) or "{}")
        except ValidationError:
            raise BadInput(
                f"{self._scores_path}: is damaged, or of a later format: "
                "delete it and the counts start anew, or upgrade saccade"
            ) from None

    def _rescore(self, rule_id: str, change: Callable[[RuleRecord], RuleRecord]) -> RuleRecord:
        with files.locked(self.path.parent):
            scores = self._scores()
            score = scores.rules[rule_id] = change(scores.rules.get(rule_id, RuleRecord()))
            files.write(self._scores_path, scores.model_dump_json() + "\n", durable=False)
        return score
