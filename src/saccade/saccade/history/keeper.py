"""Keeps a running agent's history up to date, on a thread beside its recorder.

This module is light: the index's own are loaded on that thread, once the run is under way.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from saccade.bag.pruning import GB
from saccade.graph.messages import Fault, Phase, Run
from saccade.settings import Settings
from saccade_core.attention.events import Attention, Decision
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident

if TYPE_CHECKING:
    from saccade.history.index import History

PERIOD_S = 120.0  # with no news of its own; another agent may have been killed
SLICE_S = 0.25
REST_PER_WORK = 3.0  # so a rebuild, or a storm of alerts, takes a quarter of the process's time
LONGEST_REST_S = 2.0


class HistoryKeeper:
    def __init__(self, settings: Settings, bag: Path, warn: Callable[[str], None]) -> None:
        self._home, self._bag, self._warn = Path(settings.home), bag, warn
        self._cap_bytes = round(settings.history_cap_gb * GB)
        self._woken, self._closed = threading.Event(), threading.Event()
        self._warned: set[str] = set()
        self._thread = threading.Thread(target=self._serve, name="history", daemon=True)
        self._has_news = self._is_under_way = False
        if not settings.script:  # which is over in a moment
            self._thread.start()

    @cached_property
    def _history(self) -> "History":
        from saccade.history.index import History

        return History(self._home)

    def take(self, payload: object) -> None:
        """Each message that the recorder writes."""
        self._is_under_way |= isinstance(payload, Run) and payload.phase is Phase.RUNNING
        self._has_news |= isinstance(payload, Incident | Decision | Fault | Run | Attention)

    def flushed(self) -> None:
        """What it took is on the disk."""
        if self._has_news and self._is_under_way:
            self._has_news = False
            self._woken.set()

    def save(self, bag: Path) -> None:
        """Before any of that bag is deleted. Raises `BadInput`."""
        before = self._history.revision()
        self._history.save(bag)
        if self._history.revision() != before:
            os.sync()  # its pictures, which a power cut could otherwise take with the bag

    def close(self, within_s: float) -> None:
        """Once the bag is closed. What is not read in time is left to the next reader."""
        self._closed.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(within_s)

    def _serve(self) -> None:
        self._woken.wait()
        while not self._closed.is_set():
            self._woken.clear()
            began_s, whole = time.thread_time(), True
            try:
                whole = self._history.update(SLICE_S)
                self._trim()
            except BadInput as error:
                self._warn_once(str(error))
            self._closed.wait(min(LONGEST_REST_S, REST_PER_WORK * (time.thread_time() - began_s)))
            if whole and not self._closed.is_set():
                self._woken.wait(PERIOD_S)
        with contextlib.suppress(BadInput):  # a warning would no longer be taken
            self._history.save(self._bag)
            self._trim()

    def _trim(self) -> None:
        if self._cap_bytes and self._history.trim(self._cap_bytes):
            self._warn_once(
                f"the history has reached its cap of {self._cap_bytes / GB:g} GB, so its oldest "
                "pictures are deleted. Raise SACCADE_HISTORY_CAP_GB to keep more"
            )

    def _warn_once(self, text: str) -> None:
        if text not in self._warned and not self._closed.is_set():
            self._warned.add(text)
            self._warn(text)
