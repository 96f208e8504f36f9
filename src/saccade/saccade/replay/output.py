"""The event log and the console of a replay."""

from saccade.bag.event_log import EventLog, begin_event_log
from saccade.graph.events import Console, event_of
from saccade.graph.messages import Fault
from saccade_core.acting import Outcome
from saccade_core.attention.events import Tick, Utterance
from saccade_core.commands import Command
from saccade_drivers.speakers.terminal import narrate


class ReplayOutput:
    def __init__(self, events: str, *, narrate: bool) -> None:
        begin_event_log(events)  # a replay has an end, so its one file has no limit
        self.events, self._console, self._narrate = EventLog(events), Console(), narrate
        self.t = 0.0

    def warn(self, text: str) -> None:
        self.emit("warnings", Fault(text))

    def emit(self, topic: str, payload: object) -> None:
        if isinstance(payload, Tick):
            self.t = payload.t
        elif isinstance(payload, Command):
            payload = Outcome(payload, False, "replay")
        if event := event_of(payload, self.t):
            self.events.write(event)
            if isinstance(payload, Fault) or (self._narrate and event["kind"] != "ready"):
                self._console.show(event)
            if self._narrate and isinstance(payload, Utterance):
                narrate(payload.t, "said", payload.text)
