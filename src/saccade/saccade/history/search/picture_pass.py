"""Indexes the frames of one part of a bag."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from saccade.bag import decoding
from saccade.bag.storage import Stored
from saccade.history.search import thumbnails
from saccade.history.search.backlog import Pass
from saccade.history.search.database import Database, stored_pose, writing
from saccade.history.search.part_reading import PartReading
from saccade.history.search.sampling import BURST, RESUMED_BURST, Sampler
from saccade.history.search.sources import masks_now
from saccade.history.search.vectors import packed
from saccade_core.attention.events import Frame
from saccade_core.observations import Region
from saccade_drivers.perceivers.image_text import Vector
from saccade_drivers.sensors import Pixels

LOOKS_A_STEP = 30  # at pictures that are nothing new
LATE_S = 1.0  # by which one sensor's frames may follow another's in the bag

Embed = Callable[[Pixels], Vector]


class _Recorded(NamedTuple):
    frame: Frame  # without its image
    picture: Stored
    unix_ns: int


Samplers = defaultdict[str, Sampler[_Recorded]]


def samplers_for(it: Pass) -> Samplers:
    burst = RESUMED_BURST if it.key[1] or it.after_ns else BURST
    return defaultdict(lambda: Sampler(burst))


def index_pictures(reading: PartReading, samplers: Samplers, embed: Embed) -> Iterator[None]:
    """It may be left after any step, and go on later with the same `samplers`."""
    indexing = _Indexing(reading, samplers, embed)
    for sampler in samplers.values():
        sampler.standing = None  # it is read again
    for message in reading.messages({"frames"}):
        frame = message._replace(picture=None).decoded().payload
        if message.picture and not frame.blank and frame.source in reading.sources:
            taken = [
                it.take(frame.t - LATE_S * (name != frame.source)) for name, it in samplers.items()
            ]
            recorded = _Recorded(frame, message.picture, reading.date_ns(message, frame.t))
            samplers[frame.source].offer(recorded, frame.t)
            if indexing.look_at(taken):
                indexing.write(finished=False)
                yield
    indexing.look_at([it.take(math.inf) for it in samplers.values()])
    indexing.write(finished=True)
    yield


class _Indexing:
    def __init__(self, reading: PartReading, samplers: Samplers, embed: Embed) -> None:
        self._reading, self._samplers, self._embed = reading, samplers, embed
        self._looks: list[tuple[_Recorded, tuple[bytes, bytes] | None]] = []

    def look_at(self, taken: list[_Recorded | None]) -> bool:
        """Whether that makes a step."""
        for it in filter(None, taken):
            image = decoding.image_of(it.picture.stream, it.picture.data)
            try:
                pixels = thumbnails.seen(image, self._reading.sources[it.frame.source].masks)
            except ValueError:
                continue
            if self._samplers[it.frame.source].is_new(pixels):
                self._looks.append(
                    (it, (packed(self._embed(pixels)), thumbnails.thumbnail(pixels)))
                )
            else:
                self._looks.append((it, None))
        return len(self._looks) >= LOOKS_A_STEP or any(new for _, new in self._looks)

    def write(self, *, finished: bool) -> None:
        waiting = (it.standing.picture.log_ns for it in self._samplers.values() if it.standing)
        with self._reading.step(finished=finished, again_from_ns=min(waiting, default=None)):
            for it, new in self._looks:
                self._add(it, *new) if new else self._prolong(it)
        self._looks.clear()

    def _add(self, it: _Recorded, vector: bytes, thumbnail: bytes) -> None:
        reading, frame = self._reading, it.frame
        if id_ := reading.insert(
            "frames",
            reading.sources[frame.source],
            log_ns=it.picture.log_ns,
            unix_ns=it.unix_ns,
            last_ns=it.unix_ns,
            t=frame.t,
            last_t=frame.t,
            pose=stored_pose(reading.poses.get(frame.digest)),
            vector=vector,
        ):
            picture = id_, frame.region.width, frame.region.height, thumbnail
            reading.database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?)", picture)

    def _prolong(self, it: _Recorded) -> None:
        self._reading.database.execute(
            """UPDATE frames SET last_ns = max(last_ns, ?1), last_t = max(last_t, ?2) WHERE id = (
                SELECT id FROM frames WHERE source = ?3 AND t <= ?2 ORDER BY t DESC LIMIT 1)""",
            (it.unix_ns, it.frame.t, self._reading.sources[it.frame.source].id),
        )


def mask_stale_pictures(database: Database, embed: Embed) -> Iterator[None]:
    """From the index's own copies, as their bags may be gone."""
    query = """SELECT id, source, width, height, jpeg FROM frames JOIN pictures USING (id)
        WHERE stale ORDER BY id DESC LIMIT 1"""
    while rows := database.execute(query).fetchall():
        id_, source, width, height, jpeg = rows[0]
        masks = masks_now(database, source)
        try:
            pixels = thumbnails.seen(jpeg, masks, Region(0, 0, width, height))
        except ValueError:
            database.execute("DELETE FROM frames WHERE id = ?", (id_,))
            continue
        vector, jpeg = packed(embed(pixels)), thumbnails.thumbnail(pixels)
        with writing(database):
            if masks_now(database, source) == masks:
                database.execute("UPDATE pictures SET jpeg = ? WHERE id = ?", (jpeg, id_))
                database.execute(
                    "UPDATE frames SET stale = 0, vector = ? WHERE id = ?", (vector, id_)
                )
        yield
