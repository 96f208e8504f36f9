"""Indexes the frames of one part of a bag."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from os.path import isdir
from pathlib import Path
from typing import NamedTuple

from saccade.bag import decoding
from saccade.bag.directory import PICTURES
from saccade.bag.part import Part
from saccade.bag.storage import Stored
from saccade.history.search import thumbnails
from saccade.history.search.backlog import Pass
from saccade.history.search.database import Database, rows, stored_pose, writing
from saccade.history.search.part_reading import PartReading
from saccade.history.search.sampling import BURST, RESUMED_BURST, Sampler
from saccade.history.search.sources import masks_now
from saccade.history.search.vectors import packed
from saccade_core.attention.events import Frame
from saccade_core.observations import Region
from saccade_drivers.perceivers.image_text import Vector
from saccade_drivers.sensors import Pixels

FRAMES_A_STEP = 60  # at most: a new picture ends a step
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
    folders = {name for name, it in reading.sources.items() if _is_folder(it.source.spec)}
    pruned = PICTURES in Part(reading.place.path).header
    for count, message in enumerate(() if pruned else reading.messages({"frames"}), 1):
        frame = message._replace(picture=None).decoded().payload
        if frame.blank or frame.source not in reading.sources:
            continue
        sampler, unix_ns = samplers[frame.source], reading.date_ns(message, frame.t)
        sampler.skips = frame.source not in folders
        for name, it in samplers.items():
            indexing.look_at(it.take(frame.t - LATE_S * (name != frame.source)))
        if message.picture and not (message.stand_in and sampler.has_seen_any):
            sampler.offer(_Recorded(frame, message.picture, unix_ns), frame.t)
        elif not sampler.standing:  # the recorder found nothing new in it
            indexing.still_seen[frame.source] = frame.t, unix_ns
        if indexing.new or count % FRAMES_A_STEP == 0:
            indexing.write(finished=False)
            yield
    for it in samplers.values():
        indexing.look_at(it.take(math.inf))
    indexing.write(finished=True)
    yield


def _is_folder(spec: str) -> bool:
    """Of images. A bag does not say, and the folder may be gone, or relative to another."""
    kind, _, path = spec.partition(":")
    return kind == "file" and (path.endswith("/") or not Path(path).suffix or isdir(path))  # noqa: PTH112 - pathlib's raises


class _Indexing:
    def __init__(self, reading: PartReading, samplers: Samplers, embed: Embed) -> None:
        self._reading, self._samplers, self._embed = reading, samplers, embed
        self.new: list[tuple[_Recorded, bytes, bytes]] = []  # with its vector and its thumbnail
        self.still_seen: dict[str, tuple[float, int]] = {}  # when a source last looked the same

    def look_at(self, it: _Recorded | None) -> None:
        if not it:
            return
        name, image = it.frame.source, decoding.image_of(it.picture.stream, it.picture.data)
        try:
            pixels = thumbnails.seen(image, self._reading.sources[name].masks)
        except ValueError:
            return
        if self._samplers[name].is_new(pixels):
            self._prolong(name)
            self.new.append((it, packed(self._embed(pixels)), thumbnails.thumbnail(pixels)))
        else:
            self.still_seen[name] = it.frame.t, it.unix_ns

    def write(self, *, finished: bool) -> None:
        waiting = (it.standing.picture.log_ns for it in self._samplers.values() if it.standing)
        with self._reading.step(finished=finished, again_from_ns=min(waiting, default=None)):
            for it in self.new:
                self._add(*it)
            for name in self._samplers:
                self._prolong(name)
        self.new.clear()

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

    def _prolong(self, name: str) -> None:
        if seen := self.still_seen.pop(name, None):
            self._reading.database.execute(
                """UPDATE frames SET last_t = max(last_t, ?1), last_ns = max(last_ns, ?2)
                WHERE part = ?4 AND id = (
                    SELECT id FROM frames WHERE source = ?3 AND t <= ?1 ORDER BY t DESC LIMIT 1)""",
                (*seen, self._reading.sources[name].id, self._reading.place.key[1]),
            )


def mask_stale_pictures(database: Database, embed: Embed) -> Iterator[None]:
    """From the index's own copies, as their bags may be gone."""
    query = """SELECT id, source, width, height, jpeg FROM frames JOIN pictures USING (id)
        WHERE stale ORDER BY id DESC LIMIT 1"""
    while found := rows(database, query):
        id_, source, width, height, jpeg = found[0]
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
