"""With `windows` set, the first keys wait for the app sensor's first word, or the gate would refuse
them for a window that is not known yet."""

import math
from collections.abc import Iterable

from saccade_core import clx
from saccade_core.commands import Command
from saccade_core.observations import Kind, Reading, Source

WITHIN_S = 5.0  # then they go to the gate all the same


class WindowWait:
    def __init__(self, *, needed: bool) -> None:
        self.is_over = not needed
        self._ends_t = math.inf

    def holds_back(self, command: Command) -> bool:
        return not self.is_over and "desktop" in clx.devices(clx.parse(command.clx))

    def tick(self, t: float, sources: Iterable[Source]) -> None:
        self._ends_t = min(self._ends_t, t + WITHIN_S)
        if not self.is_over:
            self.is_over = t >= self._ends_t or not any(Kind.APP in it.kinds for it in sources)

    def is_ended_by(self, readings: Iterable[Reading]) -> bool:
        if self.is_over:
            return False
        self.is_over = any(it.probe.kind is Kind.APP for it in readings)
        return self.is_over
