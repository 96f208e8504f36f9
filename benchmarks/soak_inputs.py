"""What a soaking agent is given: a busy screen, a camera's file, speech, and 100 rules."""

import contextlib
import os
import random
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from unittest import mock

import av

from benchmarks.reflex_window import CAPTION, CAPTION_WORD, FLASH_COLOR, FlashWindow
from saccade_core.errors import Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import stub
from testbed.microphone import VirtualMicrophone

REPAINTS_PER_S = 10
CAPTION_S = 1.0
SCREEN_LINES_PER_S = 0.1  # each is OCR of the whole screen
CAMERA_FPS = 10
SPEECH = "The sample is in the second rack. Stop. Now carry on with the next one."
SPEECH_PERIOD_S = 20.0
PROBE = Region(100, 100, 40, 40)  # its rule presses A, and is timed
PATCHES = [Region(100 + 60 * (n % 24), 600 + 60 * (n // 24), 40, 40) for n in range(96)]


def rules() -> str:
    def gauge(name: str, region: Region, source: str = "screen", color: str = FLASH_COLOR) -> str:
        return (
            f'gauge.{name} = {{ region = {list(region)}, color = "{color}", source = "{source}" }}'
        )

    gauges = [gauge(f"patch{n}", patch) for n, patch in enumerate(PATCHES)]
    gauges += [gauge("probe", PROBE), gauge("level", stub.LEVEL_BAR, "file", "#2070d0")]
    table = [(f'patch{n} = ">0.5"', "k z") for n in range(len(PATCHES))]
    table += [('probe = ">0.5"', "k a"), ('level = "<0.3"', "look")]
    table += [('voice_keyword = "stop"', "k s")]
    table += [(f'ocr_contains = "{CAPTION_WORD}", region = {list(CAPTION)}', "k r")]
    blocks = (f'[[rule]]\ntrigger = {{ {when} }}\naction = "{what}"' for when, what in table)
    return "\n".join([*gauges, *blocks, ""])


def write_camera_file(path: Path, length_s: float, fps: int) -> None:
    """The `stub` scene, encoded once and then repeated."""
    count, tick = round(stub.LENGTH_S * fps), Fraction(1, fps)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", fps, width=stub.BOUNDS.width, height=stub.BOUNDS.height)
        assert isinstance(stream, av.VideoStream)
        frames = (av.VideoFrame.from_ndarray(stub.draw(n / fps), "bgr24") for n in range(count))
        packets = [packet for frame in (*frames, None) for packet in stream.encode(frame)]
        encoded = [(bytes(packet), packet.is_keyframe) for packet in packets]
        for number in range(round(length_s * fps)):
            packet = av.Packet(encoded[number % count][0])
            packet.stream, packet.time_base, packet.pts, packet.dts = stream, tick, number, number
            packet.is_keyframe = encoded[number % count][1]
            file.mux(packet)


def repaint(stage: FlashWindow, chance: random.Random, per_s: float, for_s: float) -> None:
    """One patch after another turns red or white."""
    began = time.monotonic()
    for step in range(1, round(per_s * for_s) + 1):
        (stage.paint if chance.random() < 0.5 else stage.clear)(chance.choice(PATCHES))
        stage.rest(began + step / per_s - time.monotonic())


@contextlib.contextmanager
def talking_microphone(scratch: Path) -> Iterator[None]:
    """The default `mic` of the processes that are started within it."""
    if not all(map(shutil.which, ("pulseaudio", "paplay", "espeak-ng"))):
        raise Unavailable("sudo apt-get install pulseaudio pulseaudio-utils espeak-ng")
    subprocess.run(["espeak-ng", "-w", str(speech := scratch / "speech.wav"), SPEECH], check=True)
    microphone, done = VirtualMicrophone(scratch), threading.Event()

    def talk() -> None:
        while not done.wait(SPEECH_PERIOD_S):
            microphone.play(speech)

    talker = threading.Thread(target=talk)
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, microphone.environment))
        stack.callback(microphone.stop)
        microphone.start()
        talker.start()
        stack.callback(talker.join)
        stack.callback(done.set)
        yield
