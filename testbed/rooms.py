"""Voices as a microphone in a room gets them."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from saccade_drivers.sensors import SAMPLE_RATE_HZ
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers.piper_voices import VoiceFiles
from testbed.sounds import noise, read

_FIRST_ECHO_S = 0.01


def steady_voice(folder):
    """The default voice without Piper's random variation, so it sounds the same at each run."""
    model = VoiceFiles(SpeakerSettings()).model()
    steady = json.loads(Path(f"{model}.json").read_bytes())
    steady["inference"] |= {"noise_scale": 0, "noise_w": 0}
    Path(folder, "steady.onnx.json").write_text(json.dumps(steady))
    (voice := Path(folder, "steady.onnx")).symlink_to(model)
    return str(voice)


def piper_says(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "said.wav")
        command = [sys.executable, "-m", "piper", "-m", steady_voice(folder), "-f", str(path)]
        subprocess.run(command, input=text, text=True, check=True)
        return at_level(read(path), -20)


def at_level(samples, level_db):
    """Also without the silence around it."""
    audible = np.flatnonzero(np.abs(samples) > 0.01 * np.abs(samples).max())
    samples = samples[audible[0] : audible[-1] + 1]
    return samples / samples.std() * 10 ** (level_db / 20)


def echoing(samples, ringing_s, share=0.6):
    """The echoes fade by 60 dB in `ringing_s`, and have `share` of the direct sound's amplitude."""
    count = round(ringing_s * SAMPLE_RATE_HZ)
    response = np.random.default_rng(1).normal(size=count) * np.logspace(0, -3, count)
    response[: round(_FIRST_ECHO_S * SAMPLE_RATE_HZ)] = 0
    response *= share / np.linalg.norm(response)
    response[0] = 1
    total = len(samples) + count
    spectrum = np.fft.rfft(samples, total) * np.fft.rfft(response, total)
    return np.fft.irfft(spectrum, total) / np.linalg.norm(response)


def mixed(*parts):
    """Each part is (its start in seconds, samples). Hiss lies beneath, and lasts 2 s longer."""
    scene = noise(max(start_s + len(part) / SAMPLE_RATE_HZ for start_s, part in parts) + 2, -60)
    for start_s, part in parts:
        start = round(start_s * SAMPLE_RATE_HZ)
        scene[start : start + len(part)] += part
    return scene
