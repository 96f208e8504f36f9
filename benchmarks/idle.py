"""Start-up, processor time and memory of an agent with no model, on a screen that is still."""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.observed_agent import Observed, cpu_s, observed, pss_mb
from benchmarks.reflex import PRODUCT
from benchmarks.reflex_contestants import rule_table
from benchmarks.reflex_window import FlashWindow
from benchmarks.report import Report, Target, Timing, time_in_turns
from testbed.xvfb import xvfb

STARTS = 5
SETTLE_S = 25.0  # by when the senses have let go of their OCR model
IDLE_S = 20.0
READY_S, CORE_SHARE, SMALL_MB = 2.5, 0.02, 250
# An event log reads the signal stream, and so has the screen's text recognised.
MODES = {
    "default settings": ([], False),
    "--compact": (["--compact"], False),
    "--events": ([], True),
}
BARE_NODE = """
from saccade.ros.transport import ros_started
import rclpy
with ros_started("loopback"):
    rclpy.create_node("bare").destroy_node()
"""


def run() -> Report:
    def bare(_: int) -> None:
        subprocess.run([sys.executable, "-P", "-c", BARE_NODE], check=True)

    timings = time_in_turns({"one bare rclpy node, started and ended": bare}, STARTS)
    targets, notes = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        xvfb() as display,
        closing(FlashWindow(display, changing_caption=True)) as stage,
    ):
        stage.rest(0.01)  # one line of text, which then stands still
        (rules := Path(folder, "rules.toml")).write_text(rule_table(PRODUCT, busy=False))
        common = ["--sensor", "screen", "--rules", str(rules)]
        for mode, (flags, events) in MODES.items():
            timings.append(starts := Timing(f"command to ready, {mode}", []))
            for start in range(STARTS):
                began = time.monotonic()
                with observed([*common, *flags], display, Path(folder), events=events) as agent:
                    starts.samples_ms.append(1000 * (time.monotonic() - began))
                    if not start:
                        share, memory_mb = _at_rest(agent)
            ready_s = starts.median_ms / 1000
            ready = f"{mode}: ready in {ready_s:.2f} s (target: {READY_S:g} s)"
            idles = f"{mode}: idles at {share:.1%} of a core (target: under {CORE_SHARE:.0%})"
            targets += [Target(ready, ready_s <= READY_S), Target(idles, share < CORE_SHARE)]
            memory = f"{mode}: {memory_mb:.0f} MB (PSS)"
            if events:  # with OCR it is no rules-only agent
                notes.append(memory)
            else:
                claim = f"{memory} (target: under {SMALL_MB} MB)"
                targets.append(Target(claim, memory_mb < SMALL_MB))
    notes.append(f"A 1080p screen, one pixel rule, recording on, disarmed; idle for {IDLE_S:g} s.")
    return Report("An idle agent without models", timings, targets, notes)


def _at_rest(agent: Observed) -> tuple[float, float]:
    """Its share of a core, and its memory."""
    time.sleep(SETTLE_S)
    before_s = agent.total(cpu_s)
    time.sleep(IDLE_S)
    return (agent.total(cpu_s) - before_s) / IDLE_S, agent.total(pss_mb)
