import io
import json
import os
import shlex
import subprocess
import sys

from dotenv import dotenv_values

NO_PORTAUDIO = """
import ctypes.util
find = ctypes.util.find_library
ctypes.util.find_library = lambda name: None if "portaudio" in name else find(name)
"""
VIRTUAL_PAD = """
import ctypes
from saccade_drivers.sensors.pad import Gamepads
start = Gamepads.__init__
def start_and_plug_in(*arguments):
    start(*arguments)
    loaded = open("/proc/self/maps").read().split()
    sdl = next(path for path in loaded if "pygame" in path and "libSDL2-2" in path)
    assert ctypes.CDLL(sdl).SDL_JoystickAttachVirtual(1, 6, 15, 0) >= 0
Gamepads.__init__ = start_and_plug_in
"""
OPEN_EACH = """
import sys
from saccade.settings import Settings
from saccade.capture.sources import open_sensor
for text in sys.argv[1:]:
    settings = Settings.model_validate_json(text)
    for spec in settings.sensor:
        open_sensor(spec, settings).close()
"""


def python(script, *arguments, **variables):
    """In a process of its own, since PortAudio aborts one that outlives a JACK server it saw."""
    command = [sys.executable, "-c", script, *arguments]
    environment = os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def sections(home, prelude=""):
    script = f"{prelude}\nfrom saccade.cli.devices import devices\ndevices()"
    done = python(script, SACCADE_HOME=str(home))
    assert done.stderr == ""
    found = dict(part.split(":\n", 1) for part in done.stdout.strip().split("\n\n"))
    assert ", ".join(found) == "Monitors, Cameras, Microphones, Audio outputs, Gamepads, MIDI ports"
    return found


def test_its_lines_can_be_pasted(display, microphone, jack, tmp_path):
    found = sections(tmp_path, VIRTUAL_PAD)
    assert "1280x720" in found["Monitors"]
    assert "SACCADE_AUDIO_OUT_INDEX=0" in found["Audio outputs"]
    assert "SACCADE_MIDI_PORT=synth:in" in found["MIDI ports"]
    assert "--sensor 'pad:Virtual Controller'" in found["Gamepads"]
    choices = []
    for title in ("Monitors", "Microphones", "MIDI ports", "Gamepads"):
        lines = [line.strip() for line in found[title].splitlines()]
        flag = next(line for line in lines if line.startswith("--sensor"))
        pasted = "\n".join(line for line in lines if line.startswith("SACCADE_"))
        values = dotenv_values(stream=io.StringIO(pasted))
        fields = {name.removeprefix("SACCADE_").lower(): value for name, value in values.items()}
        specs = [shlex.split(flag)[1], fields["sensor"]]
        choices.append(json.dumps(fields | {"sensor": specs, "midi_api": "jack"}))
    python(OPEN_EACH, *choices)


def test_it_explains_what_is_missing(monkeypatch, jack_name, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    found = sections(tmp_path, NO_PORTAUDIO)
    assert "set DISPLAY" in found["Monitors"]
    assert "libportaudio2" in found["Microphones"]
    assert "libportaudio2" in found["Audio outputs"]
    assert "no JACK server" in found["MIDI ports"]
