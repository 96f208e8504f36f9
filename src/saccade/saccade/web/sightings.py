"""What the senses have said: their latest lines, and the text and objects that those place."""

from collections import deque

from saccade_core.senses.events import SceneItem, Sense, SensePlan, Signal

# What a person types or copies is for the models alone: a report gets passed around.
SHOWN = frozenset({Sense.SCREEN, Sense.CAMERA, Sense.APP, Sense.VOICE})
RATE_WINDOW_S = 10.0  # as the token budget counts
RECENT_LINES = 64
MAX_ITEMS = 300


def is_shown(signal: Signal) -> bool:
    """A line that only announces a picture is not."""
    return signal.sense in SHOWN and bool(signal.body)


def in_words(signal: Signal) -> str:
    """A list without its positions."""
    return " \u00b7 ".join(it.label for it in signal.listing.items if not it.gone) or signal.body


class Sightings:
    def __init__(self) -> None:
        self.latest: dict[tuple[str, str], Signal] = {}  # by source and tag
        self.recent: deque[Signal] = deque(maxlen=RECENT_LINES)
        self._items: dict[tuple[str, str], list[SceneItem]] = {}
        self._tokens: deque[tuple[float, int]] = deque()

    def add(self, signal: Signal) -> None:
        self._tokens.append((signal.t, signal.tokens))
        while self._tokens[0][0] < signal.t - RATE_WINDOW_S:
            self._tokens.popleft()
        if not is_shown(signal):
            return
        self.recent.append(signal)
        key = signal.source, signal.tag
        self.latest[key] = signal
        if signal.tag.endswith(("OCR", "YOLO")) and not signal.asked:
            items = signal.listing.items
            gone = {(it.label, it.box) for it in items if it.gone}
            kept = self._items.get(key, []) if signal.listing.only_changes else []
            standing = [it for it in (*kept, *items) if (it.label, it.box) not in gone]
            self._items[key] = standing[:MAX_ITEMS]

    def follow(self, plan: SensePlan) -> None:
        """A list stands until the next, and none comes once its sense has left that mode."""
        modes = {(it.source, it.mode) for it in plan.tunings}
        self._items = {
            (source, tag): items
            for (source, tag), items in self._items.items()
            if modes & {(source, "full"), (source, tag.split()[-1].lower())}
        }

    def items(self, source: str) -> list[SceneItem]:
        return [it for (name, _), items in self._items.items() if name == source for it in items]

    def tokens_per_s(self, now: float) -> float:
        return sum(tokens for t, tokens in self._tokens if t > now - RATE_WINDOW_S) / RATE_WINDOW_S
