"""Holds events for a pipe or a terminal that is not being read, so that the bag need not wait."""

from collections import deque
from collections.abc import Callable

from saccade.graph.events import Event

MAX_EVENTS = 20_000


class EventBacklog:
    """Beyond its bound the oldest events are dropped, and a warning takes their place."""

    def __init__(self, write: Callable[[Event], None], has_room: Callable[[], bool]) -> None:
        self._write, self._has_room = write, has_room
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._dropped = 0

    def add(self, event: Event) -> None:
        self._dropped += len(self._events) == self._events.maxlen
        self._events.append(event)

    def flush(self, *, wait: bool) -> bool:
        """Whether all is written."""
        while self._events and (wait or self._has_room()):
            if self._dropped:
                text = f"{self._dropped} events were dropped here, as nothing read them"
                self._write({"kind": "warning", "t": self._events[0]["t"], "text": text})
                self._dropped = 0
            else:
                self._write(self._events.popleft())
        return not self._events
