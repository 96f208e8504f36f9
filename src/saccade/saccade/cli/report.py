"""`saccade report`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from saccade_core.errors import BadInput


def report(
    bag: Annotated[Path, Argument(metavar="BAG", help="A run's folder under bags/.")],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="By default report-RUN.html, in this folder."
        ),
    ] = None,
    start: Annotated[float, Option(metavar="SECONDS", help="From this time of the run.")] = 0.0,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Up to this time.")] = None,
) -> None:
    """Write a recorded run as one HTML file: its alerts with their clips, its gauges and rules.

    saccade report bags/20270104-093000-5f2c1a -o night.html
    """
    from saccade.bag.reader import Bag
    from saccade.home import files
    from saccade.web.report import of_bag
    from saccade_drivers.speakers.terminal import write_line

    end_s = math.inf if end is None else end
    if not 0 <= start < end_s:
        raise BadInput("--start and --end are seconds of the run: from 0, and --start the earlier")
    if output and not output.is_dir():
        if output.suffix.lower() not in (".html", ".htm"):
            raise BadInput(f"--output {output}: should be a folder that exists, or end in .html")
        if not output.parent.is_dir():
            raise BadInput(f"--output {output}: there is no folder {output.parent}")
    recording = Bag(bag)
    made = of_bag(recording, start, end_s)
    path = output or Path()
    if path.is_dir():
        path /= f"report-{Path(recording.run_id).name}.html"
    files.write(path, made.html, durable=False)
    write_line(f"{made.summary}. Wrote {path.stat().st_size / 1e6:.1f} MB to {path.absolute()}")
