"""`saccade watch`: edits the kept watches. A running agent follows the file by itself."""

import contextlib
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from saccade.cli import options
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.settings import Settings
    from saccade_core.attention.events import Watch
    from saccade_core.objects import Polygon
    from saccade_core.observations import Region

app = typer.Typer(no_args_is_help=True, help="Keep watches across runs, and change them live.")

Which = Annotated[str, Argument(metavar="WATCH", help="Its number in `list`, its words, or all.")]
JUDGE = "That role's backend in the runs that will judge it, if it is not the home's."
Judge = Annotated[str | None, Option(metavar="B", help=JUDGE)]


@app.command()
def add(
    text: Annotated[str, Argument(metavar="TEXT", help='Such as "a person is in view".')],
    sensor: Annotated[str, Option(metavar="NAME", help="Judge it on this sensor alone.")] = "",
    region: Annotated[str, Option(metavar="X,Y,W,H", help="Show the model this crop.")] = "",
    polygon: Annotated[
        str, Option(metavar="'X,Y X,Y X,Y'", help="Judge it inside these corners.")
    ] = "",
    ask: Annotated[str, Option(metavar="TEXT", help="Ask this in place of its words.")] = "",
    count: Annotated[str, Option(metavar="CLASS", help="Count these, such as person.")] = "",
    at_least: Annotated[int, Option(metavar="N", min=0, max=1000, help="Of that count.")] = 0,
    at_most: Annotated[
        int | None, Option(metavar="N", min=0, max=1000, help="Of that count.")
    ] = None,
    negated: Annotated[bool, Option("--not", help="Deny --ask or --count.")] = False,
    lasting: Annotated[str, Option(metavar="FOR", help="It must hold this long: 30s, 5m.")] = "",
    taught: Annotated[bool, Option("--taught", help="Refuse it unless it is taught.")] = False,
    severity: Annotated[
        str, Option(metavar="LEVEL", help="info, warning (the default), error or critical.")
    ] = "",
    quiet: Annotated[str, Option(metavar="FROM-TO", help="Rest daily, as in 22:00-07:00.")] = "",
    glance: Judge = None,
    focus: Judge = None,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Add a watch.

    saccade watch add "the door is open" --sensor webcam --quiet 22:00-07:00

    saccade watch add "the bay is crowded" --count person --at-least 3 --lasting 1m
    """
    from saccade.home import watch_file
    from saccade.models import roles
    from saccade_core.attention.events import Watch
    from saccade_core.attention.plan import NO_LIMIT, Plan
    from saccade_core.incidents import Severity
    from saccade_drivers import registry

    text = watch_file.checked_text(text)
    if not (hours := watch_file.quiet_minutes(quiet) if quiet else (0, 0)):
        raise BadInput(f"--quiet {quiet}: should be {watch_file.QUIET_FORM}")
    if "://" in sensor:
        raise BadInput("--sensor takes a camera's name, such as rtsp or rtsp_2, and not its URL")
    if sensor:
        registry.find("sensor", re.sub(r"(_\d+)?(:.*)?$", "", sensor, count=1))
    if (lasting_s := watch_file.lasting_s(lasting) if lasting else 0.0) is None:
        raise BadInput(f"--lasting {lasting}: should be {watch_file.LASTING_FORM}")
    if (severity := severity.strip().lower()) not in ("", *Severity):
        raise BadInput(f"--severity {severity}: should be one of {', '.join(Severity)}")
    plan = Plan(
        ask=ask and watch_file.checked_text(ask),
        count=count.strip(),
        at_least=at_least,
        at_most=NO_LIMIT if at_most is None else at_most,
        negated=negated,
        polygon=_polygon(polygon),
        lasting_s=lasting_s,
        stated=bool(ask or count.strip()),
        taught=taught,
    )
    watch = Watch(text, sensor, region_of(region), *hours, plan=plan, severity=severity)
    if conflict := watch_file.conflict(watch):
        raise BadInput(re.sub(r"`(\w+)`", r"--\1", "`{}` {}".format(*conflict)).replace("_", "-"))
    settings = _settings(config, home, glance, focus)
    roles.check_watches([watch], settings)
    with watch_file.editing(Path(settings.home)) as edit:
        edit.add(watch)
    _print(f"added {len(edit.watches) + 1}: {_described(watch)}")
    _print_reading(watch, settings)


@app.command("list")
def list_(config: options.Config = None, home: options.Home = None) -> None:
    """List the kept watches. Those of --watch last one run, and are not among them.

    saccade watch list
    """
    from saccade.home import watch_file
    from saccade_core.attention.duplicate_watches import identity

    settings, firsts = _settings(config, home), dict[str, int]()
    watches = watch_file.read(Path(settings.home))
    for number, watch in enumerate(watches, 1):
        _print(f"{number}: {_described(watch)}")
        if (first := firsts.setdefault(identity(watch), number)) == number:
            _print_reading(watch, settings)
        else:
            _print(f"   the same watch as {first}, and judged once")
    if not watches:
        _print('no watches are kept: add one with saccade watch add "a person is in view"')


@app.command()
def snooze(
    which: Which,
    duration: Annotated[str, Argument(metavar="[FOR]", help="30m, 1h30m, 2d; off ends it.")] = "1h",
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Let a watch rest for a while.

    saccade watch snooze 1 30m

    saccade watch snooze all off
    """
    from saccade.home import watch_file

    rest_s = _seconds(duration)
    until = watch_file.local_time(time.time() + rest_s) if rest_s else None
    with watch_file.editing(_home(config, home)) as edit:
        positions = _positions(which, edit.watches)
        for position in positions:
            edit.snooze(position, until)
    for position in positions:
        state = f"snoozed until {until:%Y-%m-%d %H:%M:%S}" if until else "awake"
        _print(f"{state}: {edit.watches[position].name}")


@app.command()
def remove(which: Which, config: options.Config = None, home: options.Home = None) -> None:
    """Remove a watch.

    saccade watch remove "the door is open"
    """
    from saccade.home import watch_file

    with watch_file.editing(_home(config, home)) as edit:
        positions = _positions(which, edit.watches)
        for position in reversed(positions):
            edit.remove(position)
    for position in positions:
        _print(f"removed: {edit.watches[position].name}")


def _home(config: Path | None, home: str | None) -> Path:
    from saccade.settings import layers

    return Path(layers.load({"home": home}, config).home)


def _settings(
    config: Path | None, home: str | None, glance: str | None = None, focus: str | None = None
) -> "Settings":
    """With the backends of the agent that runs on the home, which may have come from its flags."""
    import yaml

    from saccade.home.folder import Home
    from saccade.settings import layers

    place, running = Home(_home(config, home)), {}
    if agent := place.running_agent():
        with contextlib.suppress(OSError):  # it has just ended
            for path in place.path.glob(f"tmp/{agent.run_id}*.yaml"):
                running = yaml.safe_load(path.read_bytes())["/**"]["ros__parameters"]
    chosen = {"glance_backend": glance, "focus_backend": focus}
    backends = {name: backend or running.get(name) for name, backend in chosen.items()}
    return layers.load({"home": home, **backends}, config)


def _print(line: str) -> None:
    from saccade_drivers.speakers.terminal import write_line

    write_line(line)


def _print_reading(watch: "Watch", settings: "Settings") -> None:
    from saccade.models import roles, watch_checks, watch_plans

    try:
        watch, scorers = watch_plans.planned(watch, settings), roles.scorers(settings)
        line = watch_checks.refusal(watch, scorers) or watch_plans.read_as(watch, reads=not scorers)
    except BadInput as error:  # of its examples: the other watches are still listed
        line = str(error)
    if line:
        _print(f"   {line}")


def _described(watch: "Watch") -> str:
    from saccade.home import watch_file

    notes = {
        "sensor": watch.sensor,
        "region": ",".join(map(str, watch.region or ())),
        "polygon": " ".join(f"{x},{y}" for x, y in watch.plan.polygon),
        "quiet": watch_file.quiet_text(watch),
        "severity": watch.severity,
    }
    if watch.snoozed_until_unix_s > time.time():
        until = watch_file.local_time(watch.snoozed_until_unix_s)
        notes["snoozed until"] = f"{until:%Y-%m-%d %H:%M:%S}"
    told = "; ".join(f"{name} {value}" for name, value in notes.items() if value)
    return f"{watch.text}  ({told})" if told else watch.text


def _positions(which: str, watches: Sequence["Watch"]) -> list[int]:
    """With their duplicates, which are the same watch."""
    from saccade_core.attention.duplicate_watches import identity, wording_key

    words = wording_key(which)
    if words == "all" and watches:
        return list(range(len(watches)))
    found = [at for at, it in enumerate(watches) if words in (str(at + 1), wording_key(it.text))]
    if len(named := {identity(watches[at]) for at in found}) > 1:
        numbers = " or ".join(str(at + 1) for at in found)
        raise BadInput(f'several watches read "{which}": name one by its number, {numbers}')
    if not found:
        raise BadInput(f'no kept watch is "{which}": `saccade watch list` shows them, with numbers')
    return [at for at, it in enumerate(watches) if identity(it) in named]


def region_of(text: str) -> "Region | None":
    from saccade_core.observations import Region

    if not text:
        return None
    numbers = re.split(r"\s*,\s*|\s+", text.strip("[] "))
    if len(numbers) == len(Region._fields) and all(re.fullmatch(r"\d{1,4}", it) for it in numbers):
        region = Region._make(map(int, numbers))
        if region.width and region.height:
            return region
    raise BadInput(f"--region {text}: should be X,Y,WIDTH,HEIGHT in pixels, such as 0,0,640,360")


def _polygon(text: str) -> "Polygon":
    from saccade_core.objects import polygon_fault

    if not text:
        return ()
    numbers = re.split(r"[\s,;()\[\]]+", text.strip("()[] "))
    if len(numbers) % 2 or not all(re.fullmatch(r"[0-9]{1,4}", it) for it in numbers):
        raise BadInput(f"--polygon {text}: should be corners in pixels: '0,300 200,250 200,400'")
    corners = tuple(zip(map(int, numbers[::2]), map(int, numbers[1::2]), strict=True))
    if fault := polygon_fault(corners):
        raise BadInput(f"--polygon {text}: {fault}")
    return corners


def _seconds(duration: str) -> float:
    from saccade.home.watch_file import MAX_SNOOZE_S
    from saccade_core.attention.wording.durations import seconds_in

    seconds = 0.0 if duration.strip().lower() in ("off", "0") else seconds_in(duration)
    if seconds is not None and seconds <= MAX_SNOOZE_S:
        return seconds
    raise BadInput(
        f'"{duration}" is no time to snooze for: write 30m, 1h30m or 2d (a year at most), or off'
    )
