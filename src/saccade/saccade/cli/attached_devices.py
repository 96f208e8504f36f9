"""Finds this machine's monitors, cameras, audio devices, gamepads and MIDI ports."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from saccade.settings import Settings
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers import extras


class AttachedDevice(NamedTuple):
    name: str
    spec: str  # for --sensor; empty for an output
    variables: dict[str, object]  # the same choice, for .env


class DeviceScan(NamedTuple):
    devices: list[AttachedDevice]
    obstacle: str = ""  # why there was no looking, with the fix


def find(section: str, settings: Settings) -> DeviceScan:
    """`section` is one of `SECTIONS`. No camera or microphone is switched on."""
    try:
        with quiet():
            return DeviceScan(SECTIONS[section](settings))
    except ImportError as error:
        return DeviceScan([], extras.explained(error))
    except Exception as error:  # each library fails in its own way, and the rest still count
        return DeviceScan([], str(error) if isinstance(error, BadInput) else repr(error))


@contextmanager
def quiet() -> Iterator[None]:
    """ALSA, JACK and SDL write their complaints straight to the terminal."""
    sys.stdout.flush()
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for descriptor in kept:
                os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        sys.stdout.flush()
        for descriptor, original in kept.items():
            os.dup2(original, descriptor)
            os.close(original)


def _numbered(kind: str, names: dict[int, str]) -> list[AttachedDevice]:
    return [
        AttachedDevice(name, f"{kind}:{number}", {"SENSOR": kind, f"{kind.upper()}_INDEX": number})
        for number, name in names.items()
    ]


def _named(kind: str, names: list[str]) -> list[AttachedDevice]:
    """Part of a name is enough, and a comma would split SACCADE_SENSOR."""
    specs = {name: f"{kind}:{max(name.split(','), key=len).strip()}" for name in names}
    return [AttachedDevice(name, spec, {"SENSOR": spec}) for name, spec in specs.items()]


def _monitors(settings: Settings) -> list[AttachedDevice]:
    from saccade_drivers.sensors.screen import monitors

    desktop, *each = monitors()
    names = {n: f"{width}x{height} at {x},{y}" for n, (x, y, width, height) in enumerate(each, 1)}
    if len(each) > 1:
        names[0] = f"the whole desktop, {desktop.width}x{desktop.height}"
    return _numbered("screen", names)


def _cameras(settings: Settings) -> list[AttachedDevice]:
    from saccade_drivers.sensors.webcam import cameras

    return _numbered("webcam", cameras())


def _audio(direction: str) -> dict[int, str]:
    try:
        import sounddevice
    except OSError as error:
        raise Unavailable("PortAudio is missing: sudo apt-get install libportaudio2") from error
    every = sounddevice.query_devices()
    return {it["index"]: it["name"] for it in every if it[f"max_{direction}_channels"]}


def _microphones(settings: Settings) -> list[AttachedDevice]:
    return _numbered("mic", _audio("input"))


def _audio_outputs(settings: Settings) -> list[AttachedDevice]:
    return [
        AttachedDevice(name, "", {"AUDIO_OUT_INDEX": n}) for n, name in _audio("output").items()
    ]


def _gamepads(settings: Settings) -> list[AttachedDevice]:
    from saccade_drivers.sensors.pad import Gamepads, is_virtual_pad

    with closing(Gamepads("", settings)):  # starts SDL as the sensor needs it
        import pygame

        pads = map(pygame.joystick.Joystick, range(pygame.joystick.get_count()))
        names = [
            pad.get_name() for pad in pads if not is_virtual_pad(pad.get_name(), pad.get_guid())
        ]
    return _named("pad", names)


def _midi_ports(settings: Settings) -> list[AttachedDevice]:
    from saccade_drivers.midi.ports import Ports

    with closing(Ports(settings.midi_api, "in")) as ports:
        inputs = _named("midi", ports.real_names())
    with closing(Ports(settings.midi_api, "out")) as ports:
        outputs = [
            AttachedDevice(f"{name} (output)", "", {"MIDI_PORT": name})
            for name in ports.real_names()
        ]
    return inputs + outputs


SECTIONS: dict[str, Callable[[Settings], list[AttachedDevice]]] = {
    "Monitors": _monitors,
    "Cameras": _cameras,
    "Microphones": _microphones,
    "Audio outputs": _audio_outputs,
    "Gamepads": _gamepads,
    "MIDI ports": _midi_ports,
}
