"""An hour of everything at once, and then a minute at ten times the rate."""

import contextlib
import json
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import soak_inputs as inputs
from benchmarks.observed_agent import Observed, observed
from benchmarks.processes import SACCADE, output_of
from benchmarks.reflex_window import FlashWindow
from benchmarks.report import Report, Target, Timing
from benchmarks.soak_samples import MEMORY_NOTE, Sample, flatness, sample, together
from testbed.xvfb import xvfb

CAP_GB = 0.1
ROUND_S = 2.0
FLOOD, FLOOD_S = 10, 60.0
PATIENCE_S = 1.0
CONFIG = f"/**:\n  ros__parameters:\n    bag_cap_gb: {CAP_GB}\n"


class Phase(NamedTuple):
    reflex: Timing
    samples: list[Sample]
    most_bags_gb: float
    events: Counter[str]
    drops: dict[str, int]
    warnings: list[str]


def run(minutes: float = 60.0) -> Report:
    with tempfile.TemporaryDirectory() as folder, inputs.talking_microphone(Path(folder)):
        usual = _phase(Path(folder, "usual"), 1, 60 * minutes)
        flood = _phase(Path(folder, "flood"), FLOOD, FLOOD_S)

    most_gb = usual.most_bags_gb
    pruned = any("has reached its cap" in text for text in usual.warnings)
    targets = [
        *flatness(usual.samples),
        Target(
            f"bags at most {most_gb:.3f} GB, under a cap of {CAP_GB:g} GB that was "
            f"{'' if pruned else 'never '}reached",
            pruned and most_gb <= CAP_GB,
        ),
        Target(
            f"at {FLOOD} times the rate, {flood.reflex.missed} reflexes took over {PATIENCE_S:g} s",
            not flood.reflex.missed,
        ),
    ]
    notes = [MEMORY_NOTE]
    for phase in (usual, flood):
        counts = ", ".join(f"{n} {kind}" for kind, n in sorted(phase.events.items()))
        notes += [f"{phase.reflex.name}: {counts}.", f"  Dropped: {phase.drops or 'nothing'}."]
        notes += (f"  Warned: {text}" for text in phase.warnings)
    title = f"{minutes:g} minutes with a screen, a camera's file, a microphone and 100 rules"
    return Report(title, [usual.reflex, flood.reflex], targets, notes)


def _phase(scratch: Path, rate: int, length_s: float) -> Phase:
    taken: list[float | None] = []
    samples, most_gb, chance = [], 0.0, random.Random(0)
    events: Counter[str] = Counter()
    warnings: dict[str, None] = {}
    with _agent(scratch, rate, length_s) as (agent, stage):
        end = time.monotonic() + length_s
        while time.monotonic() < end:
            inputs.repaint(stage, chance, rate * inputs.REPAINTS_PER_S, ROUND_S)
            taken.append(stage.flash(inputs.PROBE, "a", PATIENCE_S))
            stage.clear(inputs.PROBE)
            samples.append(together(map(sample, agent.processes())))
            most_gb = max(most_gb, bags_gb(agent))
            news = agent.news()
            events.update(it["kind"] for it in news)
            warnings |= dict.fromkeys(it["text"] for it in news if it["kind"] == "warning")
        dropped = drops(agent)
    name = "reflex at the usual rate" if rate == 1 else f"reflex at {rate} times the rate"
    reflex = Timing(name, [ms for ms in taken if ms is not None], taken.count(None))
    return Phase(reflex, samples, most_gb, events, dropped, list(warnings)[:10])


@contextlib.contextmanager
def _agent(scratch: Path, rate: int, length_s: float) -> Iterator[tuple[Observed, FlashWindow]]:
    scratch.mkdir()
    camera, rules, config = (scratch / it for it in ("camera.mp4", "rules.toml", "agent.yaml"))
    inputs.write_camera_file(camera, length_s + 60, rate * inputs.CAMERA_FPS)
    rules.write_text(inputs.rules())
    config.write_text(CONFIG)
    options = ["--sensor", "screen", "--sensor", f"file:{camera}", "--sensor", "mic", "--arm"]
    options += ["--rules", str(rules), "--config", str(config), "--watch", "the lamp is on"]
    options += ["--glance", "stub", "--focus", "stub", "--reflect", "stub"]
    options += ["--senses", f"S screen fps {inputs.SCREEN_LINES_PER_S * rate:g}"]
    with (
        xvfb() as display,
        contextlib.closing(FlashWindow(display, changing_caption=True)) as stage,
        observed(options, display, scratch) as agent,
    ):
        stage.caption_s = inputs.CAPTION_S / rate
        yield agent, stage


def bags_gb(agent: Observed) -> float:
    size_bytes = 0
    for path in (agent.home / "bags").glob("*/*"):
        with contextlib.suppress(FileNotFoundError):  # it has just been pruned
            size_bytes += path.stat().st_size
    return size_bytes / 1e9


def drops(agent: Observed) -> dict[str, int]:
    status = json.loads(output_of([*SACCADE, "status", "--json", "--home", str(agent.home)]))
    return {f"{it['topic']} at {it['node']}": it["count"] for it in status["drops"]}
