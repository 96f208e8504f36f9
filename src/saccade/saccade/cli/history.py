"""`saccade history`."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from saccade.cli import options
from saccade.cli.find import SINCE, UNTIL
from saccade_core.errors import BadInput, quoted, suggestion

if TYPE_CHECKING:
    from saccade.history.entries import Filter
    from saccade.history.index import History

LATEST = 50  # in a terminal, when nothing narrows the list


def history(
    since: Annotated[str | None, Option(metavar="TIME", help=SINCE)] = None,
    until: Annotated[str | None, Option(metavar="TIME", help=UNTIL)] = None,
    watch: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Only this watch's. Repeatable.")
    ] = None,
    rule: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this rule's. Repeatable.")
    ] = None,
    whole: Annotated[
        bool, Option("--all", help="Also list quiet decisions, warnings and runs.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    undo: Annotated[
        str | None, Option(metavar="ID", help="Take back this correction, and list nothing.")
    ] = None,
    home: options.Home = None,
    config: options.Config = None,
) -> None:
    """List the incidents of all the home's runs, with your corrections.

    saccade history --since "yesterday 18:00" --until 8:00

    saccade history --watch "the door is open" --json
    """
    from saccade.find import window
    from saccade.history import correcting, printing
    from saccade.history.entries import EntryKind, Filter
    from saccade.history.index import History
    from saccade.settings import layers
    from saccade_drivers.speakers.terminal import write_line

    times = window.parse(since, until, datetime.now())
    if not all(it.strip() for it in (*(watch or ()), *(rule or ()))):
        raise BadInput("--watch takes a watch's words, and --rule a rule's id: one is empty")
    folder = Path(layers.load({"home": home}, config).home).absolute()
    if not folder.is_dir():
        raise BadInput(f"{folder}: no such home: name the --home that the agent runs with")
    index = History(folder)
    is_current = _update(index)
    if undo is not None:
        undone = correcting.undo(index, undo.strip().lower())
        write_line(f"The correction {undone.id} is undone, with its case, note and example.")
        return
    kinds = () if whole else (EntryKind.INCIDENT, EntryKind.CORRECTION)
    wanted = Filter(*times, kinds, tuple(watch or ()), tuple(it.strip() for it in rule or ()))
    brief = times.is_open and sys.stdout.isatty() and not as_json
    entries = index.entries(wanted, LATEST if brief else None)[::-1]
    if as_json:
        print(json.dumps(printing.listing_json(index, entries, whole=whole), indent=2))
    else:
        for line in printing.lines(entries, index.runs() if whole else ()):
            write_line(line)
    sys.stdout.flush()
    for remark in _remarks(index, wanted, len(entries)) if is_current or entries else ():
        write_line(remark, sys.stderr)
    raise typer.Exit(0 if is_current else 1)


def _update(index: "History") -> bool:
    """A home that cannot be written still has what was indexed before."""
    from saccade.graph.events import print_warning
    from saccade.history import database
    from saccade_drivers.speakers.terminal import status

    def show(done: int, bags: int) -> None:
        if bags > 1 and sys.stdout.isatty():
            status(f"reading bag {done + 1} of {bags}")

    try:
        index.update(progress=show)
    except BadInput as error:
        if not (index.home / database.NAME).exists():
            raise
        print_warning(f"{error}. The list may lack the latest")
        return False
    finally:
        status("")
    return True


def _remarks(index: "History", wanted: "Filter", listed: int) -> list[str]:
    from saccade.history.entries import Filter

    remarks = []
    asked = [(it, Filter(watches=(it,)), "watch", index.watches) for it in wanted.watches]
    asked += [(it, Filter(rules=(it,)), "rule", index.rules) for it in wanted.rules]
    for name, ever, what, known in asked:
        if not index.count(ever):
            hint = suggestion(name, known(), likeness=0.4)
            remarks.append(
                f"The history has no {what} {quoted(name)}" + (f": {hint}" if hint else ".")
            )
    if (count := index.count(wanted)) > listed == LATEST:
        remarks.append(f"These are the latest {listed} of {count:,}: --since lists all from then.")
    elif not (listed or remarks):
        remarks.append("Nothing matches." if index.count() else f"{index.home} has no run yet.")
    return remarks
