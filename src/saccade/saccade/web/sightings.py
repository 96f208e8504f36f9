"""What the senses have said: their latest lines, and the text and objects that those place."""

import json
import re
from collections import deque
from typing import NamedTuple

from saccade_core.observations import Region
from saccade_core.senses.events import Sense, SensePlan, Signal

# What a person types or copies is for the models alone: a report gets passed around.
SHOWN = frozenset({Sense.SCREEN, Sense.CAMERA, Sense.APP, Sense.VOICE})
RATE_WINDOW_S = 10.0  # as the token budget counts
RECENT_LINES = 64
MAX_ITEMS = 300

_LINE = re.compile(r"\[(?P<tag>[A-Z ]+) t=[\d.]+(?P<note>[^\]]*)\] ?(?P<body>.*)", re.DOTALL)
_ITEM = re.compile(r'(txt|obj|gone) ("(?:[^"\\]|\\.)*"|\S+) (-?\d+),(-?\d+) (\d+)x(\d+)')


class SignalLine(NamedTuple):
    tag: str
    note: str
    body: str


class PlacedItem(NamedTuple):
    kind: str  # txt or obj
    label: str
    box: Region


def parts_of(signal: Signal) -> SignalLine | None:
    """None for a line that is not shown, or that only announces a picture."""
    found = _LINE.fullmatch(signal.text) if signal.sense in SHOWN else None
    return SignalLine(*found.groups()) if found and found["body"] else None


def items_in(body: str) -> list[PlacedItem]:
    return [
        PlacedItem(kind, _unquoted(label), Region._make(map(int, box)))
        for kind, label, *box in _ITEM.findall(body)
    ]


def in_words(line: SignalLine) -> str:
    """A list without its positions."""
    listed = line.tag.endswith(("OCR", "YOLO"))
    labels = [it.label for it in items_in(line.body) if it.kind != "gone"] if listed else []
    return " \u00b7 ".join(labels) or line.body


def _unquoted(label: str) -> str:
    try:
        return str(json.loads(label)) if label.startswith('"') else label
    except ValueError:
        return label


class Sightings:
    def __init__(self) -> None:
        self.latest: dict[tuple[str, str], SignalLine] = {}  # by source and tag
        self.recent: deque[Signal] = deque(maxlen=RECENT_LINES)
        self._items: dict[tuple[str, str], list[PlacedItem]] = {}
        self._tokens: deque[tuple[float, int]] = deque()

    def add(self, signal: Signal) -> None:
        self._tokens.append((signal.t, signal.tokens))
        while self._tokens[0][0] < signal.t - RATE_WINDOW_S:
            self._tokens.popleft()
        if not (line := parts_of(signal)):
            return
        self.recent.append(signal)
        key = signal.source, line.tag
        self.latest[key] = line
        if line.tag.endswith(("OCR", "YOLO")) and not signal.asked:
            items = items_in(line.body)
            gone = {it[1:] for it in items if it.kind == "gone"}
            kept = self._items.get(key, []) if "changes" in line.note.split() else []
            self._items[key] = [it for it in (*kept, *items) if it[1:] not in gone][:MAX_ITEMS]

    def follow(self, plan: SensePlan) -> None:
        """A list stands until the next, and none comes once its sense has left that mode."""
        modes = {(it.source, it.mode) for it in plan.tunings}
        self._items = {
            (source, tag): items
            for (source, tag), items in self._items.items()
            if modes & {(source, "full"), (source, tag.split()[-1].lower())}
        }

    def items(self, source: str) -> list[PlacedItem]:
        return [it for (name, _), items in self._items.items() if name == source for it in items]

    def tokens_per_s(self, now: float) -> float:
        return sum(tokens for t, tokens in self._tokens if t > now - RATE_WINDOW_S) / RATE_WINDOW_S
