"""Starts and ends the processes that the reflex benchmark times."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import reflex_baselines
from benchmarks.processes import agent_command, last_words, running
from benchmarks.reflex_window import CAPTION, CAPTION_WORD, FLASH_COLOR
from saccade_core.errors import Unavailable
from saccade_core.observations import Region

CAPTION_RULE = "caption"
_WATCH = "a person is in view"
_START_S = 900.0  # a first run downloads the model


@dataclass(frozen=True)
class Lane:
    """A contestant's own patch and key, so that no answer can be credited to another."""

    name: str
    patch: Region
    key: str
    patience_s: float = 1.0  # a flash that is unanswered for this long is missed
    rest_s: float = 0.08  # the least time between flashes, in which it must see the patch clear
    share: float = 1.0  # of the flashes that the others get


@dataclass(frozen=True)
class Contestant:
    lane: Lane
    process: subprocess.Popen[bytes]
    log: Path
    suspended_between_turns: bool

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.process.send_signal(signal.SIGCONT)
        yield
        self.check_running()
        self.step_back()

    def step_back(self) -> None:
        if self.suspended_between_turns:
            self.process.send_signal(signal.SIGSTOP)

    def check_running(self) -> None:
        if self.process.poll() is not None:
            status = self.process.returncode
            raise Unavailable(
                f"{self.lane.name} ended with status {status}: {last_words(self.log)}"
            )


@contextmanager
def baseline(script: str, lane: Lane, display: str, scratch: Path) -> Iterator[Contestant]:
    command = [sys.executable, "-m", reflex_baselines.__name__, script, lane.key, FLASH_COLOR]
    log = scratch / f"{script}.log"
    # pyautogui leaves its screenshots in the working folder when it is ended.
    with running([*command, *map(str, lane.patch)], display, log, cwd=scratch) as process:
        contestant = Contestant(lane, process, log, suspended_between_turns=True)
        _await_ready(contestant, lambda: reflex_baselines.READY in log.read_text().splitlines())
        contestant.step_back()
        yield contestant


@contextmanager
def product(
    lane: Lane, display: str, home: Path, events: Path, busy: bool, web: int = 0
) -> Iterator[Contestant]:
    """The whole graph, armed and recording, started as a user starts it."""
    rules, log = events.with_name("rules.toml"), events.with_name("saccade.log")
    rules.write_text(rule_table(lane, busy))
    command = agent_command(home, "--sensor", "screen", "--rules", str(rules), "--arm")
    command += ["--events", str(events)]
    command += ["--watch", _WATCH] if busy else []
    command += ["--web", str(web)] if web else []
    with running(command, display, log) as process:
        contestant = Contestant(lane, process, log, suspended_between_turns=False)
        _await_ready(contestant, lambda: bool(read_events(events, "ready")))
        yield contestant


def rule_table(lane: Lane, busy: bool) -> str:
    lines = [
        "[gauge.lit]",
        f"region = {list(lane.patch)}",
        f'color = "{FLASH_COLOR}"',
        "[[rule]]",
        'id = "flash"',
        'trigger = { lit = ">0.5" }',
        f'action = "k {lane.key}"',
    ]
    if busy:
        lines += [
            "[[rule]]",
            f'id = "{CAPTION_RULE}"',
            f'trigger = {{ ocr_contains = "{CAPTION_WORD}", region = {list(CAPTION)} }}',
            'action = "look"',
        ]
    return "\n".join([*lines, ""])


def read_events(path: Path, kind: str) -> list[dict[str, Any]]:
    if not path.exists():
        return []
    *whole_lines, _ = path.read_bytes().split(b"\n")
    return [event for event in map(json.loads, whole_lines) if event["kind"] == kind]


def _await_ready(contestant: Contestant, is_ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _START_S
    while not is_ready():
        contestant.check_running()
        if time.monotonic() > deadline:
            raise Unavailable(f"{contestant.lane.name} did not start: {last_words(contestant.log)}")
        time.sleep(0.05)
