"""What is too frequent for the history: commands, glances and signal lines. Repeats share a row."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from saccade.web.routing import Json
from saccade_core.attention.lines import cut

TEXT_CHARACTERS = 2000


class Lane(StrEnum):
    REFLEX = "reflex"
    GLANCE = "glance"
    SIGNAL = "signal"
    SYSTEM = "system"


@dataclass(eq=False)
class Row:
    lane: Lane
    t: float
    label: str
    title: str
    detail: str = ""
    tone: str = ""  # "good", "warn" or "bad"
    id: int = field(init=False, default=0)
    count: int = field(init=False, default=1)
    last_t: float = field(init=False, default=0.0)

    def __post_init__(self) -> None:
        self.title, self.detail = (cut(it, TEXT_CHARACTERS) for it in (self.title, self.detail))
        self.last_t = self.t


class Activity:
    """Each lane keeps its own last rows, so that none can crowd out another."""

    def __init__(self, rows_per_lane: int) -> None:
        self.lanes: dict[Lane, deque[Row]] = {it: deque(maxlen=rows_per_lane) for it in Lane}
        self.events: Counter[Lane] = Counter()  # repeats included
        self.overflowed: set[Lane] = set()
        self._open: dict[Hashable, Row] = {}  # the rows that a repeat may join
        self._last_id = 0

    def add(self, row: Row, like: Hashable = None, within_s: float = 0.0) -> None:
        """It joins the last row that it is `like`, if that was within `within_s`."""
        self.events[row.lane] += 1
        first = self._open.pop(like, None)
        if first and row.t - first.last_t <= within_s:
            first.count += 1
            first.title, first.detail, first.last_t = row.title, row.detail, row.t
            row = first
        else:
            row.id = self._last_id = self._last_id + 1
            lane = self.lanes[row.lane]
            if len(lane) == lane.maxlen:
                self.overflowed.add(row.lane)
                self._open = {key: it for key, it in self._open.items() if it is not lane[0]}
            lane.append(row)
        if like is not None:
            self._open[like] = row

    def close(self, like: Hashable) -> None:
        """The next of its like gets a row of its own."""
        self._open.pop(like, None)

    def rows(self) -> list[Json]:
        """The newest first."""
        rows = (row for lane in self.lanes.values() for row in lane)
        return [asdict(it) for it in sorted(rows, key=lambda it: (it.last_t, it.id), reverse=True)]
