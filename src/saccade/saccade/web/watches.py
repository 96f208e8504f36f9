"""The watches as the page lists and edits them. Only the kept ones are in a file."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from saccade.home import watch_file
from saccade.models import watch_checks
from saccade.models.watch_plans import read_as
from saccade.web.run_state import RunState
from saccade.web.views import Json
from saccade_core.attention.events import Today, Verdict, Watch
from saccade_core.attention.plan import duration_text
from saccade_core.attention.wording import read_plan
from saccade_core.errors import BadInput


def listed(run_state: RunState, of_this_run: Sequence[str], kept: Sequence[Watch]) -> list[Json]:
    passing = [Watch(text) for text in of_this_run]
    return [
        *(_told(watch, run_state) | {"kept": False} for watch in passing),
        *(_told(it, run_state) | {"kept": True} for it in kept if it.name not in of_this_run),
    ]


def _told(watch: Watch, run_state: RunState) -> Json:
    placed = next(
        (it for it in run_state.attention.watches if _is_placed(watch, it, run_state)), None
    )
    name = placed.name if placed else watch.name
    verdicts = run_state.percept.verdicts if run_state.percept else ()
    verdict = next((it for it in verdicts if it.watch == name), None)
    today = run_state.today or Today(time.time() - run_state.now)
    attention = run_state.attention
    known = placed or replace(
        watch, plan=watch.plan if watch.plan.stated else read_plan(watch.text)
    )
    refusal = watch_checks.refusal(known, attention.scorers, attention.sources)
    if refusal:
        state = "refused"
    elif watch.snoozed_until_unix_s > time.time():
        state = "snoozed"
    elif not run_state.attention.glance:
        state = "Glance is off"
    elif not placed:
        state = "not in force"
    elif watch.rests(today, run_state.now):
        state = "quiet hours"
    elif verdict and verdict.unknown:
        state = "unknown"
    elif run_state.percept and verdict:
        state = "met" if name in run_state.percept.watches else "not met"
    else:
        state = "not asked yet"
    return {
        "name": watch.name,
        "in_run": placed and placed.name,
        "text": watch.text,
        "sensor": placed.sensor if placed else watch.sensor,
        "region": watch.region,
        "quiet": watch_file.quiet_text(watch),
        "snoozed_until_unix_s": watch.snoozed_until_unix_s,
        "state": state,
        "refusal": refusal,
        "read_as": "" if refusal else read_as(known, reads=attention.glance_traits.reads),
        "note": _note(verdict, known) if verdict and state.endswith(("met", "unknown")) else "",
        "score": verdict.score if verdict and state.endswith("met") else None,
        "alerts": run_state.alerts[name],
    }


def _note(verdict: Verdict, watch: Watch) -> str:
    timing = verdict.met and verdict.held_s < watch.plan.lasting_s
    held = f"has held for {duration_text(max(1, round(verdict.held_s)))}" * timing
    return ", ".join(filter(None, (verdict.note, held)))


def _is_placed(written: Watch, placed: Watch, run_state: RunState) -> bool:
    """A run names a watch's sensor, where the file may give its spec or, with a region, none."""
    source, polygon = run_state.source(placed.sensor), written.plan.polygon
    spellings = {
        placed.sensor,
        source.spec if source else "",
        *[""] * bool(written.region or polygon),
    }
    same = (written.text, written.region, polygon) == (
        placed.text,
        placed.region,
        placed.plan.polygon,
    )
    return same and written.sensor in spellings


def add(home: Path, watch: Watch) -> None:
    with watch_file.editing(home) as edit:
        edit.add(watch)


def snooze(home: Path, name: str, for_s: float) -> None:
    """0 wakes it."""
    until = watch_file.local_time(time.time() + for_s)
    with watch_file.editing(home) as edit:
        edit.snooze(_position(name, edit), until if for_s else None)


def remove(home: Path, name: str) -> None:
    with watch_file.editing(home) as edit:
        edit.remove(_position(name, edit))


def _position(name: str, edit: watch_file.Edit) -> int:
    """By name, as the file may have changed since the page listed it."""
    names = [watch.name for watch in edit.watches]
    if name not in names:
        raise BadInput(f'"{name}" is no kept watch: it was removed, or it came with --watch')
    return names.index(name)
