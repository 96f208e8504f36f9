"""The watches as the page lists and edits them. Only the kept ones are in a file."""

import time
from collections.abc import Sequence
from pathlib import Path

from saccade import watch_checks, watch_file
from saccade.web.story import Story
from saccade.web.telling import Json
from saccade_core.attention.events import Today, Watch
from saccade_core.errors import BadInput


def listed(story: Story, of_this_run: Sequence[str], kept: Sequence[Watch]) -> list[Json]:
    passing = [Watch(text) for text in of_this_run]
    return [
        *(_told(watch, story) | {"kept": False} for watch in passing),
        *(_told(it, story) | {"kept": True} for it in kept if it.name not in of_this_run),
    ]


def _told(watch: Watch, story: Story) -> Json:
    placed = next((it for it in story.attention.watches if _is_placed(watch, it, story)), None)
    name = placed.name if placed else watch.name
    verdicts = story.percept.verdicts if story.percept else ()
    verdict = next((it for it in verdicts if it.watch == name), None)
    today = story.today or Today(time.time() - story.now)
    refusal = watch_checks.refusal(watch, story.attention.scorers, story.attention.sources)
    if refusal:
        state = "refused"
    elif watch.snoozed_until_unix_s > time.time():
        state = "snoozed"
    elif not story.attention.glance:
        state = "Glance is off"
    elif not placed:
        state = "not in force"
    elif watch.rests(today, story.now):
        state = "quiet hours"
    elif story.percept and verdict:
        state = "met" if name in story.percept.watches else "not met"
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
        "score": verdict.score if verdict and state.endswith("met") else None,
        "alerts": story.alerts[name],
    }


def _is_placed(written: Watch, placed: Watch, story: Story) -> bool:
    """A run names a watch's sensor, where the file may give its spec or, with a region, none."""
    source = story.source(placed.sensor)
    spellings = {placed.sensor, source.spec if source else "", *[""] * bool(written.region)}
    same = (written.text, written.region) == (placed.text, placed.region)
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
