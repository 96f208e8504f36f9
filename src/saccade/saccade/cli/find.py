"""`saccade find`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from saccade.cli import options
from saccade.graph.lifecycle import signal_handler
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.find.progress import Progress
    from saccade.find.query import Query
    from saccade.find.recordings import Recording

SINCE = 'Such as "yesterday 14:00", "2 hours ago" or 2026-03-14T09:30.'
UNTIL = 'As --since. A time alone, such as "15:00", is on the day of --since.'


@contextmanager
def failing_if_interrupted() -> Iterator[None]:
    """Ctrl-C is how other commands end. Here a script would take it for a search that is done."""
    with signal_handler(signal.default_int_handler, signal.SIGTERM):
        try:
            yield
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            raise typer.Exit(1) from None


@failing_if_interrupted()
def find(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Bags, videos, and folders of them.")
    ],
    rules: Annotated[
        str | None, Option(metavar="FILE", help="Rules, whose firings are the incidents.")
    ] = None,
    watch: Annotated[
        list[str] | None, Option(metavar="TEXT", help="What to look for, in words. Repeatable.")
    ] = None,
    since: Annotated[str | None, Option(metavar="TIME", help=SINCE)] = None,
    until: Annotated[str | None, Option(metavar="TIME", help=UNTIL)] = None,
    clips: Annotated[
        Path | None, Option(metavar="DIR", help="Write a short bag or video of each incident here.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print a table for a spreadsheet.")] = False,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="Recordings at a time; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Search on the Dask cluster at this address.")
    ] = None,
    glance: options.Backend = None,
    focus: options.Backend = None,
    namespace: options.Namespace = None,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Search bags and videos for incidents. Exits with 1 unless all were searched in whole.

    saccade find ~/bags --rules triage.toml --since "yesterday 14:00" --until 15:00 --clips out/

    saccade find field_day --watch "a person is in view" --csv
    """
    from saccade.find import planning, printing, window
    from saccade.find.progress import warn
    from saccade.find.recordings import recordings_in
    from saccade.settings import layers
    from saccade_drivers.incident_json import iso_time

    if as_json and as_csv:
        raise BadInput("--json and --csv each take the whole output: leave one out")
    flags = {"rules": rules, "watch": watch or None, "namespace": namespace, "home": home}
    settings = layers.load(flags | {"glance_backend": glance, "focus_backend": focus}, config)
    times = window.parse(since, until, datetime.now())
    # pathlib's `expanduser` raises on "~draft".
    paths = [Path(os.path.expanduser(it)) for it in paths]  # noqa: PTH111
    clips = clips and Path(os.path.expanduser(clips))  # noqa: PTH111
    query, warnings = planning.query_of(settings, times, clips)
    for warning in warnings:
        warn(warning)
    recordings, unreadable = recordings_in(paths, clips)
    for word, written, ns in (("since", since, times.since_ns), ("until", until, times.until_ns)):
        if written is not None:
            print(f"{word} {iso_time(int(ns))}", file=sys.stderr)
    planning.prepare_models(query, here=scheduler is None)
    try:
        if clips:
            clips.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{clips}: cannot be made: {error.strerror}") from None

    progress = _search(query, recordings, jobs, scheduler)
    write = printing.write_csv if as_csv else printing.write_table
    (printing.write_json if as_json else write)(progress.findings, sys.stdout)
    sys.stdout.flush()
    print(progress.summary(), file=sys.stderr)
    raise typer.Exit(1 if unreadable or not progress.is_complete else 0)


def _search(
    query: "Query", recordings: "list[Recording]", jobs: int | None, scheduler: str | None
) -> "Progress":
    """After Ctrl-C, it has the recordings that were finished."""
    from saccade.find import planning, worker_count
    from saccade.find.progress import Progress

    # The largest first, so that no core is left with one of them at the end.
    recordings = sorted(recordings, key=lambda it: -it.size)
    progress = Progress(recordings)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if scheduler is None:
            from saccade.find.workers import search_here

            count = worker_count.local_workers(query, len(recordings), jobs)
            query = worker_count.shared_among(query, count, here=True)
            fork = not planning.has_models(query)
            outcomes = search_here(query, recordings, count, progress.advance, fork=fork)
        else:
            from saccade.find.cluster import Cluster

            cluster = stack.enter_context(closing(Cluster(scheduler)))
            query = worker_count.shared_among(query, cluster.workers or 1, here=False)
            outcomes = cluster.search(query, recordings)
        for outcome in stack.enter_context(closing(outcomes)):
            progress.take(outcome)
    progress.end()
    return progress
