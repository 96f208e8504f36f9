"""A virtual microphone, and words to play into it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from testbed.microphone import VirtualMicrophone


def _require(program, package):
    if not shutil.which(program):
        pytest.skip(f"{program} is missing: sudo apt-get install {package}")


def speak(text, path, voice="en-us"):
    """Write `text` as a WAV file in a synthetic voice, and return `path`."""
    _require("espeak-ng", "espeak-ng")
    command = ["espeak-ng", "-v", voice, "-w", str(path), "--stdin"]
    subprocess.run(command, input=text.encode(), check=True, timeout=60)
    return path


@pytest.fixture
def microphone(monkeypatch):
    """The default `mic` of this process and its children. It hears what `play` plays."""
    _require("pulseaudio", "pulseaudio")
    _require("pactl", "pulseaudio-utils")
    for name in ("PULSE_SINK", "PULSE_SOURCE"):
        monkeypatch.delenv(name, raising=False)
    # pytest's own folders can be too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="pulse-") as folder:
        virtual = VirtualMicrophone(Path(folder))
        for name, value in virtual.environment.items():
            monkeypatch.setenv(name, value)
        try:
            virtual.start()
            yield virtual
        finally:
            virtual.stop()
