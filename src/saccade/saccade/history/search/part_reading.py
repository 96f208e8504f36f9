"""Reads one part of a bag for the index, from where the last reading stopped."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from saccade.bag.part import Part, summary_of
from saccade.bag.reader import Bag, BagMessage
from saccade.history.search.backlog import Pass, keep_place
from saccade.history.search.database import Database, horizon_ns, value, writing
from saccade.history.search.sources import IndexedSource, masks_now
from saccade_core.incidents import Pose

POSES_KEPT = 256
POSE_LASTS_NS = 10**9


class PartReading:
    """Each step is written whole, with its place. It is harmless to repeat, in any process."""

    def __init__(self, database: Database, it: Pass, sources: Mapping[str, IndexedSource]) -> None:
        self.database, self.sources, self.bag = database, sources, Bag(it.path)
        self.place = self._start = it
        self.poses: dict[str, Pose | None] = {}  # by the digests of the latest frames
        self._last_pose: tuple[int, Pose | None] = 0, None
        self._last_ns = summary_of(it.path).last_ns if Part(it.path).finished else it.changed_ns
        self._first_ns, self._origin_ns = 0, it.origin_ns
        self._at_ns = max(it.after_ns, horizon_ns(database))

    def messages(self, topics: set[str]) -> Iterator[BagMessage]:
        for message in self.bag.messages(topics | {"recording_clock", "poses"}, self._at_ns):
            self._at_ns = message.stored.log_ns
            self._first_ns = self._first_ns or self._at_ns
            if message.topic == "recording_clock":
                tick = message.decoded().payload
                self._origin_ns = tick.stamp_ns and tick.stamp_ns - round(tick.t * 1e9)
            elif message.topic == "poses":
                self._keep_pose(message)
            elif not message.restated:
                yield message

    def _keep_pose(self, message: BagMessage) -> None:
        found = message.decoded().payload
        self.poses.pop(found.id, None)
        self.poses[found.id], self._last_pose = found.pose, (self._at_ns, found.pose)
        if len(self.poses) > POSES_KEPT:
            del self.poses[next(iter(self.poses))]

    @property
    def pose(self) -> Pose | None:
        """That of a frame just before the message that is being read."""
        recorded_ns, pose = self._last_pose
        return pose if self._at_ns - recorded_ns <= POSE_LASTS_NS else None

    def date_ns(self, message: BagMessage, t: float) -> int:
        """Of the message that is being read."""
        if self._origin_ns:
            return self._origin_ns + round(t * 1e9)
        if message.excerpt and not self.bag.settings.get("use_sim_time"):
            return message.excerpt.stamp_ns  # it was written only at an incident
        return message.stored.log_ns

    @contextmanager
    def step(self, *, finished: bool = False, again_from_ns: int | None = None) -> Iterator[None]:
        """What is inserted in it stands for all messages so far, or for those before a stamp."""
        read = (self._at_ns - self._first_ns) / max(1, self._last_ns - self._first_ns)
        share = self._start.share + (1 - self._start.share) * (1 if finished else min(read, 1))
        after_ns = self._at_ns if again_from_ns is None else again_from_ns - 1
        place = self._start._replace(after_ns=after_ns, origin_ns=self._origin_ns, share=share)
        with writing(self.database):
            yield
            keep_place(self.database, place, finished=finished)
        self.place = place

    def insert(self, table: str, source: IndexedSource, **row: object) -> int | None:
        """The row's id, unless it was there already."""
        stale = masks_now(self.database, source.id) != source.masks  # one was added meanwhile
        row |= {"source": source.id, "stale": stale, "part": self._start.key[1]}
        names, marks = ", ".join(row), ", ".join("?" * len(row))
        query = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks}) RETURNING id"
        id_: int | None = value(self.database, query, *row.values())
        return id_
