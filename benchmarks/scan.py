"""A `scan` of a screen region: grabbing it and counting its dark pixels."""

import os
from unittest.mock import patch

import mss
import numpy as np
from PIL import Image

from benchmarks.report import Report, Target, time_in_turns
from saccade.settings import Settings
from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers.pixels import measure
from saccade_drivers.sensors import Picture
from saccade_drivers.sensors.screen import Screen
from testbed.xvfb import xvfb

REGION = Region(800, 600, 200, 60)
ROUNDS = 2000


def run() -> Report:
    probe = Probe(Kind.DARK_COUNT, region=REGION, level=80)
    box = dict(zip(("left", "top", "width", "height"), REGION, strict=True))
    with (
        xvfb() as display,
        patch.dict(os.environ, DISPLAY=display, WAYLAND_DISPLAY=""),
        mss.MSS() as grabber,
    ):
        screen = Screen("", Settings())
        picture = next(sample for sample in screen.stream() if isinstance(sample, Picture))

        def ours(_: int) -> float:
            return measure(picture.crop(REGION), probe)

        def stock(_: int) -> float:
            shot = grabber.grab(box)
            brightness = Image.frombytes("RGB", shot.size, shot.rgb).convert("L")
            return float(np.count_nonzero(np.asarray(brightness) < probe.level))

        agree = ours(0) == stock(0)
        timings = time_in_turns({"saccade": ours, "mss, Pillow and NumPy": stock}, ROUNDS)
        screen.close()
    median_ms = timings[0].median_ms
    return Report(
        f"Pixel scan: grab {REGION.width}x{REGION.height} from a 1080p X server, count dark pixels",
        timings,
        [
            Target(f"{median_ms:.3f} ms (target: under 1 ms)", median_ms < 1),
            Target("both count the same pixels", agree),
        ],
    )
