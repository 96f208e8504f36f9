"""Plays a camera of one of saccade's own bags at the rate at which it was recorded.

Such a bag stores few pictures of a still scene, which would pass for a camera that has stopped.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from pathlib import Path

from saccade.bag.part import summary_of
from saccade.bag.reader import VIEWS, Bag
from saccade.bag.storage import Stored
from saccade_core.errors import BadInput


class ThinnedViews:
    def __init__(self, path: Path, cameras: Iterable[str]) -> None:
        self.topics: frozenset[str] = frozenset()  # none, in any other bag
        if views := [it for it in cameras if f"/{VIEWS}" in it]:
            try:
                self._bag = Bag(path)
            except BadInput:
                return
            own = f"/{self._bag.namespace}/{VIEWS}"
            self.topics = frozenset(it for it in views if it.startswith(own))

    def filled(
        self, messages: Iterable[Stored], from_ns: Mapping[str, int] | None
    ) -> Iterable[Stored]:
        """With a picture for each frame that has none there, on each topic from its stamp on."""
        wanted = dict.fromkeys(self.topics, 0) if from_ns is None else from_ns
        if not (starts := {it: wanted[it] for it in self.topics if it in wanted}):
            return messages
        return heapq.merge(messages, self._left_out(starts), key=attrgetter("log_ns"))

    def _left_out(self, starts: dict[str, int]) -> Iterator[Stored]:
        files = [it for it in self._bag.files if summary_of(it).last_ns >= min(starts.values())]
        for message in self._bag.only(files).messages({"frames"}):
            picture = message.picture
            if picture and message.thinned:
                start_ns = starts.get(picture.stream.topic)
                if start_ns is not None and picture.log_ns >= start_ns:
                    yield picture
