"""Adds, changes, snoozes and removes kept watches. Duplicates go together. All raise `BadInput`."""

import time
from collections.abc import Callable
from pathlib import Path

import tomlkit

from saccade.editing.change_log import ChangeLog, LoggedChange
from saccade.editing.rule_form import Fields, set_fields
from saccade.home import files, watch_file
from saccade.models import roles, watch_checks
from saccade.settings import Settings
from saccade_core.attention.duplicate_watches import identity
from saccade_core.attention.events import Watch
from saccade_core.attention.plan import duration_text
from saccade_core.errors import BadInput, quoted
from saccade_core.observations import Source

WHERE = "the watch"


def rewrite(home: Path, change: Callable[[str], str]) -> tuple[str, str]:
    """Only with a text that reads back. Gives the text before and after."""
    path = home / watch_file.NAME

    def checked(text: str) -> str:
        watch_file.parse(path, text := change(text))
        return text

    with files.locked(home):
        return files.edit(path, checked)


def drafted(settings: Settings, fields: Fields, sources: tuple[Source, ...] = ()) -> Watch:
    """From the keys of a `[[watch]]`, if this agent can judge it."""
    table = tomlkit.table()
    set_fields(table, fields | {"text": watch_file.checked_text(str(fields.get("text", "")))})
    try:
        (watch,) = watch_file.parse(Path(WHERE), "[[watch]]\n" + table.as_string())
    except BadInput as error:
        raise BadInput(str(error).partition(": ")[2]) from None
    able = [it for it in sources if not watch.sensor or it.is_called(watch.sensor)]
    if sources and not able:
        raise BadInput(f"{quoted(watch.sensor)} is no sensor of this agent")
    shown = next((it for it in able if it.pictured), None)
    if shown and (cause := watch_checks.misfit(watch, shown, settings)):
        raise BadInput(cause)
    roles.check_watches([watch], settings, sources)
    return watch


def refuse_duplicate(settings: Settings, watch: Watch, but: str = "") -> None:
    """`but` names the kept watch that it is to replace."""
    path = Path(settings.home, watch_file.NAME)
    edit = watch_file.Edit(path, files.read(path))
    edit.refuse_duplicate(watch, _positions(but, edit) if but else ())
    if not but and identity(watch) in (identity(Watch(it)) for it in settings.watch):
        raise BadInput("this run has that watch already, from --watch")


def add(
    settings: Settings, fields: Fields, sources: tuple[Source, ...] = (), by: str = "the page"
) -> LoggedChange:
    watch = drafted(settings, fields, sources)
    refuse_duplicate(settings, watch)
    return _edited(settings, f"Added the watch {quoted(watch.text)}", lambda it: it.add(watch), by)


def change(
    settings: Settings, name: str, fields: Fields, sources: tuple[Source, ...] = ()
) -> LoggedChange:
    """Only the keys in `fields`, so that an edit of its other keys meanwhile stands."""

    def changed(edit: watch_file.Edit) -> None:
        own = _positions(name, edit)
        for position in own:
            watch = drafted(
                settings, watch_file.fields_of(edit.watches[position]) | fields, sources
            )
            edit.refuse_duplicate(watch, but=own)
            set_fields(edit.table(position), fields)
        if "text" in fields:  # duplicates would now be the very same
            for position in reversed(own[1:]):
                edit.remove(position)

    return _edited(settings, f"Changed {_called(settings, name)}", changed)


def snooze(settings: Settings, name: str, for_s: float) -> LoggedChange:
    """0 wakes it."""
    until = watch_file.local_time(time.time() + for_s) if for_s else None

    def snoozed(edit: watch_file.Edit) -> None:
        for position in _positions(name, edit):
            edit.snooze(position, until)

    called = _called(settings, name)
    rests = f"Snoozed {called} for {duration_text(for_s)}"
    return _edited(settings, rests if for_s else f"Woke {called}", snoozed)


def remove(settings: Settings, name: str) -> LoggedChange:
    """Its examples stay, and serve it again if it is added again."""

    def removed(edit: watch_file.Edit) -> None:
        for position in reversed(_positions(name, edit)):
            edit.remove(position)

    return _edited(settings, f"Removed {_called(settings, name)}", removed)


def _called(settings: Settings, name: str) -> str:
    """By its words, without the numbers of its place."""
    kept = watch_file.read(Path(settings.home))
    return f"the watch {quoted(next((it.text for it in kept if it.name == name), name))}"


def _positions(name: str, edit: watch_file.Edit) -> list[int]:
    """By name, as the file may have changed since the page listed it."""
    named = {identity(it) for it in edit.watches if it.name == name}
    if not named:
        raise BadInput(f"{quoted(name)} is no kept watch: it was removed, or it came with --watch")
    return [at for at, it in enumerate(edit.watches) if identity(it) in named]


def _edited(
    settings: Settings,
    summary: str,
    change: Callable[[watch_file.Edit], None],
    by: str = "the page",
) -> LoggedChange:
    home = Path(settings.home)
    path = home / watch_file.NAME

    def changed(text: str) -> str:
        change(edit := watch_file.Edit(path, text))
        return edit.text

    return ChangeLog(home).record_file("watches", summary, path, rewrite(home, changed), by=by)
