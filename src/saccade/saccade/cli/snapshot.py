"""`saccade snapshot`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from saccade.cli import options


def snapshot(
    file: Annotated[Path, Argument(metavar="FILE", help="An image or a sound.")],
    watch: Annotated[
        list[str] | None, Option(metavar="TEXT", help="What to speak up about. Repeatable.")
    ] = None,
    glance: options.Backend = None,
    focus: options.Backend = None,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Show one image or sound to Glance and, if it escalates, to Focus.

    saccade snapshot photo.jpg --watch "a person is in view"
    """
    from saccade.evaluation.offline_runner import OfflineRunner
    from saccade.evaluation.snapshots import Snapshot
    from saccade.settings import layers
    from saccade_drivers.speakers.terminal import write_line

    flags = {"watch": watch, "glance_backend": glance, "focus_backend": focus, "home": home}
    taken = Snapshot(OfflineRunner(layers.load(flags, config)), file)
    for label, text in taken.lines():
        write_line(f"{label:<9} {text}")
    if taken.failure:
        write_line(taken.failure, sys.stderr)
        raise typer.Exit(1)
