import ctypes.util
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.sensors import Sound, mic
from saccade_drivers.sensors.mic import Microphone, input_devices
from saccade_drivers.settings.sound import SoundSettings
from testbed.sounds import pitch_hz, tone, write

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(
        not ctypes.util.find_library("portaudio"), reason="libportaudio2 is missing"
    ),
]


def sounds(sensor):
    """Running: the first sound has come."""
    stream = (sample for sample in sensor.stream() if isinstance(sample, Sound))
    next(stream)
    return stream


def pitch_heard(sensor, microphone, tmp_path):
    stream, loud = sounds(sensor), []
    with ThreadPoolExecutor() as pool:
        pool.submit(microphone.play, write(tmp_path / "tone.wav", tone(1000, 0.8)))
        deadline = time.monotonic() + 30
        while len(loud) < 8 and time.monotonic() < deadline:
            samples = next(stream).samples
            assert samples.shape == (512,)
            loud += [samples] if samples.std() > 0.1 else []
    return np.median([pitch_hz(samples) for samples in loud])


def test_the_default_microphone_hears_the_room(microphone, tmp_path):
    with closing(Microphone("", SoundSettings())) as sensor:
        assert pitch_heard(sensor, microphone, tmp_path) == 1000


def test_a_device_that_refuses_16_khz_mono_is_resampled(microphone, tmp_path, monkeypatch):
    import sounddevice

    real = sounddevice.InputStream

    def fussy(**form):
        if form["samplerate"] == 16000 or form["channels"] == 1:
            raise sounddevice.PortAudioError("Invalid sample rate")
        return real(**form)

    monkeypatch.setattr(sounddevice, "InputStream", fussy)
    with closing(Microphone("", SoundSettings())) as sensor:
        assert pitch_heard(sensor, microphone, tmp_path) == 1000


def test_a_device_is_chosen_by_number(microphone):
    with pytest.raises(Unavailable, match=r"no microphone 99: choose mic:\d"):
        Microphone("", SoundSettings(mic_index=99))
    with pytest.raises(BadInput, match="needs a device number"):
        Microphone("left", SoundSettings())
    with closing(Microphone(str(min(input_devices())), SoundSettings(mic_index=99))) as sensor:
        assert next(sounds(sensor)).t is None


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_lost_server_raises_and_one_that_returns_is_heard(microphone, tmp_path, fate):
    with closing(Microphone("", SoundSettings())) as sensor:
        stream = sounds(sensor)
        microphone.server.send_signal(fate)
        with pytest.raises(Unavailable, match="stopped delivering"):
            list(stream)
    microphone.stop()
    with pytest.raises(Unavailable, match="microphone"):
        Microphone("", SoundSettings())
    microphone.start()
    with closing(Microphone("", SoundSettings())) as sensor:
        assert pitch_heard(sensor, microphone, tmp_path) == 1000


def test_a_slow_reader_loses_sound_and_is_told(microphone, monkeypatch, caplog):
    monkeypatch.setattr(mic, "_QUEUE_BLOCKS", 2)
    with closing(Microphone("", SoundSettings())) as sensor:
        stream = sounds(sensor)
        for _ in range(100):
            time.sleep(0.2)
            next(stream)
            if caplog.text:
                break
    assert "blocks of sound" in caplog.text


def test_without_portaudio_the_message_names_the_package():
    script = """
import ctypes.util
ctypes.util.find_library = lambda name: None
from saccade_drivers.sensors.mic import input_devices
input_devices()
"""
    child = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "Unavailable: a microphone needs PortAudio" in child.stderr
