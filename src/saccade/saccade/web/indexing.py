"""Keeps the history's index abreast of the bags for as long as someone looks at the page.

A running agent does that itself. This finds what none has told it: a kill, a bag that was copied
in, or an index that was deleted.
"""

import math
import threading
import time

from saccade.history.index import History
from saccade_core.errors import BadInput

PERIOD_S = 2.0
REQUEST_WAITS_S = 3.0


class Indexing:
    def __init__(self, history: History) -> None:
        self.note = ""  # what is under way, or what failed
        self._history = history
        self._due = -math.inf
        self._thread: threading.Thread | None = None

    def poll(self) -> None:
        """It returns at once. From one thread."""
        if time.monotonic() >= self._due and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._update, name="indexing", daemon=True)
            self._thread.start()

    def catch_up(self) -> None:
        """For a request that needs the newest run to be in it."""
        self._history.update(within_s=REQUEST_WAITS_S)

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
            self._due = time.monotonic() + PERIOD_S
