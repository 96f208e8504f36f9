"""`saccade why`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def why(
    bag: Annotated[Path, Argument(metavar="BAG", help="A run's folder under bags/.")],
    time: Annotated[
        str,
        Argument(
            metavar="TIME",
            help="Seconds or m:ss into the run, or a clock time, also a recording's.",
        ),
    ],
    save: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write out the images and text that the models saw then."),
    ] = None,
) -> None:
    """Explain a command, an alert or a silence from its causes.

    saccade why bags/20270104-093000-5f2c1a 1:23

    saccade why bags/20270104-093000-5f2c1a 09:31:23 --save seen/
    """
    from saccade.bag.reader import Bag
    from saccade.replay.why import evidence, explanation, model_calls, moment
    from saccade_drivers.speakers.terminal import write_line

    timeline = moment.BagTimes(Bag(bag))
    t = timeline.find(time)
    recording = timeline.leading_to(t)
    found = evidence.gather(recording, t)
    write_line(f"Run {recording.run_id} at {t:.2f} s ({timeline.dated(t)})")
    for line in explanation.account(found):
        write_line(line)
    if save:
        saved = list(model_calls.save(explanation.calls(found), found, recording, save))
        for line in ("", *(saved or ["No model had been asked, so there is nothing to save."])):
            write_line(line)
