"""Opens the sensors that the user named, each with its name in the run and its masks."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from saccade.robot.ros_sensor import RosSensor
from saccade.settings import Settings
from saccade.settings.sensor_specs import (
    driver_of,
    is_called,
    is_local_only,
    kind_of,
    named_specs,
    without_transport,
    written_topic,
)
from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, SOUND_KINDS, Region, Source
from saccade_core.senses.events import Sense
from saccade_drivers import registry
from saccade_drivers.sensors import Sensor
from saccade_drivers.sensors.masking import Masked, WithoutWindows
from saccade_drivers.settings.privacy import Mask

_IMPLIED_SENSES = {PICTURE_KINDS: (Sense.CAMERA,), SOUND_KINDS: (Sense.VOICE, Sense.AUDIO)}


def open_sensor(spec: str, settings: Settings, name: str = "") -> Sensor:
    """With its masks. Without a `name` it gets those of every source that has this spec."""
    return _protected(_open_driver(spec, settings), spec, settings, name)


def open_sensors(
    settings: Settings, connect: Callable[[RosSensor], None] = lambda sensor: None
) -> dict[Source, Sensor]:
    """A bag with several cameras serves several sources. `connect` is for where ROS is up."""
    if settings.lockstep and settings.use_sim_time:
        raise BadInput("--lockstep and use_sim_time each set the run's time: leave one out")
    opened: dict[Source, Sensor] = {}
    carriers: dict[str, Source] = {}
    with ExitStack() as on_failure:
        for name, spec in named_specs(settings.sensor).items():
            driver = _open_driver(spec, settings)
            if isinstance(driver, RosSensor):
                connect(driver)
            own = sources_of(name, spec, driver, settings)
            first, sensor = next(iter(own.items()))
            on_failure.callback(sensor.close)
            if settings.lockstep and sensor.live:
                raise BadInput(f'"{spec}" is live, and --lockstep is for files: leave one out')
            if isinstance(driver, RosSensor):
                _check_topics(first, driver, carriers)
            opened |= own
        if not settings.script:  # whose run opens only what the script needs
            _check_privacy(list(opened), settings)
        on_failure.pop_all()
    return opened


def sources_of(name: str, spec: str, driver: Sensor, settings: Settings) -> dict[Source, Sensor]:
    """Each that an open driver serves, with the driver behind its masks."""
    sensor = _protected(driver, spec, settings, name)
    left, top, width, height = sensor.bounds or Region(0, 0, 0, 0)
    kinds = tuple(sorted(sensor.kinds))
    sources = [Source(name, spec, kinds, width, height, left, top, _senses(sensor))]
    if isinstance(driver, RosSensor):
        sources = _with_cameras(sources[0], driver, settings)
    if name in settings.local_only:  # what is kept from a bag is kept from its cameras
        return {replace(it, local_only=True): sensor for it in sources}
    private = [it for it in sources if is_local_only(it, settings)]
    # The first source stands for all of a bag's topics, and may be private for another one's sake.
    named = [it for it in private if any(is_called(it, called) for called in settings.local_only)]
    private += [it for each in named for it in _same_picture(each, sources)]
    return {replace(it, local_only=it in private): sensor for it in sources}


def _same_picture(source: Source, sources: Sequence[Source]) -> list[Source]:
    """Itself, and those that show its topic in another transport."""
    own = [*map(without_transport, source.topics[:1])]
    return [it for it in sources if [*map(without_transport, it.topics[:1])] == own]


def _check_topics(source: Source, sensor: RosSensor, carriers: dict[str, Source]) -> None:
    """A gauge reads a topic, whichever sensor carries it. Two live sensors carry the same one."""
    for topic in sorted(sensor.data_topics):
        first = carriers.setdefault(topic, source)
        if first is not source and not (written_topic(first) and written_topic(source)):
            raise BadInput(
                f"{first.spec} and {source.spec} both have {topic}, and its readings would mix: "
                "give each a run of its own"
            )


def _open_driver(spec: str, settings: Settings) -> Sensor:
    kind, argument = driver_of(spec)
    if "." in kind or "/" in kind:
        raise BadInput(
            f'unknown sensor "{spec}": for a file, write --sensor file:{spec}; '
            "a ROS topic takes topic: and a bag takes bag:"
        )
    sensor: Sensor = registry.load("sensor", kind)(argument, settings)
    return sensor


def _protected(sensor: Sensor, spec: str, settings: Settings, name: str) -> Sensor:
    names = (
        [name]
        if name
        else [n for n, other in named_specs(settings.sensor).items() if other == spec]
    )
    masks = _masks(settings, {"", spec, kind_of(spec), *names})
    with ExitStack() as on_failure:
        on_failure.callback(sensor.close)
        if settings.excluded_windows and Sense.SCREEN in _senses(sensor):
            sensor = WithoutWindows(sensor, settings.excluded_windows)
        on_failure.pop_all()
    return Masked(sensor, masks) if masks and sensor.kinds & PICTURE_KINDS else sensor


def masks_on(topic: str, settings: Settings, sources: Sequence[Source]) -> list[Region]:
    """Those of an image topic that a gauge reads, whether or not a sensor shows it."""
    aliases = {"", topic, f"topic:{topic}"}
    for source in (it for it in sources if topic in it.topics[:1]):
        first = next(it for it in sources if it.spec == source.spec)
        aliases |= {source.name, first.name, source.spec}
        aliases |= {kind_of(source.spec), written_topic(source)}
    return _masks(settings, aliases)


def _masks(settings: Settings, aliases: set[str]) -> list[Region]:
    masks, names = map(Mask.parse, settings.masks), set(map(without_transport, aliases))
    return [mask.region for mask in masks if without_transport(mask.sensor) in names]


def _with_cameras(first: Source, sensor: RosSensor, settings: Settings) -> list[Source]:
    """Each camera also gets the masks that name it alone."""
    sources = [replace(first, topics=sensor.topics)]
    for camera in sensor.cameras[1:]:
        name = "_".join([first.name, *re.findall("[a-z0-9]+", camera.topic.lower())])
        while any(source.name == name for source in sources):
            name += "_2"
        _, _, width, height = camera.bounds or Region(0, 0, 0, 0)
        own = replace(first, name=name, senses=(Sense.CAMERA,), topics=(camera.topic,))
        sources.append(replace(own, width=width, height=height))
    for source, camera in zip(sources, sensor.cameras, strict=False):
        names = {camera.topic, f"topic:{camera.topic}", written_topic(source)}
        names.update(it.name for it in _same_picture(source, sources))
        camera.masks = _masks(settings, names - {"", first.name, first.spec})
    return sources


def _senses(sensor: Sensor) -> tuple[str, ...]:
    implied = (
        s for kinds, senses in _IMPLIED_SENSES.items() if kinds & sensor.kinds for s in senses
    )
    return tuple(getattr(sensor, "senses", ()) or implied)


def _check_privacy(sources: list[Source], settings: Settings) -> None:
    """A misspelt name would leave its sensor unprotected."""
    for called in settings.local_only:
        if not any(called in source.topics for source in sources):
            _find(called, sources, "local_only", "open sensor")
    pictured = [source for source in sources if source.pictured]
    for mask in map(Mask.parse, settings.masks):
        masked = pictured
        if mask.sensor:
            masked = _find(mask.sensor, pictured, "a mask", "open sensor with pictures")
        if masked and not any(
            not s.width or mask.region.overlaps(Region(0, 0, s.width, s.height)) for s in masked
        ):
            logging.warning('the mask "%s" lies outside the picture, and hides nothing', mask)


def _find(called: str, sources: list[Source], setting: str, what: str) -> list[Source]:
    if found := [source for source in sources if is_called(source, called)]:
        return found
    names = ", ".join(source.name for source in sources)
    fix = f"choose from {names}" if names else "open one, or leave the setting out"
    raise BadInput(f'{setting} names "{called}", which is no {what}: {fix}')
