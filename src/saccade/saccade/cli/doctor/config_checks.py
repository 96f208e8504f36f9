"""Checks what the settings name. Nothing is downloaded, said or written."""

import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from saccade.cli.doctor.findings import CheckResult, CheckStatus, problem_finding
from saccade.cli.setup import env_file, trial
from saccade.cli.setup.trial import CHOOSE_AGAIN
from saccade.home import examples
from saccade.home.folder import Home, rule_files
from saccade.models import briefing
from saccade.models.roles import for_role, scorers
from saccade.models.watch_plans import planned
from saccade.settings import Settings
from saccade_core.attention.events import Role
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.objects import OBJECT_KINDS, Counted, require_class
from saccade_core.observations import Kind, Source
from saccade_core.rules import Table, check_sources, parse_table
from saccade_core.rules.definitions import Gauge
from saccade_drivers import registry
from saccade_drivers.backends import Backend, ModelError, local
from saccade_drivers.backends.ollama_installed import InstalledModels
from saccade_drivers.backends.remote import RemoteModel
from saccade_drivers.networks.hub import downloaded
from saccade_drivers.networks.store import is_converted

SECRET_ENDINGS = ("_KEY", "_TOKEN", "_PASSWORD", "_URL")


def senses(settings: Settings) -> Iterator[CheckResult]:
    """The sensors, and the watches and rules that rest on them."""
    opened: tuple[Source, ...] = ()
    if any(Path(settings.home).glob("tmp/*.agent")) and Home.of(settings).running_agent():
        held = "not opened, as an agent is running on this home"
        yield CheckResult("sensors", CheckStatus.NOTE, held, "see them with `saccade status`")
    else:
        opened, _ = yield from trial.of_sensors(settings)
    if opened:
        yield from trial.blind_spots(settings, opened)
    yield from _rules(settings, opened)


def _rules(settings: Settings, opened: tuple[Source, ...]) -> Iterator[CheckResult]:
    try:
        table = parse_table(rule_files(settings).read())
        doubts = [*table.warnings, *(check_sources(table, opened) if opened else ())]
    except BadInput as error:
        yield problem_finding("rules", CheckStatus.FAIL, error, "correct that line")
        return
    of_objects = list(dict.fromkeys(_objects(settings, table)))
    yield from of_objects
    for doubt in doubts:
        yield problem_finding("rules", CheckStatus.WARN, doubt, "correct that line")
    if not doubts and not of_objects:
        yield CheckResult("rules", CheckStatus.OK, f"{len(table.enabled_rules)} in force")


def _objects(settings: Settings, table: Table) -> Iterator[CheckResult]:
    """What keeps a rule from its detector. A learned rule only waits for it."""
    for rule in table.enabled_rules:
        status = CheckStatus.FAIL if rule.origin is Origin.USER else CheckStatus.WARN
        for gauge in (it for it in rule.measured if it.probe.kind in OBJECT_KINDS):
            if not settings.yolo_model:
                yield from _default_detector(gauge, status, settings)
            elif not Path(settings.yolo_model).expanduser().is_file():
                found = f"rules on objects have no model, as {settings.yolo_model} is not a file"
                fix = "correct yolo_model, or unset it for the default detector"
                yield CheckResult("rules", status, found, fix)


def _default_detector(
    gauge: Gauge, status: CheckStatus, settings: Settings
) -> Iterator[CheckResult]:
    try:
        require_class(Counted.parse(gauge.probe.text).name)
    except BadInput as error:
        yield problem_finding("rules", status, f"{gauge.place}: {error}", "correct that line")
    yield from _unfetched("rules", gauge.probe.kind, status, settings)


def _unfetched(
    check: str, kind: Kind, status: CheckStatus, settings: Settings
) -> Iterator[CheckResult]:
    """`status` is that of a perceiver which is not installed."""
    try:
        if model := registry.load("perceiver", kind).to_fetch(settings):
            fix = "start a run with a network, which downloads it"
            yield CheckResult(check, CheckStatus.WARN, f"{model} is not ready yet", fix)
    except BadInput as error:
        yield problem_finding(check, status, error, "install it")


def _models_of_watches(settings: Settings) -> Iterator[CheckResult]:
    """The encoder for any examples, as gauges use them too, and the detector for any count."""
    try:
        if examples.wordings(Path(settings.home)):
            yield from _unfetched("models", Kind.TAUGHT, CheckStatus.FAIL, settings)
    except BadInput as error:
        yield problem_finding("models", CheckStatus.FAIL, error, "correct that file")
    with suppress(BadInput):  # the watches' own check tells of it
        plans = [planned(it, settings).plan for it in briefing.watches(settings)]
        if any(it.is_counted(reads=not scorers(settings)) for it in plans):
            yield from _unfetched("models", Kind.COUNT, CheckStatus.FAIL, settings)


def models(settings: Settings) -> Iterator[CheckResult]:
    for role in Role:
        title = f"{role} ({':'.join(filter(None, settings.backend_of(role)))})"
        try:
            if backend := for_role(role, settings):
                yield _model(backend, role, settings, title)
        except (BadInput, ModelError) as error:
            yield problem_finding("models", CheckStatus.FAIL, f"{title}: {error}", CHOOSE_AGAIN)
    yield from _models_of_watches(settings)


def _model(backend: Backend, role: Role, settings: Settings, title: str) -> CheckResult:
    name, model = settings.backend_of(role)
    if name == "local":
        embedded = local.hub_model(model)
        if is_converted(embedded, local.RECIPE):
            return CheckResult("models", CheckStatus.OK, f"{title} is on this machine")
        if downloaded(embedded):
            fix = "the first run converts it, as does `saccade doctor --ask-models`"
            return CheckResult("models", CheckStatus.NOTE, f"{title} is not converted yet", fix)
        fix = "run `saccade doctor --ask-models` with a network, which downloads it"
        return CheckResult("models", CheckStatus.WARN, f"{title} is not downloaded yet", fix)
    if name == "stub":
        return CheckResult(
            "models", CheckStatus.WARN, f"{title} is scripted, and sees nothing", CHOOSE_AGAIN
        )
    if name == "ollama":
        InstalledModels(settings).names()  # a run would wait for a server that is down
    elif isinstance(backend, RemoteModel):
        fix = "`saccade doctor --ask-models` makes one call, which tries the key too"
        if role is Role.REFLECT:
            fix = "a run warns if its first call fails"
        return CheckResult("models", CheckStatus.NOTE, f"{title} was not asked", fix)
    backend.fetch(role)
    if role is not Role.REFLECT and not backend.sees(role):
        fix = "for a camera or a screen, choose a vision model"
        return CheckResult("models", CheckStatus.WARN, f"{title} cannot see", fix)
    return CheckResult("models", CheckStatus.OK, f"{title} is there")


def answers(settings: Settings) -> Iterator[CheckResult]:
    """In place of `models`. They are shown the drawn scene, and nothing of this machine."""
    yield from trial.of_models(settings, [])
    yield from _models_of_watches(settings)


def keys(settings: Settings) -> Iterator[CheckResult]:
    findings = [*_missing_keys(settings), *_open_keys(Path(settings.home, ".env"))]
    yield from dict.fromkeys(findings) or [
        CheckResult("keys", CheckStatus.OK, "no model lacks its key")
    ]


def _missing_keys(settings: Settings) -> Iterator[CheckResult]:
    for role in Role:
        try:
            backend = for_role(role, settings)
        except BadInput:
            continue  # the models' own check tells of it
        try:
            if isinstance(backend, RemoteModel):
                RemoteModel.fetch(backend, role)  # its subclasses would ask the server too
        except BadInput as error:
            yield problem_finding("keys", CheckStatus.FAIL, error, "enter it in `saccade setup`")


def _open_keys(path: Path) -> Iterator[CheckResult]:
    values = env_file.read(path)
    secret = any(it and (name.endswith(SECRET_ENDINGS) or "@" in it) for name, it in values.items())
    if secret and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        fix = f"chmod 600 {shlex.quote(str(path))}"
        yield CheckResult(
            "keys", CheckStatus.WARN, f"{path} holds secrets, and is open to other users", fix
        )


def speakers(settings: Settings) -> Iterator[CheckResult]:
    plays = settings.audio_out or settings.audio_out_index >= 0
    for name in dict.fromkeys(settings.speaker):
        try:
            if name != "ros":
                speaker = registry.load("speaker", name, also=["ros"])(settings)
                try:
                    if plays and hasattr(speaker, "check"):  # otherwise it would make a folder
                        speaker.check()
                finally:
                    if hasattr(speaker, "close"):
                        speaker.close()
        except BadInput as error:
            yield problem_finding("speakers", CheckStatus.FAIL, error, CHOOSE_AGAIN)
        else:
            yield CheckResult("speakers", CheckStatus.OK, f"{name} has what it needs")
