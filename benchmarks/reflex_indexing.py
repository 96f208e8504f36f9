"""The search index as a load: a backlog of frames, which the agent indexes while it is timed."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.report import Target
from saccade.history.search import folder_of
from saccade.history.search.engine import Search
from saccade.settings import Settings
from saccade_core.errors import Unavailable
from saccade_drivers.perceivers import image_text
from testbed.recorded_run import RecordedRun

FRAMES = 1000  # more than any run of the benchmark gets through
START_S = 180.0


def leave_backlog(home: Path) -> None:
    """As a first search does that is interrupted."""
    image_text.fetch()
    run, chance = RecordedRun(home, "20000101-000000-backlog"), np.random.default_rng(0)
    for at in range(FRAMES):
        run.show(5.0 * at, cv2.resize(chance.integers(0, 255, (9, 16, 3), np.uint8), (640, 360)))
    run.end()
    folder_of(home).mkdir()


@contextlib.contextmanager
def indexing(home: Path, loads: list[Target]) -> Iterator[None]:
    search, deadline = Search(Settings(home=str(home))), time.monotonic() + START_S
    while not (before := search.state().frames):
        if time.monotonic() > deadline:
            raise Unavailable("the agent did not start to index")
        time.sleep(1)
    started = time.monotonic()
    yield
    frames, taken_s = search.state().frames - before, time.monotonic() - started
    claim = f"the load was real: {frames} frames were indexed in {taken_s:.0f} s"
    loads.append(Target(claim, frames > 0))
