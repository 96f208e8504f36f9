"""SIGKILL of each node in turn, while a key is held and alerts come and go."""

import itertools
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.observed_agent import Event, Observed, observed
from benchmarks.processes import SACCADE, finished
from benchmarks.reflex_window import FLASH_COLOR, FlashWindow
from benchmarks.report import Report, Target, Timing
from saccade.graph.processes import PROCESSES
from saccade_core.observations import Region
from saccade_drivers.sensors import stub
from testbed.xvfb import xvfb

BACK_WITHIN_S = 5.0
PATIENCE_S = 30.0
NODES = [node for process in PROCESSES if not process.needs for node in process.nodes]
TAP, HOLD = Region(100, 100, 40, 40), Region(300, 100, 40, 40)
STANDING = "the patch is white"  # said by a rule whose trigger holds throughout

RULES = f"""
gauge.tap = {{ region = {list(TAP)}, color = "{FLASH_COLOR}", source = "screen" }}
gauge.hold = {{ region = {list(HOLD)}, color = "{FLASH_COLOR}", source = "screen" }}
gauge.still = {{ region = [500, 100, 40, 40], color = "#ffffff", source = "screen" }}
rule = [
  {{ trigger = {{ tap = ">0.5" }}, action = "k a" }},
  {{ trigger = {{ hold = ">0.5" }}, action = "k d:shift" }},
  {{ trigger = {{ hold = "<0.5" }}, action = "k u:shift" }},
  {{ trigger = {{ still = ">0.5" }}, action = 'v "{STANDING}"' }},
]
"""


def run(kills: int = 50) -> Report:
    timings = {node: Timing(node, []) for node in NODES}
    events: list[Event] = []
    unheld = stuck = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        xvfb(1280, 720) as display,
        closing(FlashWindow(display)) as stage,
    ):
        (rules := Path(folder, "rules.toml")).write_text(RULES)
        options = ["--sensor", "screen", "--sensor", "stub", "--rules", str(rules), "--arm"]
        options += ["--watch", "the lamp is on", "--glance", "stub", "--focus", "stub"]
        with observed(options, display, Path(folder)) as agent:
            for node in itertools.islice(itertools.cycle(NODES), kills):
                unheld += stage.flash(HOLD, "Shift_L", PATIENCE_S) is None
                timings[node].samples_ms.append(1000 * _kill(agent, node, stage, events))
                stage.clear(HOLD)
                stuck += not _within(BACK_WITHIN_S, lambda: not stage.any_key_down())
                time.sleep(1.0)  # for the recorder to have flushed what the next victim sent
        events += agent.news()
        (bag,) = (agent.home / "bags").iterdir()
        replay = finished([*SACCADE, "replay", str(bag), "--check"])

    slowest_s = max(ms for it in timings.values() for ms in it.samples_ms) / 1000
    announced = sum(map(_tells_of_return, events))
    alerts, twice = _count_alerts(events)
    targets = [
        Target(
            f"the slowest of {kills} was back in {slowest_s:.1f} s (target: {BACK_WITHIN_S:g} s)",
            slowest_s <= BACK_WITHIN_S,
        ),
        Target(f"{announced} of {kills} were announced", announced == kills),
        Target(f"of {kills - unheld} held keys, {stuck} stayed held", not (stuck or unheld)),
        Target(f"of {alerts} alerts, {twice} were sent twice", alerts > 0 and not twice),
        Target(f"the bag replays: {replay.stdout.strip() or replay.stderr}", not replay.returncode),
    ]
    title = "SIGKILL to the node's return and the next working reflex"
    return Report(title, [it for it in timings.values() if it.samples_ms], targets)


def _kill(agent: Observed, node: str, stage: FlashWindow, events: list[Event]) -> float:
    """Seconds until it is announced as back, and a flash is answered."""

    def announced() -> bool:
        events.extend(news := agent.news())
        return any(map(_tells_of_return, news))

    def reflex_works() -> bool:
        answered = stage.flash(TAP, "a", 0.2) is not None
        stage.clear(TAP)
        time.sleep(0.05)
        return answered

    victim, killed = agent.holder_of(node), time.monotonic()
    victim.kill()
    _within(PATIENCE_S, announced)
    _within(PATIENCE_S, reflex_works)
    return time.monotonic() - killed


def _within(patience_s: float, look: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + patience_s
    while not look():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _tells_of_return(event: Event) -> bool:
    return bool(event["kind"] == "warning" and event["text"].endswith(" back"))


def _count_alerts(events: list[Event]) -> tuple[int, int]:
    """How many, and how many of them repeat one of the same rule, or of the same lamp's turn."""
    said = [event for event in events if event["kind"] == "utterance"]
    causes = Counter(it["t"] // stub.LENGTH_S if it["watch"] else it["text"] for it in said)
    return len(said), len(said) - len(causes)
