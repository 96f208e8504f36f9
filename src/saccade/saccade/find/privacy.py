"""Masks and local-only name live sensors. This finds what those are called in a recording."""

import re
from contextlib import suppress
from pathlib import Path

from saccade.bag.reader import VIEWS, Bag
from saccade.find.recordings import Recording
from saccade.settings import Settings
from saccade.settings.ros_names import full_name
from saccade.settings.sensor_specs import is_called, kind_of, named_specs
from saccade_core.errors import BadInput
from saccade_drivers import registry
from saccade_drivers.settings.privacy import Mask


def check_names(settings: Settings) -> None:
    """A misspelt name would leave a recording unprotected. Raises `BadInput`."""
    specs = {it.removeprefix("topic:") for it in settings.sensor}
    for name in (*settings.local_only, *(Mask.parse(it).sensor for it in settings.masks)):
        kind = kind_of(name).partition("_")[0]
        if name[:1] not in "/" and name not in specs and kind not in registry.names("sensor"):
            raise BadInput(
                f'a mask or local_only names "{name}", which is no sensor: write bag, file, or '
                "a camera's topic with its first /"
            )


def settings_for(recording: Recording, settings: Settings) -> Settings:
    """With `masks` and `local_only` in the recording's own names."""
    own = _own_bag(recording) if settings.masks or settings.watch else None
    masks = [
        str(Mask(name, mask.region))
        for mask in map(Mask.parse, settings.masks)
        for name in _names(mask.sensor, recording, settings, own)
    ]
    private = [it for name in settings.local_only for it in _names(name, recording, settings, own)]
    if own and any(it.local_only for it in own.sources):
        private.append("bag")
    return settings.model_copy(update={"masks": masks, "local_only": private})


def _own_bag(recording: Recording) -> Bag | None:
    if recording.is_bag:
        with suppress(BadInput):  # another recorder's
            return Bag(recording.path)
    return None


def _names(called: str, recording: Recording, settings: Settings, own: Bag | None) -> list[str]:
    specs = [called] * (":" in called) + [
        spec
        for name, spec in named_specs(settings.sensor).items()
        if called in (name, spec, kind_of(spec), spec.removeprefix("topic:"))
    ]
    names = [called]
    for kind, _, argument in (it.partition(":") for it in specs):
        if kind == "topic":
            names.append(full_name(argument, "capture", settings.namespace, settings.remap))
        elif kind in ("bag", "file") and _is_same(Path(argument).expanduser(), recording.path):
            names.append(kind)
    if not specs and re.fullmatch(r"topic(_\d+)?", called):
        names.append("bag")  # nothing says which topic that is, and so it is each
    if own:
        shown = (it.name for it in own.sources if is_called(it, called))
        names += (f"/{own.namespace}/{VIEWS}{it}" for it in shown)
    return list(dict.fromkeys(names))


def _is_same(one: Path, other: Path) -> bool:
    return one.resolve() in (other.resolve(), other.resolve().parent)
