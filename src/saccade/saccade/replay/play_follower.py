"""Makes an exact replay of what a player delivers: out of order, with losses, twice or not at all.

The bag itself gives the order, and stands in for each message that was lost.
"""

import math
from collections import defaultdict, deque
from functools import partial

from saccade.bag.decoding import meta_of
from saccade.bag.hosts import hosts_of, merged
from saccade.bag.part import summary_of
from saccade.bag.reader import Bag, BagMessage
from saccade.replay.session import NEEDED, ReplaySession

PATIENCE_S = 0.5  # topics overtake one another, so a message may yet come after a later one
HELD = 1024  # of each sender on each topic; more count as lost
BATCH = 200  # before the player is listened to again
TAIL_S = 2.0  # a player that exits may take this much with it

_Sender = tuple[str, str, int]  # topic, node and epoch


class PlayFollower:
    """Times are those of a monotonic clock. Played time counts for nothing, so neither do the
    player's rate, its pauses and its jumps."""

    def __init__(self, bag: Bag, session: ReplaySession) -> None:
        self._session = session
        hosts = hosts_of(bag)
        # Only this bag is played. What the other hosts sent is read from theirs, with no waiting.
        self._unplayed = frozenset[str]().union(*hosts.values()) - hosts[bag]
        self._messages = merged(hosts, NEEDED)
        self._next: BagMessage | None = next(self._messages, None)
        self._end_ns = summary_of(bag.files[-1]).last_ns
        self._held: dict[_Sender, deque[tuple[int, bytes, float]]] = defaultdict(
            partial(deque, maxlen=HELD)
        )
        self._known: dict[_Sender, int] = {}  # the highest number that was heard or taken
        self._first_ns = summary_of(bag.files[0]).first_ns
        self._first_at, self._last_at = math.inf, -math.inf
        self._to_the_end = False
        self.played = self.made_good = 0
        self.done = False

    def on_message(self, topic: str, data: bytes, now: float) -> None:
        meta = meta_of(data)
        sender = topic, meta.node, meta.epoch
        if self.done or meta.node in self._unplayed:
            return
        if meta.number > self._known.get(sender, 0):
            self._known[sender] = meta.number
            self._held[sender].append((meta.number, data, now))
            self._first_at, self._last_at = min(self._first_at, now), now

    def player_left(self) -> None:
        """Or began again. If it had all but reached the end, the rest is made good."""
        if self._next and self._last_at >= self._first_at:
            log_ns = self._next.stored.log_ns
            rate = (log_ns - self._first_ns) / 1e9 / max(self._last_at - self._first_at, 0.1)
            self._to_the_end |= (self._end_ns - log_ns) / 1e9 <= TAIL_S * max(1.0, rate)

    def advance(self, now: float) -> bool:
        """Whether there is more to do at once."""
        for _ in range(BATCH):
            if not self._next:
                if not self.done:
                    self.done = True
                    self._session.finish()
                return False
            if not (message := self._settled(self._next, now)):
                return False
            self._session.take(message)
            self._next = next(self._messages, None)
        return True

    def _settled(self, due: BagMessage, now: float) -> BagMessage | None:
        """The message that is due, once it has come or is known to be lost."""
        meta = meta_of(due.stored.data)
        if meta.node in self._unplayed:
            return due
        sender = due.topic, meta.node, meta.epoch
        held = self._held[sender]
        while held and held[0][0] < meta.number:
            held.popleft()
        if held and held[0][0] == meta.number:
            self.played += 1
            return due._replace(stored=due.stored._replace(data=held.popleft()[1]))
        overtaken = (it[0][2] + PATIENCE_S <= now for it in self._held.values() if it)
        if not (held or self._to_the_end or any(overtaken)):
            return None
        self.made_good += 1
        self._known[sender] = max(meta.number, self._known.get(sender, 0))
        return due
