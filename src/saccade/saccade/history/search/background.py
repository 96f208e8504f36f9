"""The indexer's own process, which `indexer_process` starts. It prints why it fails."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import psutil
from setproctitle import setproctitle

from saccade.history.search import folder_of
from saccade.history.search.database import Database, with_database
from saccade.history.search.engine import Search
from saccade.history.search.indexer import Indexer, is_hurried
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_drivers.perceivers import image_text
from saccade_drivers.sensors import Pixels

LOOK_PERIOD_S = 15.0  # at the bags, for what has been recorded since
ROUND_S = 60.0  # then a backlog gives way to that


class CpuBudget:
    """Keeps a process within a share of one core. Time in which it rests is not saved up."""

    def __init__(
        self,
        share: float,
        used_s: Callable[[], float] = time.process_time,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._share, self._used_s, self._now = share, used_s, now
        self._paid_s, self._since = 0.0, now()

    def rest_s(self, at_least_s: float = 0.0) -> float:
        """How long to rest now, for the work since the last rest."""
        used_s, now = self._used_s(), self._now()
        self._since = max(now + at_least_s, self._since + (used_s - self._paid_s) / self._share)
        self._paid_s = used_s
        return self._since - now


class _NoModel(Exception):
    """Only a search downloads it."""


@cache
def _image_half() -> image_text.ImageHalf:
    if not image_text.is_fetched():
        raise _NoModel
    return image_text.ImageHalf(threads=1, gpu=False)


def _embed(pixels: Pixels) -> image_text.Vector:
    return _image_half()(pixels)


def follow(settings: Settings) -> None:
    """Until the index's folder is deleted."""
    home, budget = Path(settings.home), CpuBudget(settings.search_core_share)
    indexer = Indexer(settings, _embed)

    def is_caught_up(database: Database) -> bool:
        ends = time.monotonic() + ROUND_S
        with suppress(_NoModel):
            for _ in indexer.steps(database):
                time.sleep(budget.rest_s())
                if time.monotonic() > ends or is_hurried(home) or not folder_of(home).is_dir():
                    return False
        return True

    while folder_of(home).is_dir():
        try:
            idle = is_hurried(home) or with_database(folder_of(home), is_caught_up)
        except (BadInput, OSError):
            if folder_of(home).is_dir():
                raise
            return
        time.sleep(budget.rest_s(LOOK_PERIOD_S * idle))


def _end_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def _main(mode: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for its parent
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    if not (brief := sys.stdin.buffer.readline()):
        return
    threading.Thread(target=_end_with_parent, daemon=True).start()
    setproctitle("saccade indexer")
    settings = Settings(**json.loads(brief))
    with suppress(OSError, psutil.Error):
        Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, it goes first
        psutil.Process().ionice(psutil.IOPRIO_CLASS_IDLE)
    cv2.setNumThreads(0)
    if mode == "hurry":
        Search(settings).update()
    else:
        follow(settings)


if __name__ == "__main__":
    try:
        _main(sys.argv[1])
    except Exception as error:  # its parent tells the user
        print(error if isinstance(error, BadInput) else repr(error)[:500])
        sys.exit(1)
