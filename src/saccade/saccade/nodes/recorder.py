"""Writes the bag, the event log and the console's account of the run."""

import math
import time
from typing import Any

from saccade.bag.keeping import keep
from saccade.bag.pruning import MB
from saccade.bag.writer import BagWriter, Bookmark
from saccade.event_log import EventLog
from saccade.events import Event, Narrator, event_of
from saccade.graph import CRASHED, nodes_of
from saccade.home import Home, share_of
from saccade.messages import Cursor, Journal, Meta, Phase, Run
from saccade.nodes.base import AgentNode
from saccade.nodes.run_clock import RunClock
from saccade.topics import KEPT_AT_HOME, TOPICS, Topic
from saccade_core.attention.events import Tick
from saccade_drivers.speakers.terminal import status

FLUSH_PERIOD_S = 0.5
WAIT_FOR_OTHERS_S = 1.2
TIDY_WITHIN_S = 3.0
INTERRUPTED_TIDY_WITHIN_S = 0.2


class Recorder(AgentNode):
    """A successor takes all that the senders still hold, and leaves out what it had already."""

    name = "recorder"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        max_bytes = round(self.settings.events_max_mb * MB)
        self._events = EventLog(self.settings.events, max_bytes, resumed=self.seat.restarted)
        self._narrator = Narrator()
        if not self.seat.restarted:
            self.seat.keep("told ready", [])
        self._clock = RunClock.of(self.settings)
        mark, written = self.seat.get("bag", (None, {}))
        self._written: dict[str, list[int]] = dict(written)  # the latest of each topic and sender
        folder = Home.of(self.settings).bag(share_of(self.settings))
        self._bag = BagWriter(folder, self.settings, self.warn, mark and Bookmark(*mark))
        self._bag.flushed = self._keep_place
        self._flush_due = 0.0
        self._final: dict[str, tuple[Cursor, ...]] = {}

    def wants(self, topic: Topic) -> bool:
        # Capture's host takes all, as capture counts on it to know when the graph is at rest.
        here = nodes_of(self.settings)
        return topic.name not in KEPT_AT_HOME or not here.isdisjoint(("capture", *topic.senders))

    def wants_past(self, topic: Topic) -> bool:
        return True

    def health(self) -> dict[str, object]:
        return {"recording": self._bag.recording, "messages": self._bag.messages}

    def receive(self, topic: Topic, meta: Meta, message: Any) -> None:
        if topic.recorded:
            stream, place = f"{topic.name} {meta.node}", [meta.epoch, meta.number]
            known = place <= self._written.get(stream, [])
            if not known:
                self._written[stream] = place
            keep(self._bag, topic, message, again=known)
            self._flush_due = min(self._flush_due, time.monotonic() + FLUSH_PERIOD_S)
        super().receive(topic, meta, message)

    def _keep_place(self, mark: Bookmark) -> None:
        self.seat.keep("bag", [list(mark), dict(self._written)])

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        match payload:
            case Run():
                self.on_run(payload, meta)
            case Tick(t):
                self._clock.tick(t)
            case Journal(last=True):
                self._final[meta.node] = payload.sent
        if (event := event_of(payload, self._clock.now())) and self._is_news(event, topic, meta):
            self._events.write(event)
            if not (self.settings.script and event["kind"] in ("ready", "safety")):
                self._narrator.tell(event)

    def _is_news(self, event: Event, topic: str, meta: Meta) -> bool:
        """`ready` is news once, though a restarted capture says so again."""
        name = "told ready" if event["kind"] == "ready" else f"told {topic} {meta.node}"
        place = [0] if event["kind"] == "ready" else [meta.epoch, meta.number]
        news = place > self.seat.get(name, [])
        if news:
            self.seat.keep(name, place)
        return bool(news)

    def work(self, now: float) -> float:
        if now >= self._flush_due:
            self._flush_due = math.inf
            self._bag.flush()
        return self._flush_due

    def close(self) -> None:
        """The others are leaving too. Their last journals say what is still on its way."""
        dying = self.exit_code == CRASHED
        deadline = time.monotonic() + WAIT_FOR_OTHERS_S * (not dying)
        while self._incomplete() and (left_s := deadline - time.monotonic()) > 0:
            self.executor.spin_once(left_s)
        self._bag.flush()
        self._bag.close(TIDY_WITHIN_S if self.phase is Phase.ENDED else INTERRUPTED_TIDY_WITHIN_S)
        lost = sorted(self._others() - self._final.keys())
        if lost and self.phase is Phase.RUNNING and not self.settings.restarts_nodes:
            text = f"the run has ended with no word from {', '.join(lost)}"
            self._events.write({"kind": "warning", "t": round(self._clock.now(), 6), "text": text})
        status("")

    def _others(self) -> frozenset[str]:
        return self.port.nodes - {self.name}

    def _incomplete(self) -> bool:
        self._final[self.port.name] = self.port.sent()
        due = {c for sent in self._final.values() for c in sent if TOPICS[c.topic].recorded}
        due = {cursor for cursor in due if self.wants(TOPICS[cursor.topic])}
        return not (self._others() <= self._final.keys() and due <= set(self.port.taken()))


NODE = Recorder
