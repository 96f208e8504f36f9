"""Keeps the history's index abreast of the bags for as long as someone looks at the page.

A running agent does that itself. This finds what none has told it: a kill, a bag that was copied
in, or an index that was deleted.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable

from saccade.history.entries import Ending
from saccade.history.index import History
from saccade_core.errors import BadInput

PERIOD_S = 2.0
BESIDE_AGENT_PERIOD_S = 30.0
STATE_WAITS_S = 0.2
REQUEST_WAITS_S = 3.0


class Indexing:
    def __init__(self, history: History, *, beside_agent: bool) -> None:
        self.note = ""  # what is under way, or what failed
        self.revision: int | None = None
        self.last_run_ended = False  # in good order
        self._history = history
        self._period_s = BESIDE_AGENT_PERIOD_S if beside_agent else PERIOD_S
        self._due = -math.inf
        self._threads: dict[str, threading.Thread] = {}

    def poll(self) -> None:
        """An index that is being rebuilt must not hold up the agent's state. From one thread."""
        self._started(self._read).join(STATE_WAITS_S)
        if time.monotonic() >= self._due:
            self._started(self._update)

    def catch_up(self) -> None:
        """For a request that needs the newest run to be in it."""
        self._history.update(within_s=REQUEST_WAITS_S)

    def _started(self, work: Callable[[], None]) -> threading.Thread:
        """Unless it is still under way."""
        if not ((thread := self._threads.get(work.__name__)) and thread.is_alive()):
            thread = self._threads[work.__name__] = threading.Thread(target=work, daemon=True)
            thread.start()
        return thread

    def _read(self) -> None:
        with contextlib.suppress(BadInput):  # which `_update` meets too
            if (revision := self._history.revision()) != self.revision:
                endings = {it.ending for it in self._history.runs(limit=1)}
                self.last_run_ended = bool(endings & {Ending.FINISHED, Ending.STOPPED})
                self.revision = revision

    def _update(self) -> None:
        began = time.monotonic()

        def report(done: int, count: int) -> None:
            if time.monotonic() > began + PERIOD_S:
                self.note = f"The history is being read from the bags: {done} of {count}."

        try:
            self._history.update(progress=report)
            self.note = ""
        except BadInput as error:
            self.note = f"The history may be behind: {error}"
        finally:
            self._due = time.monotonic() + self._period_s
