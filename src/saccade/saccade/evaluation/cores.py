"""Glance, Focus and the tripwires, wired as in the graph, with each call answered at once."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping

from saccade.capture import rest_check
from saccade.evaluation.playback import Input, Preview
from saccade.evaluation.tripwire_loop import OfflineCapture, TripwireLoop
from saccade.graph.messages import Crops
from saccade_core.attention.events import (
    Attention,
    ModelReply,
    ModelRequest,
    Percept,
    Role,
    Tick,
    Today,
)
from saccade_core.attention.focus import Focus
from saccade_core.attention.glance import Glance

Ask = Callable[[ModelRequest, Mapping[str, bytes]], ModelReply]  # with the previews, by digest


class Cores:
    """Without `capture` there is one moment only, and so no tripwire."""

    def __init__(
        self, attention: Attention, ask: Ask, capture: OfflineCapture | None = None
    ) -> None:
        self._glance, self._focus, self._ask = Glance(), Focus(), ask
        self._tripwires = TripwireLoop(attention, capture) if capture else None
        self._previews: dict[str, bytes] = {}
        for setting in (Today(time.time(), time.localtime().tm_gmtoff), attention):
            self._glance.step(setting)
            self._focus.step(setting)

    def step(self, event: Input) -> Iterator[object]:
        """All that follows from it: requests, replies, percepts, decisions and utterances."""
        if isinstance(event, Preview):
            self._previews = {event.digest: event.image}
            return
        self._pass_to_tripwires(event)
        if isinstance(event, Crops):
            return
        if isinstance(event, Tick):
            self._compare(event)
        outputs: deque[object] = deque([*self._glance.step(event), *self._focus.step(event)])
        while outputs:
            yield (output := outputs.popleft())
            self._pass_to_tripwires(output)
            if isinstance(output, ModelRequest):
                yield (reply := self._ask(output, self._previews))
                self._compare(reply)
                outputs += (self._glance if output.role is Role.GLANCE else self._focus).step(reply)
            elif isinstance(output, Percept):
                outputs += self._focus.step(output)

    def _compare(self, event: Tick | ModelReply) -> None:
        if unchanged := rest_check.unchanged(self._glance, event):
            self._glance.step(unchanged)

    def _pass_to_tripwires(self, event: object) -> None:
        if self._tripwires and (table := self._tripwires.step(event)):
            self._glance.step(table)
