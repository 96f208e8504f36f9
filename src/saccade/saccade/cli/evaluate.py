"""`saccade eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from saccade.cli import options
from saccade.home.labelled_cases import LOCAL_ONLY_FILE
from saccade_core.errors import BadInput

FOCUS = "As --glance. On separate cases, Focus is scored only if a backend is chosen for it."


def evaluate(
    file: Annotated[
        Path, Argument(metavar="FILE", help="Labelled scenes, video intervals or activity.")
    ],
    glance: options.Backend = None,
    focus: Annotated[str | None, Option(metavar="B", help=FOCUS)] = None,
    watch: Annotated[
        str | None, Option(metavar="TEXT", help="The watch, wherever the file names none.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Only N cases, evenly spread, or the first N intervals."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Score the models on labelled cases: did they speak at the right time?

    saccade eval evals/scenes.json --glance ollama
    """
    from saccade.evaluation import labels, report, trials
    from saccade.evaluation.offline_runner import OfflineRunner
    from saccade.settings import layers
    from saccade_drivers.speakers.terminal import write_line

    watches = [] if watch is None else [watch]
    flags = {"watch": watches, "glance_backend": glance, "focus_backend": focus, "home": home}
    settings = layers.load(flags, config)
    labelled = labels.read(file, "".join(settings.watch))
    labelled = labelled.limited(limit) if limit else labelled
    if (
        isinstance(labelled, labels.LabelledCases)
        and "focus_backend" not in settings.model_fields_set
    ):
        settings = settings.model_copy(update={"focus_backend": "off"})

    runner = OfflineRunner(settings)
    hosted = next((it for it in runner.callers.values() if it.backend.hosted), None)
    if hosted and LOCAL_ONLY_FILE in (file.name, file.resolve().name):
        raise BadInput(
            f"{file} holds cases from local-only sensors, and {hosted.name} is hosted: "
            f"choose another --{hosted.role}"
        )
    coming, length_s = trials.run(runner, labelled)
    show = (lambda line: None) if as_json else write_line
    show(report.heading([*runner.callers]))
    rows = []
    for row in coming:
        rows.append(row)
        show(report.line(row))
    result = report.EvalReport(labelled.kind, rows, runner.callers, length_s)
    for line in ("", *result.summary()):
        show(line)
    if as_json:
        print(json.dumps(result.as_json(), indent=2))
    raise typer.Exit(int(result.has_failures))
