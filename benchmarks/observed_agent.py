"""An agent started as a user starts it, and seen from outside: its events and its processes."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from benchmarks.processes import agent_command, last_words, running
from saccade_core.errors import Unavailable

START_S = 120.0

Event = dict[str, Any]


class Observed:
    def __init__(self, scratch: Path, pid: int, command: Sequence[str]) -> None:
        self.namespace = command[command.index("--namespace") + 1]
        self.home, self.log = scratch / "home", scratch / "saccade.log"
        self.process = psutil.Process(pid)
        self._events, self._read_bytes = scratch / "events.jsonl", 0

    def news(self) -> list[Event]:
        """The events since the last call."""
        with contextlib.suppress(FileNotFoundError), self._events.open("rb") as file:
            file.seek(self._read_bytes)
            lines = file.read().split(b"\n")[:-1]
            self._read_bytes += sum(len(line) + 1 for line in lines)
            return list(map(json.loads, lines))
        return []

    def processes(self) -> list[psutil.Process]:
        if not self.process.is_running() or self.process.status() == psutil.STATUS_ZOMBIE:
            raise Unavailable(f"saccade ended before its time: {last_words(self.log)}")
        return [self.process, *self.process.children(recursive=True)]

    def holder_of(self, node: str) -> psutil.Process:
        return next(it for it in self.processes() if node in " ".join(it.cmdline()).split())

    def total(self, figure: Callable[[psutil.Process], float]) -> float:
        return sum(map(figure, self.processes()))


def pss_mb(process: psutil.Process) -> float:
    return float(process.memory_full_info().pss) / 1e6


def cpu_s(process: psutil.Process) -> float:
    """To the nanosecond. A thread that has ended takes its share with it, and none does here."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


@contextlib.contextmanager
def observed(
    options: Sequence[str], display: str, scratch: Path, *, events: bool = True
) -> Iterator[Observed]:
    """Yields once it is ready. Its home is `scratch/home`."""
    command = agent_command(scratch / "home", *options)
    command += ["--events", str(scratch / "events.jsonl")] if events else []
    with running(command, display, scratch / "saccade.log") as process:
        agent, deadline = Observed(scratch, process.pid, command), time.monotonic() + START_S
        while b" ready " not in agent.log.read_bytes():
            if process.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"saccade did not start: {last_words(agent.log)}")
            time.sleep(0.01)
        yield agent
        agent.processes()  # which raises if it has ended


def on_screen(
    options: Sequence[str], display: str, scratch: Path
) -> contextlib.AbstractContextManager[Observed]:
    """For reflexes alone."""
    return observed(["--sensor", "screen", "--glance", "off", *options], display, scratch)


def armed_agent(
    rules: Path, display: str, scratch: Path
) -> contextlib.AbstractContextManager[Observed]:
    return on_screen(["--arm", "--rules", str(rules)], display, scratch)
