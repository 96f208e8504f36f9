"""Real attempts: a sample from each sensor, a call of each model, a line from each speaker."""

import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple

import cv2
import numpy as np

from saccade.capture import sources
from saccade.cli.doctor.findings import CheckResult, CheckStatus, problem_finding
from saccade.models import briefing, roles
from saccade.models.caller import ModelCaller
from saccade.settings import Settings
from saccade_core.attention.events import (
    ModelRequest,
    Question,
    Role,
    Shot,
    Task,
    Utterance,
)
from saccade_core.attention.plan import Plan
from saccade_core.attention.wording import read_plan
from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, SOUND_KINDS, Region, Source
from saccade_drivers import registry
from saccade_drivers.backends import Backend
from saccade_drivers.sensors import Picture, Pixels, Sensor, Sound, stub
from saccade_drivers.speakers.terminal import status
from saccade_drivers.speakers.turn_taking import TurnTaking

SAMPLE_WITHIN_S = 5.0
BLACK_BELOW = 8  # of 255
LINE = "This is saccade, trying its voice."
INSTRUCTIONS = "This is a trial of the connection. Answer briefly, in the form that is asked for."
CHOOSE_AGAIN = "choose another with `saccade setup`"


class SensorSample(NamedTuple):
    source: Source
    pixels: Pixels


def of_everything(settings: Settings) -> Iterator[CheckResult]:
    """Leaves no file in the home."""
    opened, views = yield from of_sensors(settings)
    yield from of_models(settings, views)
    if opened:
        yield from blind_spots(settings, opened)
    with tempfile.TemporaryDirectory(prefix="saccade-trial-") as scratch:
        yield from of_speakers(settings.model_copy(update={"home": scratch}))


def of_sensors(
    settings: Settings,
) -> Generator[CheckResult, None, tuple[tuple[Source, ...], list[SensorSample]]]:
    """Returns the sensors that opened, and a picture of each that gave one, with its masks."""
    if not settings.sensor:
        yield CheckResult("sensors", CheckStatus.NOTE, "none is configured", "run `saccade setup`")
        return (), []
    try:
        opened = sources.open_sensors(settings)
    except BadInput as error:
        yield problem_finding("sensors", CheckStatus.FAIL, error, CHOOSE_AGAIN)
        return (), []
    views: list[SensorSample] = []
    with ExitStack() as stack:
        for sensor in opened.values():
            stack.enter_context(closing(sensor))
        findings = [_sampled(source, sensor, views) for source, sensor in opened.items()]
    yield from findings
    return tuple(opened), views


def _sampled(source: Source, sensor: Sensor, views: list[SensorSample]) -> CheckResult:
    wanted = (
        Picture if sensor.kinds & PICTURE_KINDS else Sound if sensor.kinds & SOUND_KINDS else object
    )
    deadline = time.monotonic() + SAMPLE_WITHIN_S
    try:
        timely = (
            it for it in sensor.stream() if isinstance(it, wanted) or time.monotonic() > deadline
        )
        sample = next(timely, None)
        if isinstance(sample, Picture):
            views.append(
                SensorSample(source, sample.crop(Region(0, 0, sample.width, sample.height)).copy())
            )
    except BadInput as error:
        return problem_finding("sensors", CheckStatus.FAIL, error, CHOOSE_AGAIN)
    if not isinstance(sample, wanted):
        silent = f"{source.spec} gave nothing in {SAMPLE_WITHIN_S:g} s"
        return CheckResult(
            "sensors", CheckStatus.FAIL, silent, "start what feeds it, or check its name"
        )
    if not isinstance(sample, Picture):
        return CheckResult("sensors", CheckStatus.OK, f"{source.spec} works")
    if np.max(views[-1].pixels) < BLACK_BELOW:
        fix = "uncover the lens, or wake the screen: a black picture is not watched"
        return CheckResult(
            "sensors", CheckStatus.WARN, f"{source.spec} gives an all-black picture", fix
        )
    return CheckResult(
        "sensors", CheckStatus.OK, f"{source.spec} gives {sample.width}x{sample.height} pictures"
    )


def of_models(settings: Settings, views: list[SensorSample]) -> Iterator[CheckResult]:
    """With no view that it may see, a model gets the drawn scene, if it sees at all."""
    backends: dict[tuple[str, str], Backend] = {}  # not `models`' own, which would keep an old key
    for role in (Role.GLANCE, Role.FOCUS):
        choice = name, model = settings.backend_of(role)
        title = f"{role} ({':'.join(filter(None, choice))})"
        if name == "off" or (name == "local" and choice in backends):
            continue
        status(f"Asking {title} ...")
        try:
            backend = backends[choice] = registry.load("backend", name)(model, settings)
            backend.fetch(role)
            allowed = [it for it in views if not (backend.hosted and it.source.local_only)]
            if allowed and not backend.sees(role):
                raise BadInput("it cannot see: choose a vision model")
            backend.load()
            told = _answer(backend, role, settings, allowed[0] if allowed else None)
        except BadInput as error:
            yield problem_finding("models", CheckStatus.FAIL, f"{title}: {error}", CHOOSE_AGAIN)
        else:
            yield CheckResult("models", CheckStatus.OK, f"{title} {told}")


def _answer(backend: Backend, role: Role, settings: Settings, view: SensorSample | None) -> str:
    plain = (it.text for it in briefing.watches(settings) if read_plan(it.text) == Plan(it.text))
    watch = next(plain, "a person is in view")
    name, pixels = (view.source.name, view.pixels) if view else ("stub", stub.draw(0))
    images = (cv2.imencode(".jpg", pixels)[1].tobytes(),) if backend.sees(role) else ()
    judges = role is Role.FOCUS and not backend.needs_watch
    task = "Say whether this is worth a word to the user" if judges else "Describe the picture"
    request = ModelRequest(
        *(0.0, role if judges else Role.GLANCE, 1),
        shots=tuple(Shot(0.0, name, "trial") for _ in images),
        questions=(Question(watch),),
        task=Task.JUDGE if judges else Task.GLANCE,
        system=INSTRUCTIONS,
        prompt=f"{task}, and whether the watch is met.\nWatch 1: {watch}",
        images=images,
    )
    started = time.monotonic()
    reply = ModelCaller(role, backend, settings)(request)
    if reply.error:
        raise BadInput(reply.error)
    told = f"answers in {time.monotonic() - started:.1f} s"
    if view and reply.answer.sighting and reply.answer.sighting.verdicts:
        met = reply.answer.sighting.verdicts[0].met
        return f'{told}: "{watch}" is {"met" if met else "not met"} now'
    return told


def blind_spots(settings: Settings, opened: tuple[Source, ...]) -> Iterator[CheckResult]:
    """What these models would leave unwatched on these sensors."""
    try:
        files = roles.briefing(settings, opened)
    except BadInput:
        return  # the models' own check has told of it
    attention = files.read()
    for fault in files.faults:
        yield problem_finding("watches", CheckStatus.FAIL, fault, "correct that file")
    for doubt in (*files.doubts, *roles.blind_spots(attention)):
        yield problem_finding(
            "watches", CheckStatus.WARN, doubt, "change the watch, its sensor or the model"
        )
    if attention.glance and not roles.in_use(Role.GLANCE, attention):
        idle = "there is none, and the embedded model judges watches only"
        yield CheckResult(
            "watches", CheckStatus.NOTE, idle, 'saccade watch add "a person is in view"'
        )


def of_speakers(settings: Settings) -> Iterator[CheckResult]:
    for name in (it for it in dict.fromkeys(settings.speaker) if it not in ("print", "ros")):
        try:
            with ExitStack() as stack:
                speaker = registry.load("speaker", name)(settings)
                stack.callback(getattr(speaker, "close", _absent))
                getattr(speaker, "fetch", _absent)()
                getattr(speaker, "check", _absent)()
                getattr(speaker, "start", _absent)(TurnTaking())
                speaker.say(Utterance(0.0, LINE))
        except Exception as error:  # whatever a speaker raises, it has not delivered
            yield problem_finding("speakers", CheckStatus.FAIL, f"{name}: {error}", CHOOSE_AGAIN)
        else:
            yield CheckResult("speakers", CheckStatus.OK, f'{name} delivered "{LINE}"')


def _absent(*arguments: object) -> None:
    """Stands for an optional method that a speaker does not have."""
