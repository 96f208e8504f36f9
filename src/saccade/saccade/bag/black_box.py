"""Holds a robot's latest messages in bounded memory, and gives out those round each incident."""

import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from saccade.bag.excerpts import Excerpt

OVERHEAD_BYTES = 250  # of the objects that hold a message
MAX_SLOTS = 1000  # of one latched topic
SLACK_S = 5.0  # an incident is heard of this long after its time, at most


@dataclass
class _Topic:
    past: deque[Excerpt] = field(default_factory=deque)  # in no window so far
    owed: deque[Excerpt] = field(default_factory=deque)  # in one, and not yet taken
    standing: dict[int, Excerpt] = field(default_factory=dict)  # latched, and older than `past`
    losses: deque[tuple[float, int]] = field(default_factory=deque)  # when, and how many
    size_bytes: int = 0  # of `past` and `owed`


class BlackBox:
    """Each message is given out once, however many windows it lies in. When memory is short, the
    topic that takes the most loses its oldest, so a camera cannot push out the others."""

    def __init__(self, before_s: float, after_s: float, max_bytes: int) -> None:
        self._before_s, self._after_s, self._max_bytes = before_s, after_s, max_bytes
        self.slack_s = SLACK_S
        self.size_bytes = 0
        self.wanted_until = -math.inf
        self._topics: defaultdict[str, _Topic] = defaultdict(_Topic)
        self._coming: list[float] = []  # the incidents whose windows have not been reached
        self._windows: list[tuple[float, float]] = []
        self.owed = 0  # how many messages wait to be taken

    def keep_round(self, t: float) -> None:
        self._coming = sorted([*self._coming, t])
        self.wanted_until = max(self.wanted_until, t + self._after_s)

    def reach(self, t: float) -> None:
        """All that came before `t` has been added."""
        while self._coming and self._coming[0] - self._before_s <= t:
            incident_t = self._coming.pop(0)
            self._open(incident_t - self._before_s, incident_t + self._after_s)
        if self._windows and self._windows[0][1] < t - SLACK_S:
            del self._windows[0]

    def _open(self, start: float, end: float) -> None:
        for topic in self._topics.values():
            standing, topic.standing = list(topic.standing.values()), {}
            self._resize(topic, sum(map(_size, standing)))
            past, topic.past, before = topic.past, deque(), len(topic.owed)
            for it in (*standing, *past):
                wanted = it.t <= end and (it.slot or it.t >= start)
                (topic.owed if wanted else topic.past).append(it)
            self.owed += len(topic.owed) - before
        if self._windows and self._windows[-1][0] <= start <= self._windows[-1][1]:
            start, earlier_end = self._windows.pop()
            end = max(end, earlier_end)
        self._windows.append((start, end))

    def add(self, excerpt: Excerpt) -> None:
        topic, t = self._topics[excerpt.stream.topic], excerpt.t
        if self._windows and any(start <= t <= end for start, end in self._windows):
            topic.owed.append(excerpt)
            self.owed += 1
        else:
            topic.past.append(excerpt)
        self._resize(topic, _size(excerpt))
        while topic.past and topic.past[0].t < t - self._before_s - self.slack_s:
            self._drop_oldest(topic)
        while self.size_bytes > self._max_bytes:
            largest = max(self._topics.values(), key=lambda it: it.size_bytes)
            dropped = self._drop_oldest(largest)
            self.note_loss(dropped.stream.topic, dropped.t)

    def _drop_oldest(self, topic: _Topic) -> Excerpt:
        self.owed -= not topic.past
        oldest = (topic.past or topic.owed).popleft()
        self._resize(topic, -_size(oldest))
        if oldest.slot:
            topic.standing.pop(oldest.slot, None)
            topic.standing[oldest.slot] = oldest
            if len(topic.standing) > MAX_SLOTS:
                del topic.standing[next(iter(topic.standing))]
        return oldest

    def note_loss(self, topic: str, t: float, count: int = 1) -> None:
        losses = self._topics[topic].losses
        losses.append((t, count))
        while losses[0][0] < t - self._before_s - self._after_s - 2 * self.slack_s:
            losses.popleft()

    def lost_round(self, t: float) -> Counter[str]:
        lost: Counter[str] = Counter()
        for name, topic in self._topics.items():
            for lost_t, count in topic.losses:
                if t - self._before_s <= lost_t <= t + self._after_s:
                    lost[name] += count
        return lost

    def take(self) -> Excerpt:
        """One that is `owed`. The smallest topic goes first, so that a kill costs the least."""
        owing = (it for it in self._topics.values() if it.owed)
        topic = min(owing, key=lambda it: it.size_bytes)
        excerpt = topic.owed.popleft()
        self._resize(topic, -_size(excerpt))
        self.owed -= 1
        return excerpt

    def _resize(self, topic: _Topic, by_bytes: int) -> None:
        topic.size_bytes += by_bytes
        self.size_bytes += by_bytes


def _size(excerpt: Excerpt) -> int:
    return len(excerpt.data) + OVERHEAD_BYTES
