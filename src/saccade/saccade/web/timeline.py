"""One list of what happened. Repeats share a row, and no kind of row can crowd out another."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from saccade.web.frame_buffer import Clip
from saccade_core.attention.events import Percept
from saccade_core.attention.lines import cut
from saccade_core.observations import Region
from saccade_core.senses.events import Signal

TEXT_CHARACTERS = 2000


class Lane(StrEnum):
    ALERT = "alert"
    DECISION = "decision"  # to stay quiet; one to speak is its alert
    REFLEX = "reflex"
    GLANCE = "glance"
    SIGNAL = "signal"
    SYSTEM = "system"


@dataclass(eq=False)
class Escalation:
    """What Glance had before it when it asked for a closer look."""

    percept: Percept
    watch: str  # its name; empty for none
    words: str
    score: float
    region: Region | None
    lines: tuple[Signal, ...]
    clip: Clip | None


@dataclass(eq=False)
class Row:
    lane: Lane
    t: float
    label: str
    title: str
    detail: str = ""
    tone: str = ""  # "good", "warn" or "bad"
    watch: str = ""
    local_only: bool = False
    clip: Clip | None = None
    escalation: Escalation | None = None
    marked: bool = False  # as wrong, by a person
    id: int = field(init=False, default=0)
    revision: int = field(init=False, default=0)
    count: int = field(init=False, default=1)
    last_t: float = field(init=False, default=0.0)

    def __post_init__(self) -> None:
        self.title, self.detail = (cut(it, TEXT_CHARACTERS) for it in (self.title, self.detail))
        self.last_t = self.t


class Timeline:
    def __init__(self, rows_per_lane: int) -> None:
        self.lanes: dict[Lane, deque[Row]] = {it: deque(maxlen=rows_per_lane) for it in Lane}
        self.events: Counter[Lane] = Counter()  # repeats included
        self.forgotten: Counter[Lane] = Counter()
        self._open: dict[Hashable, Row] = {}  # the rows that a repeat may join
        self._rows_per_lane = rows_per_lane
        self._last_id = 0

    def add(self, row: Row, revision: int, like: Hashable = None, within_s: float = 0.0) -> Row:
        """It joins the last row that it is `like`, if that was within `within_s`."""
        self.events[row.lane] += 1
        first = self._open.pop(like, None)
        if first and row.t - first.last_t <= within_s:
            first.count += 1
            first.title, first.detail, first.last_t = row.title, row.detail, row.t
            first.local_only |= row.local_only
            row = first
        else:
            row.id = self._last_id = self._last_id + 1
            lane = self.lanes[row.lane]
            if len(lane) == self._rows_per_lane:
                self.forgotten[row.lane] += 1
                self._open = {key: it for key, it in self._open.items() if it is not lane[0]}
            lane.append(row)
        if like is not None:
            self._open[like] = row
        row.revision = revision
        return row

    def close(self, like: Hashable) -> None:
        """The next of its like gets a row of its own."""
        self._open.pop(like, None)

    def __iter__(self) -> Iterator[Row]:
        for rows in self.lanes.values():
            yield from rows

    def find(self, row_id: int) -> Row | None:
        return next((row for row in self if row.id == row_id), None)
