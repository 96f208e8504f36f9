"""`saccade search`."""

import json
import os
import sys
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from saccade.cli import options
from saccade.cli.find import SINCE, UNTIL, failing_if_interrupted
from saccade_core.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from saccade.history.search.engine import Search
    from saccade.history.search.moments import FoundMoment, IndexProgress

LOG_PERIOD_S = 10.0  # between two lines of progress, where they cannot replace one another
EXAMPLE_PX = 1280  # more than the model sees, and a JPEG cannot be of any size
QUIET_S = 1.0  # a short update says nothing


@failing_if_interrupted()
def search(
    words: Annotated[
        list[str] | None, Argument(metavar="[WORDS]...", help="What was seen, read or said.")
    ] = None,
    like: Annotated[
        Path | None, Option(metavar="IMAGE", help="Search for pictures like this one.")
    ] = None,
    since: Annotated[str | None, Option(metavar="TIME", help=SINCE)] = None,
    until: Annotated[str | None, Option(metavar="TIME", help=UNTIL)] = None,
    limit: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many to list.")] = 10,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    update: Annotated[
        bool, Option(help="First index what was recorded since the last search.")
    ] = True,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """List the moments of all runs that are nearest to some words, or to a picture.

    saccade search "a red toolbox on the floor" --since monday

    saccade search --like toolbox.jpg --json
    """
    from saccade.find import window
    from saccade.history.search.engine import Search
    from saccade.history.search.moments import IndexPhase, moments_json
    from saccade.settings import layers

    query = " ".join(words or ()).strip()
    if bool(query) == bool(like):
        raise BadInput('give either words, as in "a red toolbox on the floor", or --like IMAGE')
    settings = layers.load({"home": home}, config)
    times = window.parse(since, until, datetime.now())
    example = _image(like, settings.image_bits) if like else None
    if not Path(settings.home).is_dir():
        raise BadInput(f"{settings.home}: there is no such home: name the agent's --home")
    engine = Search(settings)
    is_whole = not update or _update(engine)
    moments = engine.moments(
        query, like=example, since_ns=times.since_ns, until_ns=times.until_ns, limit=limit
    )
    if as_json:
        print(json.dumps(moments_json(moments), indent=2))
    else:
        _print_table(moments)
    sys.stdout.flush()
    if (state := engine.state()).phase is not IndexPhase.READY or not moments:
        print(state.line, file=sys.stderr)
    raise typer.Exit(0 if is_whole else 1)


def _image(path: Path, bits: int) -> bytes:
    """Upright, from any format that a `file:` sensor reads."""
    from saccade.models.pictures import preview
    from saccade_core.observations import Region
    from saccade_drivers.sensors import Picture
    from saccade_drivers.sensors.image_files import ImageFiles, is_still_image

    path = Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises on "~draft"
    if not os.path.isfile(path):  # noqa: PTH113 - pathlib's raises on too long a name
        raise BadInput(f"--like {path}: there is no such file")
    if not is_still_image(path):
        raise BadInput(f"--like {path}: is no still image, such as a JPEG or a PNG")
    with closing(ImageFiles([path], 1.0, bits)) as file:
        picture = next(it for it in file.stream() if isinstance(it, Picture))
    side_px = min(EXAMPLE_PX, max(picture.width, picture.height))
    return preview(picture.crop(Region(0, 0, picture.width, picture.height)), side_px, 95)


def _update(engine: "Search") -> bool:
    """Whether all is indexed. If not, what is can still be searched."""
    from saccade.history.search.moments import IndexPhase
    from saccade_drivers.speakers.terminal import status, write_line

    due = time.monotonic() + QUIET_S

    def report(progress: "IndexProgress") -> None:
        nonlocal due
        if progress.phase is IndexPhase.MODEL:
            status("", sys.stderr)  # its download has a progress of its own
        elif time.monotonic() >= due and sys.stderr.isatty():
            status(f"{progress.line}. Ctrl-C searches these", sys.stderr)
        elif time.monotonic() >= due:
            due = time.monotonic() + LOG_PERIOD_S
            write_line(progress.line, sys.stderr)

    try:
        engine.update(report)
    except KeyboardInterrupt:
        write_line("interrupted: the next search goes on indexing from here", sys.stderr)
    except Unavailable as error:
        write_line(f"saccade: warning: not all is indexed: {error}", sys.stderr)
    else:
        status("", sys.stderr)
        return True
    return False


def _print_table(moments: "list[FoundMoment]") -> None:
    from saccade_drivers.incident_json import iso_time
    from saccade_drivers.speakers.terminal import printable

    def date(unix_ns: int) -> str:
        return iso_time(unix_ns)[:19].replace("T", " ")

    if not moments:
        print("No moment to list.")
        return
    print("The nearest moments, which need not show what you asked for:")
    places = [f"{it.run}@{it.t:.1f}" for it in moments]
    width = max(map(len, places))
    for it, place in zip(moments, places, strict=True):
        details = [it.sensor] * bool(it.sensor) + [f"at {it.pose}"] * bool(it.pose)
        details += [f"incident {it.incident}"] * bool(it.incident)
        details += [f"{it.twins} alike"] * (it.twins > 1)
        details += [f"last seen {date(it.last_ns)}"] * (it.last_ns - it.unix_ns > 60e9)
        details += ["local-only"] * it.local_only + ["pruned"] * (not it.recorded)
        what = " ".join(filter(None, (it.text, f"({', '.join(details)})" * bool(details))))
        print(printable(f"  {date(it.unix_ns)}  {place:<{width}}  {it.kind:<7}  {what}"))
