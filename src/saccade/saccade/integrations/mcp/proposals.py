"""The tools `check_rule`, `backtest_rule`, `propose_rule` and `add_watch`."""

import math
import shlex
import time
from typing import TYPE_CHECKING, Any

from saccade.bag.reader import Bag
from saccade.editing.rule_drafts import Checked, Draft, check
from saccade.integrations.mcp import BY
from saccade.integrations.mcp.session import Session, window_of
from saccade.integrations.mcp.side_channels import refuse_side_channels
from saccade.learning.learned_rules import LearnedRules
from saccade_core import clx
from saccade_core.attention.events import Proposal, Role, Watch
from saccade_core.errors import BadInput, quoted
from saccade_core.learning import editing, vetting
from saccade_core.observations import Kind
from saccade_core.rules import Rule, State, Table, parse_table
from saccade_drivers.incident_json import iso_time
from saccade_drivers.program import program

if TYPE_CHECKING:
    from saccade.editing.trial import Trial

MOST_WAITING = 10  # so that Reflect keeps its room, and the user can read them all
LEAST_REPEAT_S = 1.0  # a shadow rule's commands still queue with the real ones
DAY_S = 86_400
_INERT_VERBS = frozenset({"v", "look", "w"})


def check_rule(session: Session, text: str) -> dict[str, Any]:
    checked = check(session.as_run, Draft(text=text), session.sources)
    for rule in checked.rules:
        _check_shared(session, rule)
    return {
        "valid": not checked.errors,
        "errors": [*map(str, checked.errors)],
        "warnings": [*map(str, checked.warnings)],
        "rules": [editing.text_of(rule, checked.table) for rule in checked.rules],
    }


def backtest_rule(session: Session, text: str, since: str, until: str) -> dict[str, Any]:
    rule, checked = _one_rule(session, text)
    window = window_of(since, until)
    since_s = 0.0 if window.since_ns == -math.inf else window.since_ns / 1e9
    trial = _tried(session, rule, checked.table, since_s, min(window.until_ns / 1e9, time.time()))
    firings = ((it.run, it.t, iso_time(round(it.unix_s * 1e9))) for it in trial.firings)
    return {
        "summary": trial.summary(),
        **{name: getattr(trial, name) for name in ("fired", "recorded_s", "judged_s", "caveats")},
        "firings": [{"run": run, "t": round(t, 3), "time": when} for run, t, when in firings],
        "warnings": [*map(str, checked.warnings)],
    }


def propose_rule(session: Session, text: str, reason: str) -> dict[str, Any]:
    running = session.table
    given, checked = _one_rule(session, text)
    if not given.id:
        raise BadInput('give the rule an id, such as id = "low_battery"')
    waiting = [it.name for it in running.rules if it.proposed_by and it.state is not State.LIVE]
    if len(waiting) >= MOST_WAITING:
        raise BadInput(f"{', '.join(waiting)} wait already: ask the user to approve or reject them")
    if given.repeats_each_reading or 0 < given.repeat_s < LEAST_REPEAT_S:
        raise BadInput("a proposal may repeat once a second at most: let the user add this one")
    proposal = Proposal(given.id, text)
    draft = vetting.drafted(proposal, running.gauges, session.sources, proposed_by=BY)
    (rule,) = draft.rules
    vetting.check_action(rule)
    vetting.check_fit(draft, running)
    *others, live = session.rule_files  # its gauges are renamed, and may clash only now
    parse_table((*others, editing.with_learned(live, rule, draft)))
    evidence = _tried(session, rule, draft, time.time() - DAY_S, time.time()).summary()
    reason = f"Proposed by {BY}: {' '.join(reason.split())}"
    LearnedRules(session.home.path).admit(draft, reason, evidence=evidence, by=BY)
    home = shlex.quote(str(session.home.path))
    return {
        "id": rule.id,
        "state": "shadow: it waits for approval, and its firings are only logged",
        "rule": editing.text_of(rule, draft),
        "backtest": evidence,
        "warnings": [*map(str, checked.warnings)],
        "next": f"The user approves it on the page, or with: {program()} rules approve {rule.id} "
        f"--home {home}",
    }


def _one_rule(session: Session, text: str) -> tuple[Rule, Checked]:
    """An id that is taken is an error, so no proposal can replace a rule."""
    checked = check(session.as_run, Draft(text=text), session.sources)
    if checked.errors:
        raise BadInput("; ".join(map(str, checked.errors)))
    if len(checked.rules) != 1:
        raise BadInput(f"this takes one [[rule]], and got {len(checked.rules)}: call it for each")
    _check_shared(session, checked.rules[0])
    return checked.rules[0], checked


def _check_shared(session: Session, rule: Rule) -> None:
    refuse_side_channels([rule], session.settings)
    if session.withholds(rule, session.sources, dict(session.settings)):
        raise BadInput(
            f"rule {rule.name} may read a local-only sensor, which the user keeps from every "
            "assistant: give its gauges another `source`"
        )


def _tried(session: Session, rule: Rule, table: Table, since_s: float, until_s: float) -> "Trial":
    from saccade.editing.trial import what_if

    def skip(bag: Bag) -> str:
        hidden = session.withholds(rule, bag.sources, bag.settings)
        return f"run {bag.run_id} is left out: the rule reads what is masked or local-only" * hidden

    def report(trial: "Trial") -> None:
        session.progress(trial.share_done, "reading the recordings")

    home = session.home.path
    return what_if(home, table, rule, since_s, until_s, skip=skip, on_progress=report)


def add_watch(session: Session, text: str, sensor: str) -> dict[str, Any]:
    from saccade.editing import watch_edits
    from saccade.models import roles, watch_plans

    settings, sources = session.as_run, session.sources if session.agent else ()
    fields = {"text": text} | ({"sensor": sensor} if sensor else {})
    watch = watch_edits.drafted(settings, fields, sources)
    scorers = roles.scorers(settings)
    if route := _route_to_input(session, watch, glance_reads=Role.GLANCE not in scorers):
        raise BadInput(f"{route}. So only the user can add this watch, with `saccade watch add`")
    watch_edits.add(settings, fields, sources, by=BY)
    if not session.agent:
        state = "No agent runs: the next one will watch for it"
    elif settings.backend_of(Role.GLANCE)[0] == "off":
        state = "It is kept, but NOT watched: the running agent has Glance off"
    else:
        state = "The running agent takes it up by itself"
    read_as = watch_plans.read_as(watch_plans.planned(watch, settings), reads=not scorers)
    return {"added": watch.name, "read_as": read_as or None, "note": state}


def _route_to_input(session: Session, watch: Watch, *, glance_reads: bool) -> str:
    """A watch's words reach rules that name it, and the prompts of every model that reads."""
    settings = session.as_run
    if settings.model_input:
        return "a model's input is allowed here (model_input), and a watch's words could steer it"
    asks_a_model = settings.backend_of(Role.REFLECT)[0] not in ("local", "off")
    if settings.approve_learned_input and asks_a_model:
        return "a model's rules go live here unapproved, and a watch's words could steer it"
    names = {watch.name.casefold(), watch.text.casefold()}
    for rule in session.table.enabled_rules:
        read = {it.probe.text.casefold() for it in rule.measured if it.probe.kind is Kind.WATCH}
        if rule.state is not State.LIVE or clx.verbs(rule.action.script) <= _INERT_VERBS:
            continue
        if names & read:
            return f"the rule {quoted(rule.name)} would send input whenever this watch is met"
        if read and glance_reads:
            return f"the rule {quoted(rule.name)} sends input on a watch that this one could sway"
    return ""
