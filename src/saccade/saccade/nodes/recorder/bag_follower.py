"""Reads the bags of `bag:` sensors a second time, as far as the black box needs them.

So nothing is held or copied while they play, and a run without an incident never opens them.
"""

import heapq
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from operator import attrgetter
from pathlib import Path

from saccade.bag.storage import ROS_1_FORM, Stored, Stream
from saccade.bag.storage.folder import BagFolder, unpacked
from saccade_core.timeline import Placed, Stamped, play


class BagFollower:
    """Raises `BadInput` for a bag that can no longer be opened."""

    def __init__(self, paths: Iterable[str], scratch: Path) -> None:
        bags = [_played(it, scratch) for it in paths]
        self._messages = heapq.merge(*bags, key=attrgetter("t"))
        self._next = next(self._messages, None)

    def take(self, until_t: float) -> Placed[Stored] | None:
        if not self._next or self._next.t > until_t:
            return None
        taken, self._next = self._next, next(self._messages, None)
        return taken


def _played(path: str, scratch: Path) -> Iterator[Placed[Stored]]:
    """At the times that the sensor gives them. It has warned of the bag's gaps already."""
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises on "~draft"
    with closing(BagFolder(expanded, scratch)) as bag:
        plain = (_plain(it, bag.topics[it.stream.topic]) for it in bag.messages())
        stamped = (Stamped(it, it.log_ns, track=it.stream.topic) for it in plain)
        yield from (it for it in play(path, lambda text: None, stamped) if isinstance(it, Placed))


def _plain(it: Stored, stream: Stream) -> Stored:
    data = it.data if stream.serialization == ROS_1_FORM else unpacked(it.data)
    return Stored(stream, it.log_ns, it.first_ns, data)
