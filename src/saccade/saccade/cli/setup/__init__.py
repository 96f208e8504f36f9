"""`saccade setup`."""

import logging
import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from saccade.cli import options
from saccade_core.errors import BadInput
from saccade_drivers.program import program

if TYPE_CHECKING:
    from saccade.cli.setup.answers import Answers

UNCHANGED = "Nothing was saved."


def setup(
    sensor: options.Sensors = None,
    glance: options.Backend = None,
    focus: Annotated[str | None, Option(metavar="B", help="As --glance.")] = None,
    speaker: options.Speakers = None,
    watch: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A watch to keep. Repeatable.")
    ] = None,
    install: Annotated[
        bool, Option("--install", help="Install what a chosen speaker lacks, without asking.")
    ] = False,
    no_trial: Annotated[
        bool, Option("--no-trial", help="Save without trying the sensors, models and speakers.")
    ] = False,
    home: options.Home = None,
) -> None:
    """Choose sensors, models, speakers and a first watch; try them; and save them in the home.

    Given any of those as flags, it asks nothing, changes only those, and takes keys from the
    environment.

    saccade setup

    saccade setup --sensor webcam --glance ollama --focus ollama --watch "a person is in view"
    """
    from saccade.cli.setup.answers import Answers

    try:
        plan = Answers(home)
        if sensor or glance or focus or speaker or watch:
            _take_flags(plan, sensor, {"glance": glance, "focus": focus}, speaker, watch)
            saving = _settle_alone(plan, install=install, trial=not no_trial)
        else:
            saving = _settle_by_asking(plan, install=install, trial=not no_trial)
    except (KeyboardInterrupt, EOFError) as end:
        print(f"\n{UNCHANGED}")
        if isinstance(end, EOFError) and not sys.stdin.isatty():
            raise BadInput(
                "setup's questions need a terminal: without one, answer with flags, as in "
                'saccade setup --sensor webcam --watch "a person is in view"'
            ) from None
        return
    if not saving:
        print(UNCHANGED)
        raise typer.Exit(1)
    _save(plan, home)


def _take_flags(
    plan: "Answers",
    sensors: list[str] | None,
    backends: dict[str, str | None],
    speakers: list[str] | None,
    watches: list[str] | None,
) -> None:
    from saccade.cli.setup.questions import choose_voice_output

    if sensors:
        plan.choose_sensors(sensors)
    for role, backend in backends.items():
        if backend:
            plan.choose_backend(role, backend)
    if speakers:
        plan.choose_speakers(speakers)
        choose_voice_output(plan)
    if watches:
        plan.choose_watches(watches)


def _settle_alone(plan: "Answers", *, install: bool, trial: bool) -> bool:
    from saccade.cli.setup import extras

    for name in filter(extras.is_missing, plan.settings.speaker):
        if install:
            _install(name)
        elif trial:
            raise BadInput(f"{name} needs {extras.EXTRAS[name].requirement}: add --install")
    if trial and not _works(plan):
        print("Mend what failed, or add --no-trial to save it as it is.")
        return False
    return True


def _settle_by_asking(plan: "Answers", *, install: bool, trial: bool) -> bool:
    from saccade.cli.setup import extras
    from saccade.cli.setup.dialogue import confirm
    from saccade.cli.setup.questions import Questions, choose_voice_output

    print("Enter takes the answer in brackets. Ctrl-C leaves, and saves nothing.")
    while True:
        Questions(plan).ask_all()
        print()
        choose_voice_output(plan)
        for name in filter(extras.is_missing, plan.settings.speaker):
            _, requirement, why_apart = extras.EXTRAS[name]
            if install or confirm(
                f"{name} is not included, as {why_apart}. Install {requirement}?"
            ):
                try:
                    _install(name)
                except BadInput as error:  # the answers are still worth saving
                    logging.warning("%s", error)
        question = "Try it? Each model is shown one picture, and each speaker says a line."
        if not (trial and confirm(question)) or _works(plan):
            return True
        if not confirm("Change your answers?"):
            return confirm("Save them as they are?", default=False)


def _install(driver: str) -> None:
    from saccade.cli.setup import extras

    print(f"Installing {extras.EXTRAS[driver].requirement} ...", flush=True)
    extras.install(driver)


def _works(plan: "Answers") -> bool:
    from saccade.cli.doctor.findings import CheckStatus, show
    from saccade.cli.setup import trial

    works = True
    for finding in trial.of_everything(plan.settings):
        show(finding)
        works &= finding.status is not CheckStatus.FAIL
    return works


def _save(plan: "Answers", home: str | None) -> None:
    from saccade_drivers.speakers.terminal import write_line

    changes = list(plan.summary())
    plan.save()
    write_line("")
    write_line(f"Saved in {plan.home}:" if changes else f"{plan.path} says all that already.")
    for line in changes:
        write_line(f"  {line}")
    for variable in plan.overruled():
        logging.warning("%s is set in this shell, which beats .env: unset it", variable)
    where = f" --home {shlex.quote(home)}" if home else ""
    write_line(f"Start it with: {program()} run{where}")
