"""Sensor specs as users write them: their names in a run, and the secrets that they hold."""

import re
from collections import Counter
from collections.abc import Iterable

from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.observations import Region, Source
from saccade_drivers.sensors import camera_address
from saccade_drivers.sensors.camera_address import SENSORS, Address, conceal
from saccade_drivers.settings.privacy import Mask

SECRET_VARIABLES = camera_address.SECRET_VARIABLES

_CAMERA = re.compile(rf"({'|'.join(SENSORS)}|reolink)(?::(.*))?", re.IGNORECASE | re.DOTALL)
_LOGIN = re.compile(r"^[^:]*@|://.*@", re.DOTALL)  # in a URL, or in one cut in two at a comma
_TRANSPORT = re.compile(r"(?<=\w)/(compressed(Depth)?|theora|ffmpeg|foxglove|zstd|h26[45])$")


def without_secrets(settings: Settings) -> tuple[Settings, dict[str, str]]:
    """Settings that are safe to log and record, with aliases resolved, and the environment
    variables from which the sensors get the secrets back. A second pass changes nothing."""
    variables: dict[str, str] = {}

    def clean(spec: str) -> str:
        if spec == "replay" and not settings.replay_dir:
            raise BadInput('the sensor "replay" needs a folder: set SACCADE_REPLAY_DIR')
        if spec == "replay":
            return f"file:{settings.replay_dir}"
        if camera := _CAMERA.fullmatch(spec):
            scheme = camera[1].lower()
            if not camera[2]:
                return SENSORS.get(scheme, "rtsp")
            return conceal(Address.parse(spec if scheme in SENSORS else camera[2]), variables).whole
        return spec

    if any(_LOGIN.search(spec) for spec in settings.sensor if not _CAMERA.fullmatch(spec)):
        raise BadInput(
            "a sensor seems to hold a login, which only an rtsp:// or http:// address may: "
            "write a comma in a password as %2C, and a file as file:PATH"
        )
    update: dict[str, object] = {"sensor": [clean(spec) for spec in settings.sensor]}
    update["local_only"] = [clean(name) for name in settings.local_only]
    masks = map(Mask.parse, settings.masks)
    update["masks"] = [str(Mask(clean(sensor), region)) for sensor, region in masks]
    if settings.rtsp_host:
        camera = conceal(camera_address.from_parts(settings), variables)
        update["rtsp_host"] = camera.host if camera.scheme == "rtsp" else f"rtsps://{camera.host}"
        update["rtsp_path"] = camera.path
    elif settings.rtsp_path:
        update["rtsp_path"] = ""  # of no use without a host, and it may hold a token
    return settings.model_copy(update=update), variables


def written_topic(source: Source) -> str:
    """A topic sensor's, before its namespace and remapping."""
    return source.spec.removeprefix("topic:") if source.spec.startswith("topic:") else ""


def kind_of(spec: str) -> str:
    kind = spec.partition(":")[0].replace("-", "_")
    return SENSORS.get(kind, kind)


def driver_of(spec: str) -> tuple[str, str]:
    """The name of the driver that opens it, and that driver's argument."""
    kind, _, argument = spec.partition(":")
    driver = SENSORS.get(kind, kind)
    return driver, argument if driver == kind else spec


def named_specs(specs: Iterable[str]) -> dict[str, str]:
    named, counts = {}, Counter[str]()
    for spec in specs:
        counts[kind := kind_of(spec)] += 1
        named[kind if counts[kind] == 1 else f"{kind}_{counts[kind]}"] = spec
    return named


def is_local_only(source: Source, settings: Settings) -> bool:
    return any(it in source.topics or is_called(source, it) for it in settings.local_only)


def masks_of(source: Source, settings: Settings) -> list[Region]:
    masks = map(Mask.parse, settings.masks)
    return [it.region for it in masks if not it.sensor or is_called(source, it.sensor)]


def source_named(name: str, settings: Settings) -> Source:
    """By its name or its spec, as far as the settings tell without opening it."""
    specs = named_specs(settings.sensor)
    name = next((it for it, spec in specs.items() if spec == name), name)
    return Source(name, specs.get(name, name), ())


def is_called(source: Source, called: str) -> bool:
    """By a mask or by `local_only`."""
    names = kind_of(source.spec), written_topic(source)
    if source.is_called(called) or called in names:
        return True
    shown = (*source.topics[:1], written_topic(source)) if source.pictured else ()
    return without_transport(called.removeprefix("topic:")) in map(
        without_transport, filter(None, shown)
    )


def without_transport(topic: str) -> str:
    """`image_transport` publishes the same picture below its topic, once for each codec."""
    return _TRANSPORT.sub("", topic)
