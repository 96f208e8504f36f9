"""What the page can change. All of it goes through the home's files, which the agent follows."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, Field

from saccade.home.folder import rule_files
from saccade.home.watch_file import MAX_SNOOZE_S, checked_text
from saccade.learning.learned_rules import LearnedRules
from saccade.models import roles
from saccade.settings import Settings
from saccade.web import drafts, feedback, watches
from saccade.web.api import EXPIRED, Api, row_of
from saccade.web.views import Json
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Region, Source
from saccade_core.rules import RuleFile, check_sources, parse_table
from saccade_core.rules.parsing.values import one_line

DRAFT = "the new rule"


class _NewWatch(BaseModel):
    text: str
    source: str = ""
    region: Region | None = None


class _Named(BaseModel):
    name: str


class _Snooze(_Named):
    for_s: float = Field(ge=0, le=MAX_SNOOZE_S)


class _Approval(_Named):
    text: str  # as the person read it


class _Comment(BaseModel):
    comment: str = Field("", max_length=500)


class _Wrong(_Comment):
    row: int


class _Missed(_Comment):
    digest: str = ""
    watch: str = ""


class Edits:
    """Each takes a request's JSON, and says what it did or raises `BadInput`."""

    def __init__(self, api: Api, settings: Settings) -> None:
        self._api, self._settings, self._home = api, settings, Path(settings.home)
        self._learned_rules = LearnedRules(self._home)
        self.by_name: dict[str, Callable[[bytes], Json]] = {
            "add-watch": self._add_watch,
            "snooze-watch": self._snooze_watch,
            "remove-watch": self._remove_watch,
            "add-rule": self._add_rule,
            "approve-rule": self._approve_rule,
            "reject-rule": self._reject_rule,
            "wrong": self._mark_wrong,
            "hold-past": self._hold_past,
            "missed": self._mark_missed,
        }

    def _add_watch(self, body: bytes) -> Json:
        asked = _NewWatch.model_validate_json(body)
        if asked.region:
            drafts.check_region(asked.region, self._api.history(asked.source)[-1])
        elif asked.source and asked.source not in (it.name for it in self._sources()):
            raise BadInput(f'"{asked.source}" is no sensor of this run')
        if not asked.source and one_line(asked.text) in self._settings.watch:
            raise BadInput("this run has that watch already")
        watch = Watch(checked_text(asked.text), asked.source, asked.region)
        roles.check_watches([watch], self._settings, tuple(self._sources()))
        watches.add(self._home, watch)
        return self._done("The watch is added, and kept for later runs.")

    def _snooze_watch(self, body: bytes) -> Json:
        asked = _Snooze.model_validate_json(body)
        watches.snooze(self._home, asked.name, asked.for_s)
        return self._done("The watch is snoozed." if asked.for_s else "The watch is awake.")

    def _remove_watch(self, body: bytes) -> Json:
        watches.remove(self._home, _Named.model_validate_json(body).name)
        return self._done("The watch is removed.")

    def _add_rule(self, body: bytes) -> Json:
        draft = drafts.RuleDraft.model_validate_json(body)
        drafts.check_region(draft.region, self._api.history(draft.source)[-1])
        # With the `--rules` file too: a clash with that would keep the next run from starting.
        files = rule_files(self._settings).read()
        table = parse_table(files)
        if draft.id in {it.name for it in table.rules} | {it.name for it in table.gauges}:
            raise BadInput(f'a rule or a gauge is called "{draft.id}" already: choose another name')
        try:
            check_sources(parse_table((*files, RuleFile(DRAFT, draft.text()))), self._sources())
        except BadInput as error:
            place, _, cause = str(error).partition(": ")
            raise BadInput(cause if place.startswith(DRAFT) else str(error)) from None
        self._learned_rules.add_own(draft.text(), "drawn on the page")
        return self._done(f"The rule {draft.id} is saved in {self._learned_rules.path}.")

    def _approve_rule(self, body: bytes) -> Json:
        asked = _Approval.model_validate_json(body)
        if (asked.name, asked.text) not in (
            (it.id, it.text) for it in self._learned_rules.learned()
        ):
            self._api.files_changed()
            raise BadInput(f"{asked.name} has changed since the page showed it: read it again")
        self._learned_rules.approve(asked.name)
        return self._done(f"The rule {asked.name} is live.")

    def _reject_rule(self, body: bytes) -> Json:
        name = _Named.model_validate_json(body).name
        self._learned_rules.retire(name, "rejected on the page")
        return self._done(f"The rule {name} is retired. `saccade rules rollback` brings it back.")

    def _mark_wrong(self, body: bytes) -> Json:
        asked = _Wrong.model_validate_json(body)
        with self._api.reading() as run_state:
            if (row := row_of(run_state, asked.row)).marked:
                raise BadInput("this is marked as wrong already")
            correction = feedback.of_row(row)
        told = self._keep(correction, asked.comment)
        with self._api.reading() as run_state:
            row.marked = True
            run_state.touch(row)
        return told

    def _hold_past(self, body: bytes) -> Json:
        frames = self._api.history(_Named.model_validate_json(body).name)
        self._api.held = {frame.digest: frame for frame in frames}
        with self._api.reading() as run_state:
            now = max(run_state.now, frames[-1].t)
        return {"frames": [{"digest": it.digest, "offset_s": it.t - now} for it in frames]}

    def _mark_missed(self, body: bytes) -> Json:
        asked = _Missed.model_validate_json(body)
        if not (frame := self._api.frame(asked.digest)) and asked.digest:
            raise BadInput(EXPIRED)
        with self._api.reading() as run_state:
            correction = feedback.of_miss(run_state, frame, asked.watch)
        return self._keep(correction, asked.comment)

    def _keep(self, correction: feedback.Correction, comment: str) -> Json:
        path = feedback.keep(self._home, self._settings.run_id, correction, comment)
        told = f"Noted in memory, and saved as a case: `saccade eval {path}`"
        with self._api.reading() as run_state:
            attention = run_state.attention
        try:
            if feedback.teach(self._home, self._settings.run_id, correction, attention):
                told += ". The watch goes by it from now on, in pictures like this one."
        except BadInput as error:
            told += f". It is no example, though: {error}"
        return {"told": told}

    def _sources(self) -> tuple[Source, ...]:
        with self._api.reading() as run_state:
            return run_state.run.sources

    def _done(self, told: str) -> Json:
        self._api.files_changed()
        return {"told": told}
