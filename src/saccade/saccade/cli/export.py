"""`saccade export`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from saccade.cli import options
from saccade_core.errors import BadInput


def export(
    incident: Annotated[
        str, Argument(metavar="INCIDENT", help="Its id, the start of that, or `last`.")
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="A new folder; by default incident-ID."),
    ] = None,
    bag: Annotated[
        Path | None, Option(metavar="DIR", help="Look in this run's bag, and not in the home.")
    ] = None,
    home: options.Home = None,
    config: options.Config = None,
) -> None:
    """Write the robot's topics round an incident as a plain rosbag, for RViz or Foxglove.

    saccade export 7k2m9xq4hd -o stuck_in_corridor

    saccade export last
    """
    from saccade.bag.incident_lookup import find_incident
    from saccade.bag.live_names import PREFIX
    from saccade.bag.plain_bag import check_unused, write_plain_bag
    from saccade.settings import layers
    from saccade_drivers.incident_json import iso_time
    from saccade_drivers.speakers.terminal import write_line

    if bag and not bag.is_dir():
        raise BadInput(f"--bag {bag}: should be a run's folder, as under a home's bags/")
    kept = find_incident(bag or Path(layers.load({"home": home}, config).home, "bags"), incident)
    found = kept.incident
    name = output or f"incident-{found.id}"
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib's raises on "~draft"
    check_unused(folder)
    write_line(f"Incident {found.id} of run {kept.bag.run_id}, at {iso_time(found.unix_ns)}")
    write_line(f"  {found.text}")
    if kept.is_being_written():
        write_line("Waiting for the end of its black box...")
        kept.await_end()
    counts = write_plain_bag(folder, kept.messages(), kept.live_names())
    if not counts:
        raise BadInput(
            f"nothing was kept round incident {found.id}: its run had no camera and no topic "
            "with a message then, or its bag has been pruned. Name topics in black_box_topics"
        )
    for topic, count in sorted(counts.items()):
        write_line(f"{count:9}  {topic}")
    if any(topic.startswith(f"{PREFIX}/") for topic in counts):
        write_line(f"Commands and outputs are under {PREFIX}, so that no robot obeys them.")
    write_line(f"Wrote {counts.total()} messages to {folder.absolute()}")
