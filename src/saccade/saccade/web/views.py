"""The parts of a run's state that the page and the report both show, as JSON for their scripts."""

import statistics
from collections.abc import Mapping

from saccade.web import sightings
from saccade.web.plots import guarded_by
from saccade.web.routing import Json
from saccade.web.run_state import RuleCounts, RunState
from saccade_core.attention.lines import cut
from saccade_core.commands import Origin
from saccade_core.rules import Rule, Table
from saccade_core.rules.describing import trigger_in_words
from saccade_core.senses.events import Signal

MAX_RULES = 200
LINE_CHARACTERS = 300


def brief(line: Signal) -> str:
    return cut(sightings.in_words(line), LINE_CHARACTERS)


def plots(run_state: RunState, since: int) -> Json:
    return run_state.traces.plots(since)


def rules(run_state: RunState) -> Json:
    return rule_list(run_state.table, run_state.firings)


def rule_list(table: Table, firings: Mapping[str, RuleCounts]) -> Json:
    """Of a very long table, the learned ones and those that have fired."""
    chosen = list(table.rules)
    if len(chosen) > MAX_RULES:
        chosen.sort(key=lambda it: (it.origin is Origin.USER, it.name not in firings))
    shown = [_rule(rule, firings.get(rule.name, RuleCounts())) for rule in chosen[:MAX_RULES]]
    return {"shown": shown, "more": len(chosen) - len(shown)}


def _rule(rule: Rule, firings: RuleCounts) -> Json:
    return {
        "name": rule.name,
        "when": trigger_in_words(rule),
        "action": rule.action.text,
        "sends_input": bool(rule.action.devices),
        "learned": rule.origin is Origin.LEARNED,
        "tripwire": bool(guarded_by(rule)),
        "state": rule.state if rule.enabled else "off",
        "note": rule.note,
        "fired": firings.fired,
        "performed": firings.performed,
    }


def models(run_state: RunState) -> list[Json]:
    return [
        {
            "role": role,
            "backend": it.backend,
            "calls": it.calls,
            "failed": it.failed,
            "tokens": it.tokens,
            "error": it.error,
            "median_s": statistics.median(it.latencies_s) if it.latencies_s else None,
            "worst_s": max(it.latencies_s, default=None),
        }
        for role, it in run_state.calls.items()
    ]
