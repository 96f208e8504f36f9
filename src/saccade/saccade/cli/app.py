"""The verbs of `saccade`."""

import os
from typing import Annotated

import typer

from saccade import __version__
from saccade.cli import (
    bench,
    completion,
    demo,
    devices,
    do,
    doctor,
    evaluate,
    export,
    find,
    history,
    learn,
    mcp,
    page,
    replay,
    report,
    rules,
    run,
    safety,
    search,
    setup,
    snapshot,
    status,
    teach,
    watch,
    why,
)
from saccade.home import temporary_folder

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(setup.setup)
app.command()(run.run)
app.command()(status.status)
app.command()(page.page)
app.command()(safety.stop)
app.command()(safety.resume)
app.command()(safety.arm)
app.command()(do.do)
app.command()(history.history)
app.command()(replay.replay)
app.command()(why.why)
app.command()(find.find)
app.command()(search.search)
app.command()(report.report)
app.command()(export.export)
app.command()(learn.learn)
app.command()(snapshot.snapshot)
app.command("eval")(evaluate.evaluate)
app.command()(mcp.mcp)
app.command()(devices.devices)
app.command()(doctor.doctor)
app.command()(bench.bench)
app.command()(completion.completion)
app.add_typer(rules.app, name="rules")
watch.app.command()(teach.teach)
watch.app.command("examples")(teach.list_examples)
watch.app.command()(teach.forget)
app.add_typer(watch.app, name="watch")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"saccade {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """An always-on agent: reflexes within a frame, watches in plain words, exact replay."""


def run_app() -> int:
    if "_ARGCOMPLETE" in os.environ:
        completion.answer_the_shell(app)
    temporary_folder.choose()
    app(prog_name="saccade")
    return 0
