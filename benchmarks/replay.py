"""`saccade replay --check` of a recording made on the spot, with the command's start-up."""

import tempfile
import time
from pathlib import Path

from benchmarks.processes import SACCADE, agent_command, finished, output_of
from benchmarks.report import Report, Target, Timing

SCENE_S = 120
ROUNDS = 5
TARGET = 20
RULES = """
[gauge.coolant]
region = [120, 400, 400, 30]
color = "#2070d0"

[[rule]]
trigger = { coolant = "<0.3" }
action = "k left"
"""


def run() -> Report:
    with tempfile.TemporaryDirectory() as folder:
        home, rules = Path(folder), Path(folder, "rules.toml")
        rules.write_text(RULES)
        scene = ("--sensor", "stub", "--lockstep", "--duration", str(SCENE_S))
        models = ("--glance", "stub", "--focus", "stub", "--watch", "the lamp is on")
        output_of(agent_command(home, *scene, *models, "--rules", str(rules)))
        (bag,) = home.glob("bags/*")
        check = [*SACCADE, "replay", str(bag), "--check", "--home", str(home)]
        timing, verdicts = Timing("saccade replay --check", []), set()
        for _ in range(ROUNDS):
            started = time.perf_counter()
            verdicts.add(finished(check).stdout.strip())
            timing.samples_ms.append((time.perf_counter() - started) * 1000)
    speed, (verdict, *others) = SCENE_S * 1000 / timing.median_ms, sorted(verdicts)
    return Report(
        f"Replay: {SCENE_S} s of the drawn scene, with a rule and a watch; start-up included",
        [timing],
        [
            Target(f"{speed:.0f}x real time (target: {TARGET}x)", speed >= TARGET),
            Target(verdict, verdict.startswith("Identical") and not others),
        ],
    )
