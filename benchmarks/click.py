"""From a word appearing on the screen to a click on it, through the whole graph."""

import random
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont

from benchmarks.observed_agent import armed_agent
from benchmarks.ocr import REGION
from benchmarks.reflex_window import FlashWindow
from benchmarks.report import Report, Target, Timing
from testbed.xvfb import xvfb

AIM_MS = 50
PATIENCE_S = 10.0
RULE = f"""
[[rule]]
trigger = {{ ocr_contains = "Accept", region = {list(REGION)} }}
action = "m {{cx}} {{cy}} c"
"""


def run(rounds: int = 60) -> Report:
    chance = random.Random(0)
    samples = []
    with TemporaryDirectory() as folder, xvfb() as display, closing(FlashWindow(display)) as stage:
        rules = Path(folder, "rules.toml")
        rules.write_text(RULE)
        with armed_agent(rules, display, Path(folder)):
            for index in range(rounds + 1):
                button = Image.new("RGB", REGION[2:], "white")
                font = ImageFont.load_default(16 + index % 6)
                ImageDraw.Draw(button).text((20, 18), f"Accept {100 + 7 * index}", "black", font)
                samples.append(stage.await_click(button, REGION, PATIENCE_S))
                stage.clear(REGION)
                time.sleep(chance.uniform(0.15, 0.25))
    timed = [sample for sample in samples[1:] if sample is not None]
    timing = Timing("saccade", timed, missed=rounds - len(timed))
    claim = f"{timing.median_ms:.0f} ms (aim: {AIM_MS} ms)"
    return Report(
        f"Text painted in a {REGION.width}x{REGION.height} region to click received",
        [timing],
        [Target(claim, timing.median_ms <= AIM_MS and not timing.missed)],
        ["Every picture shows new text, so no cache helps."],
    )
