"""Feeds a fresh core the inputs that its journals name, in their order, and compares the outputs.

No node, driver or model is involved: a model's reply is a recorded input like any other.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace

from saccade.bag.reader import Entry
from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Journal, Span
from saccade.graph.topics import STANDING, TOPICS
from saccade.replay.comparison import Comparison

Rewrite = Callable[[object], Iterable[object]]  # what a core is fed in place of a recorded input
Emit = Callable[[str, object], None]  # takes a topic and a payload

UNSETTLED_S = 1.0  # before a killed run's end: the recorder may hold a cause and not its effect
UNMATCHED_S = 600.0  # an output waits this long for its counterpart
QUEUES_KEPT = 16  # of inputs that no journal has named: a hung node must not fill the memory
MIN_QUEUE = 32
MAX_OWED = 50_000
ELSEWHERE = "another host's bag"


def is_input(node: str, entry: Entry) -> bool:
    reached = entry.meta.node == node or node in TOPICS[entry.topic].readers
    return reached and entry.topic in DECIDERS[node].inputs


class CoreReplay:
    """One deciding node's part of a replay. Beyond a hole, its outputs are told as recorded."""

    def __init__(self, node: str, emit: Emit, rewrite: Rewrite | None = None) -> None:
        self.node = node
        self._decider = DECIDERS[node]
        self._core = self._decider.core()
        self._emit, self._rewrite = emit, rewrite
        self._inbox: dict[tuple[str, str, int], deque[Entry]] = {}
        self._owed: deque[Span] = deque()
        self.journals = 0
        self._t = 0.0
        self.comparisons = {
            topic: Comparison(topic, exact=rewrite is None)
            for topic in self._decider.outputs.values()
        }
        self.closed = False  # its node's last journal is in the bag
        self.hole = ""  # what the bag lacks, beyond which nothing can be recomputed
        self.unchecked = 0
        self.holes: list[str] = []  # those of its earlier lives too
        self.restarts = self._epoch = 0
        # What it has consumed, and its sender still holds for a successor.
        self._standing: dict[tuple[str, str, int], deque[Entry]] = {}

    def take(self, entry: Entry) -> None:
        own = entry.meta.node == self.node
        if own and entry.meta.epoch > self._epoch:
            self._begin_life(entry.meta.epoch)
        if own and entry.topic in self.comparisons:
            self.comparisons[entry.topic].recorded.append(entry.payload)
            if self.hole:
                self._pass_on()
        elif own and isinstance(entry.payload, Journal):
            if not self.hole:
                self._read(entry.payload, entry.meta.number)
        elif is_input(self.node, entry):
            self._queue(entry.topic, entry.meta.node, entry.meta.epoch).append(entry)
            self._catch_up()

    def break_off(self, hole: str) -> None:
        if not self.hole:
            self.hole = hole
            self.holes.append(hole)
            self._end_life()

    def _end_life(self) -> None:
        self._settle(self._t - UNSETTLED_S)
        self._pass_on()
        self._owed.clear()

    def _begin_life(self, epoch: int) -> None:
        """A restarted node has a fresh core, and is told again of what stands."""
        if self._epoch and self.hole != ELSEWHERE:
            self._end_life()
            self.restarts += 1
            self._core, self.journals = self._decider.core(), 0
            self.hole, self.closed = "", False
            for key, consumed in self._standing.items():
                inbox = self._queue(*key)
                self._inbox[key] = deque((*consumed, *inbox), inbox.maxlen)
            self._standing.clear()
        self._epoch = epoch

    def finish(self) -> None:
        if self.closed and self._owed:
            self.break_off(_name(self._owed[0]))
        self._settle(math.inf if self.closed else self._t - UNSETTLED_S)
        self._pass_on()

    def _read(self, journal: Journal, number: int) -> None:
        self.journals += 1
        if number != self.journals:
            self.break_off(f"journal {self.journals} of {self.node}")
        elif len(self._owed) > MAX_OWED:
            self.break_off(_name(self._owed[0]))
        else:
            self._owed.extend(journal.consumed)
            self.closed = journal.last
            self._catch_up()
            self._settle(self._t - UNMATCHED_S)

    def _queue(self, topic: str, node: str, epoch: int) -> deque[Entry]:
        if (key := (topic, node, epoch)) not in self._inbox:
            depth = TOPICS[topic].depth if topic in TOPICS else 0
            self._inbox[key] = deque(maxlen=QUEUES_KEPT * max(depth, MIN_QUEUE))
        return self._inbox[key]

    def _catch_up(self) -> None:
        while self._owed:
            span = self._owed[0]
            inbox = self._queue(span.topic, span.node, span.epoch)
            number = span.first
            while inbox and inbox[0].meta.number <= number <= span.last:
                entry = inbox.popleft()
                if span.topic in STANDING:
                    key, depth = (span.topic, span.node, span.epoch), TOPICS[span.topic].depth
                    self._standing.setdefault(key, deque(maxlen=depth)).append(entry)
                if entry.meta.number == number:  # else the recorder got it, and the core did not
                    self._feed(entry.payload)
                    number += 1
            if number <= span.last:
                self._owed[0] = span = replace(span, first=number)
                return self.break_off(_name(span)) if inbox else None
            self._owed.popleft()
        return None

    def _feed(self, payload: object) -> None:
        self._t = max(self._t, getattr(payload, "t", 0.0))
        for event in self._rewrite(payload) if self._rewrite else (payload,):
            for output in self._core.step(event):
                topic = self._decider.outputs[type(output)]
                self.comparisons[topic].replayed.append(output)
                self._emit(topic, output)

    def _settle(self, until: float) -> None:
        for comparison in self.comparisons.values():
            comparison.settle(until)

    def _pass_on(self) -> None:
        """What the bag does not hold enough to check. Under other rules it might not have been."""
        for topic, comparison in self.comparisons.items():
            self.unchecked += len(comparison.recorded) + len(comparison.replayed)
            for output in () if self._rewrite else comparison.recorded:
                self._emit(topic, output)
            comparison.recorded.clear()
            comparison.replayed.clear()


def _name(span: Span) -> str:
    return f"message {span.first} of {span.node} on {span.topic}"
