"""Writes the bag with its black box, the event log and the console's account of the run."""

import math
import os
import time
from functools import partial
from pathlib import Path
from typing import Any

from saccade.bag.event_backlog import EventBacklog
from saccade.bag.event_log import EventLog
from saccade.bag.picture_choice import PictureChoice
from saccade.bag.pruning import MB
from saccade.bag.sequence_check import SequenceCheck
from saccade.bag.unfinished import UnfinishedMark, mark_path
from saccade.bag.writer import BagWriter, Bookmark
from saccade.graph.events import Console, Event, event_of, has_room
from saccade.graph.lifecycle import CRASHED, RECORDER_FINISH_WITHIN_S
from saccade.graph.messages import Cursor, Fault, Journal, Meta, Phase, Run
from saccade.graph.processes import listed
from saccade.graph.topics import KEPT_AT_HOME, TOPICS, Topic
from saccade.history.keeper import HistoryKeeper
from saccade.history.search.indexer_process import IndexKeeper
from saccade.home.folder import Home, share_of
from saccade.home.node_state import occupant
from saccade.nodes.recorder.black_box_keeper import BlackBoxKeeper
from saccade.nodes.recorder.topic_storage import keep_thinned
from saccade.nodes.run_clock import RunClock
from saccade.ros.node import AgentNode
from saccade.settings.nodes import nodes_of
from saccade_core.attention.events import Tick
from saccade_core.incidents import Incident
from saccade_drivers.speakers.terminal import status

FLUSH_PERIOD_S = 0.5
BACKLOG_POLL_S = 0.05
# At the end, of time with nothing to take. A backlog, or a recorder that gets no turn, uses none.
WAIT_FOR_LAST_JOURNALS_S = 1.2  # after Ctrl-C: a node may be dead
WAIT_FOR_MESSAGES_S = 8.0
NAP_S = 0.01
TIDY_WITHIN_S = 3.0
INTERRUPTED_TIDY_WITHIN_S = 0.2
HISTORY_WITHIN_S = 0.5


class Recorder(AgentNode):
    """A successor takes all that the senders still hold, and leaves out what it had already."""

    name = "recorder"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        max_bytes = round(self.settings.events_max_mb * MB)
        log = EventLog(self.settings.events, max_bytes, resumed=self.node_state.restarted)
        self._events = EventBacklog(log.write, log.has_room)
        self._console = EventBacklog(Console().show, partial(has_room, 1, 2))
        if not self.node_state.restarted:
            self.node_state.keep("told ready", [])
        self._clock = RunClock.of(self.settings)
        mark, written, lost = self.node_state.get("bag", (None, {}, {}))
        # With nothing kept, as on a full disk, a successor cannot know what the bag has.
        counted = self.endpoints.nodes if mark or not self.node_state.restarted else ()
        self._tally = SequenceCheck(counted, written, lost)
        self._unfinished = UnfinishedMark(mark_path(self.settings))
        folder = Home.of(self.settings).bag(share_of(self.settings))
        self._history = HistoryKeeper(self.settings, folder, self.warn)
        after = mark and Bookmark(*mark)
        self._bag = BagWriter(folder, self.settings, self.warn, after, self._history.save)
        self._pictures = PictureChoice(self.settings)
        self._bag.flushed = self._keep_place
        self._black_box = BlackBoxKeeper(self, self._bag, self._clock)
        self._search_index = IndexKeeper(self.settings, self.warn)
        self._markers = None
        if self.settings.pose_topic and "capture" in self.endpoints.nodes:
            from saccade.nodes.recorder.markers import Markers

            self._markers = Markers(self.ros)
        self._metrics = None
        if self.settings.metrics_port and not self.settings.script:
            from saccade.nodes.recorder.metrics import served_by

            self._metrics = served_by(self)
        self._flush_due = 0.0
        self._received = 0
        self._same_process = self.endpoints.names_in_process()  # it is the last to be made
        self._last_journals: dict[Meta, Journal] = {}

    def wants(self, topic: Topic) -> bool:
        # Capture's host takes all, as capture counts on it to know when the graph is at rest.
        here = nodes_of(self.settings)
        return topic.name not in KEPT_AT_HOME or not here.isdisjoint(("capture", *topic.senders))

    def wants_past(self, topic: Topic) -> bool:
        return True

    def health(self) -> dict[str, object]:
        recording = {"recording": self._bag.recording, "messages": self._bag.messages}
        return recording | self._black_box.health()

    def busy(self) -> bool:
        return self._black_box.busy

    def receive(self, topic: Topic, meta: Meta, message: Any) -> None:
        self._received += 1
        if topic.recorded:
            if meta.node not in self._same_process and self._tally.died_unheard(meta):
                self.warn(
                    f"{meta.node} and the recorder were down together, so the bag may lack what "
                    f"{meta.node} sent last"
                )
            again = not self._tally.add(topic, meta)
            keep_thinned(self._bag, self._pictures, topic, message, again=again)
            self._flush_due = min(self._flush_due, time.monotonic() + FLUSH_PERIOD_S)
        super().receive(topic, meta, message)

    def _keep_place(self, mark: Bookmark) -> None:
        self.node_state.keep("bag", [list(mark), dict(self._tally.written), dict(self._tally.lost)])
        self._history.flushed()

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        match payload:
            case Run():
                self.on_run(payload, meta)
            case Tick() if topic == "ticks":
                self._clock.tick(payload)
            case Journal(last=True):
                self._last_journals[meta] = payload
            case Fault() if meta.node in self._same_process:
                self._flush_due = 0.0  # no sender would be left to give it to a successor
            case Incident():
                self._flush_due = 0.0  # what went wrong may take this host with it
                if self._markers:
                    self._markers.add(payload)
        if self._markers and topic in ("alerts", "ticks"):
            self._markers.publish_news()
        if self._metrics:
            self._metrics.follow(payload, meta)
        self._black_box.take(topic, payload, meta)
        self._history.take(payload)
        if (event := event_of(payload, self._clock.now())) and self._is_news(event, topic, meta):
            if self._metrics:
                self._metrics.count(payload)
            self._events.add(event)
            if not (self.settings.script and event["kind"] in ("ready", "safety")):
                self._console.add(event)
            self._flush_events(wait=self.settings.lockstep)

    def _is_news(self, event: Event, topic: str, meta: Meta) -> bool:
        """`ready` is news once, though a restarted capture says so again."""
        name = "told ready" if event["kind"] == "ready" else f"told {topic} {meta.node}"
        place = [0] if event["kind"] == "ready" else [meta.epoch, meta.number]
        news = place > self.node_state.get(name, [])
        if news:
            self.node_state.keep(name, place)
        return bool(news)

    def _flush_events(self, *, wait: bool) -> bool:
        """Whether all is told."""
        told = [backlog.flush(wait=wait) for backlog in (self._events, self._console)]
        return all(told)

    def work(self, now: float) -> float:
        messages = self._bag.messages
        due = self._black_box.work(now)
        self._search_index.work(now)
        if self._bag.messages != messages:
            self._flush_due = min(self._flush_due, now + FLUSH_PERIOD_S)
        if now >= self._flush_due:
            self._flush_due = math.inf
            self._bag.flush()
        if not self._flush_events(wait=False):
            due = min(due, now + BACKLOG_POLL_S)
        return min(due, self._flush_due)

    def close(self) -> None:
        self._search_index.close()
        dying, unheard = self.exit_code == CRASHED, []
        if not dying:
            self._take_the_rest()
            self._black_box.close()
            unheard = self._unheard()
            self._tally.give_up_on(self._due())
        self._bag.flush()
        if not self._bag.unbroken:
            self._warn_last("the bag lacks the part of the run in which recording had stopped")
        self._bag.close(TIDY_WITHIN_S if self.phase is Phase.ENDED else INTERRUPTED_TIDY_WITHIN_S)
        self._unfinished.release(whole=not (dying or unheard or self._tally.lost))
        if unheard:
            self._warn_last(f"the bag lacks messages that {listed(unheard)} could not deliver")
        if lost := self._tally.lost:
            counts = ", ".join(f"{count} on {topic}" for topic, count in lost.most_common())
            self._warn_last(f"the recorder fell behind, and the bag lacks messages: {counts}")
        silent = sorted(self._silent())
        if silent and self.phase is Phase.RUNNING and not self.settings.restarts_nodes:
            text = f"the run has ended with no word from {', '.join(silent)}"
            self._events.add(self._warning_of(text))
        self._flush_events(wait=not dying)
        self._history.close(0.0 if dying else HISTORY_WITHIN_S)
        status("")

    def _take_the_rest(self) -> None:
        """The others are leaving too. Their last journals say what is still on its way."""
        idle_s, deadline = 0.0, time.monotonic() + RECORDER_FINISH_WITHIN_S
        while (silent := self._silent()) or self._due():
            hurried = silent and self.phase is not Phase.ENDED and not self._unheard()
            patience_s = WAIT_FOR_LAST_JOURNALS_S if hurried else WAIT_FOR_MESSAGES_S
            if idle_s >= patience_s or time.monotonic() > deadline:
                return
            if not self._take_one():
                time.sleep(NAP_S)
                idle_s += NAP_S

    def _take_one(self) -> bool:
        received = self._received
        self.executor.spin_once(0.0)
        self.work(time.monotonic())
        return self._received > received

    def _last_words(self) -> dict[str, Journal]:
        """By node. One that ended alone, and was restarted, has yet to say its own."""
        journals = self._last_journals.items()
        return {meta.node: journal for meta, journal in journals if self._tally.is_latest(meta)}

    def _silent(self) -> frozenset[str]:
        return self.endpoints.nodes.difference(self._last_words(), [self.name])

    def _unheard(self) -> list[str]:
        """The silent nodes that live on, as one does while its messages have not been taken."""
        if self.settings.script:  # the home's locks are those of its agent
            return []
        home = Path(self.settings.home)
        return sorted(it for it in self._silent() if occupant(home, it) not in (0, os.getpid()))

    def _due(self) -> list[Cursor]:
        """The last message of each topic and node of this host, if it has not come."""
        journals = (it for node, it in self._last_words().items() if node in self.endpoints.nodes)
        sent = (*self.endpoints.sent(), *(cursor for it in journals for cursor in it.sent))
        return [it for it in sent if self._tally.behind(it) and self.wants(TOPICS[it.topic])]

    def _warning_of(self, text: str) -> Event:
        return {"kind": "warning", "t": round(self._clock.now(), 6), "text": text}

    def _warn_last(self, text: str) -> None:
        """A warning on its topic would no longer be taken."""
        for backlog in (self._events, self._console):
            backlog.add(self._warning_of(text))


NODE = Recorder
