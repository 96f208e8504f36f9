"""Starts the indexer as a child process. It is light, as every agent imports it."""

import contextlib
import json
import math
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from saccade.history.search import folder_of
from saccade.settings import Settings

MODULE = "saccade.history.search.background"
HURRIED_NICENESS = 10  # someone waits for it, and at 19 it would starve beside a busy model
LOOK_PERIOD_S = 5.0
RETRY_AFTER_S = 600.0


class IndexerProcess:
    """It ends with this process, however that ends. Nothing ever waits for it.

    With `hurry` it indexes what is recorded, and ends. Otherwise it follows the home's bags.
    """

    def __init__(self, settings: Settings, *, hurry: bool) -> None:
        # An agent's masks are in its bag, with the sensors that they are for.
        given = {"home", "search_cap_gb", "search_core_share", *["masks"] * hurry}
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", MODULE, "hurry" if hurry else "follow"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._child.stdin
        with contextlib.suppress(OSError):  # it has ended already
            if not hurry:  # any other thread that wakes then takes the core at once
                os.sched_setscheduler(self._child.pid, os.SCHED_IDLE, os.sched_param(0))
            elif settings.nice:
                os.setpriority(os.PRIO_PROCESS, self._child.pid, max(os.nice(0), HURRIED_NICENESS))
        with contextlib.suppress(OSError):
            self._child.stdin.write(f"{json.dumps(settings.model_dump(include=given))}\n".encode())

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    @cached_property
    def fault(self) -> str:
        """Once it has ended: why, unless that was as it should."""
        said = self._child.communicate()[0].decode(errors="replace").strip()
        code = self._child.returncode
        return said or f"it ended with {code}" if code else ""

    def kill(self) -> None:
        self._child.kill()


class IndexKeeper:
    """Has an indexer run for as long as the home has an index. Until then it only looks for one."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._settings, self._warn = settings, warn
        self._process: IndexerProcess | None = None
        self._due = 0.0

    def work(self, now: float) -> None:
        if now < self._due or self._settings.script or not self._settings.search_core_share:
            return
        self._due = now + LOOK_PERIOD_S
        try:
            if self._process and not self._process.is_running:
                fault, self._process = self._process.fault, None
                if fault:
                    self._give_up(fault, now)
            elif not self._process and folder_of(Path(self._settings.home)).is_dir():
                self._process = IndexerProcess(self._settings, hurry=False)
        except OSError as error:
            self._give_up(error.strerror or str(error), now)

    def _give_up(self, cause: str, now: float) -> None:
        self._due = now + RETRY_AFTER_S
        self._warn(f"the search index is not kept up to date for now: {cause}")

    def close(self) -> None:
        self._due = math.inf
        if self._process:
            self._process.kill()
