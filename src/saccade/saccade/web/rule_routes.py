"""The page's requests about rules: list, open, check, preview, try on the past, and change."""

import contextlib
import secrets
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from saccade.editing import rule_drafts, rule_edits, rule_form
from saccade.editing.rule_drafts import Checked, Draft
from saccade.editing.rule_form import RuleForm
from saccade.home import files
from saccade.learning.learned_rules import LearnedRules
from saccade.web import overlay, views
from saccade.web.change_routes import changed
from saccade.web.plots import guarded_by
from saccade.web.routing import Json, Routes
from saccade.web.scene import cameras, scene_of
from saccade.web.site import Site
from saccade.web.trial_process import TrialProcess, TrialTask
from saccade_core.errors import BadInput
from saccade_core.observations import Region, Source
from saccade_core.rules import RuleFile, State, parse_table
from saccade_core.rules.ranges import threshold_faults

if TYPE_CHECKING:
    from saccade.web.previews import Previews

EVIDENCE_PERIOD_S = 10  # reading it takes the learned rules' whole history
MAX_TRIALS = 2  # a further one ends the oldest

routes = Routes()
_trials: dict[str, TrialProcess] = {}


class Opening(BaseModel):
    name: str = ""
    file: str = ""  # without a name: the whole of it


class Edited(Draft):
    form: RuleForm | None = None  # if there is one, `text` is what it was made from

    def draft(self) -> Draft:
        text = rule_form.text_of(self.form, self.text) if self.form else self.text
        return Draft(text=text, base=self.base, file=self.file, whole=self.whole)


class Tried(Edited):
    since_unix_s: float = Field(allow_inf_nan=False)
    until_unix_s: float = Field(allow_inf_nan=False)


class ListedRule(BaseModel):
    name: str
    fingerprint: str


class Paused(ListedRule):
    paused: bool


class Patch(BaseModel):
    source: str
    region: Region


class TrialId(BaseModel):
    id: str


@routes.get("rules")
def listed(site: Site) -> Json:
    """From the files, which the agent follows."""
    scene = scene_of(site)
    paths = [{"path": str(it), "name": it.name} for it in rule_drafts.paths_of(site.settings)]
    told: Json = {"files": paths, "cameras": cameras(scene), "shown": [], "more": 0}
    try:
        saved = rule_drafts.table_files(site.settings)
        table = parse_table(saved)
        learned = _evidence(site.home, saved[-1], time.monotonic() // EVIDENCE_PERIOD_S)
    except BadInput as error:
        return told | {"fault": str(error)}
    firings = {}
    if site.live:
        with site.live.reading() as run_state:
            firings = dict(run_state.firings)
    told |= views.rule_list(table, firings)
    rules = {it.name: it for it in table.rules}
    for each in told["shown"]:
        rule = rules[each["name"]]
        each["fingerprint"] = rule_edits.fingerprint(rule)
        each["evidence"] = learned.get(rule.name)
        each["doubt"] = next((cause for _, cause in threshold_faults(rule)), "")
    for camera in told["cameras"]:
        source = next(it for it in scene.sources if it.name == camera["name"])
        camera["marks"] = overlay.of_rules(table, source, scene.sources, {})
    return told


@lru_cache(maxsize=1)
def _evidence(home: Path, file: RuleFile, period: float) -> dict[str, Json]:
    try:
        learned = LearnedRules(home).learned()
    except BadInput:  # it reads a gauge of the other file, or its history is damaged
        return {}
    return {
        it.id: {"text": it.text, "reason": it.reason, "backtest": it.evidence}
        | it.score.model_dump()
        for it in learned
    }


@routes.get("rules/open")
def opened(site: Site, asked: Opening) -> Json:
    if asked.name:
        draft = rule_drafts.draft_of(site.settings, asked.name)
    else:
        text = files.read(rule_drafts.path_of(site.settings, asked.file))
        draft = Draft(text=text, base=text, file=asked.file, whole=True)
    form = None if draft.whole else rule_form.form_of(draft.text)
    return draft.model_dump() | {"form": form and form.model_dump(mode="json")}


@routes.get("rules/sources")
def sources(site: Site) -> Json:
    """What a new gauge may read."""
    live_topics, names = site.live and site.live.preview_topics, []
    with contextlib.suppress(BadInput):  # which the check of the draft tells
        table = parse_table(rule_drafts.table_files(site.settings))
        of_tripwires = {it.name for rule in table.rules if guarded_by(rule) for it in rule.gauges}
        names = [it.name for it in table.gauges if it.name not in of_tripwires]
    topics = live_topics.topics() if live_topics else {}
    return {"cameras": cameras(scene_of(site)), "topics": topics, "gauges": names}


@routes.post("rules/check", threads="read")
def check(site: Site, asked: Edited) -> Json:
    draft = asked.draft()
    checked = rule_drafts.check(site.settings, draft, scene_of(site).sources)
    form = None if draft.whole else rule_form.form_of(draft.text)
    own = {it.name for it in form.gauges} if form else set()
    others = [it for it in checked.table.rules if it not in checked.rules and not it.guards]
    return {
        "text": draft.text,
        "form": form and form.model_dump(mode="json"),
        "errors": [it._asdict() for it in checked.errors],
        "warnings": [it._asdict() for it in checked.warnings],
        "sends_input": any(it.action.devices for it in checked.rules),
        "shared": {
            name: [it.name for it in others if name in (gauge.name for gauge in it.gauges)]
            for name in own
            if checked.rules
        },
    }


@lru_cache(maxsize=2)  # a preview asks again and again, and a long table is slow to parse
def _checked(site: Site, asked: str, sources: tuple[Source, ...], saved: object) -> Checked:
    return rule_drafts.check(site.settings, Draft.model_validate_json(asked), sources)


def _valid(site: Site, asked: Edited) -> Checked:
    saved = rule_drafts.table_files(site.settings)
    checked = _checked(site, asked.draft().model_dump_json(), scene_of(site).sources, saved)
    if checked.errors or len(checked.rules) != 1:
        raise BadInput(str(checked.errors[0]) if checked.errors else "that takes a single rule")
    return checked


@lru_cache(maxsize=1)
def _previews(site: Site) -> "Previews":
    from saccade.web.previews import Previews  # OpenCV

    return Previews(site.settings)


@routes.post("rules/preview", threads="measure")
def preview(site: Site, asked: Edited) -> Json:
    rule = replace(_valid(site, asked).rules[0], enabled=True, state=State.LIVE)
    return _previews(site).read(
        rule, scene_of(site), site.live.preview_topics if site.live else None
    )


@routes.post("rules/colour", threads="measure")
def colour(site: Site, asked: Patch) -> Json:
    from saccade.web.previews import crop, own_colour

    if not (frames := scene_of(site).frames.get(asked.source)):
        raise BadInput(f'no picture has come from "{asked.source}"')
    return {"colour": own_colour(crop(frames[-1], asked.region))}


@routes.post("rules/trial")
def start_trial(site: Site, asked: Tried) -> Json:
    checked = _valid(site, asked)
    task = TrialTask(
        home=site.home,
        files=checked.files,
        rule=checked.rules[0].name,
        since_unix_s=asked.since_unix_s,
        until_unix_s=asked.until_unix_s,
        sources=scene_of(site).sources,
    )
    while len(_trials) >= MAX_TRIALS:
        _trials.pop(next(iter(_trials))).cancel()
    _trials[trial_id := secrets.token_hex(6)] = TrialProcess(task)
    return {"id": trial_id}


@routes.get("rules/trial")
def trial(site: Site, asked: TrialId) -> Json:
    if not (process := _trials.get(asked.id)):
        raise BadInput("that trial has been ended: try it again")
    return process.latest


@routes.post("rules/trial/cancel")
def cancel_trial(site: Site, asked: TrialId) -> Json:
    if process := _trials.pop(asked.id, None):
        process.cancel()
    return {}


@routes.post("rules/save")
def save(site: Site, asked: Edited) -> Json:
    return changed(rule_edits.save(site.settings, asked.draft(), scene_of(site).sources))


@routes.post("rules/pause")
def pause(site: Site, asked: Paused) -> Json:
    rule, sources = (asked.name, asked.fingerprint), scene_of(site).sources
    return changed(rule_edits.pause(site.settings, *rule, paused=asked.paused, sources=sources))


@routes.post("rules/delete")
def delete(site: Site, asked: ListedRule) -> Json:
    return changed(rule_edits.delete(site.settings, asked.name, asked.fingerprint))


@routes.post("rules/approve")
def approve(site: Site, asked: ListedRule) -> Json:
    return changed(rule_edits.approve(site.settings, asked.name, asked.fingerprint))


@routes.post("rules/retire")
def retire(site: Site, asked: ListedRule) -> Json:
    return changed(rule_edits.retire(site.settings, asked.name))
