"""Finds the frames whose vectors are nearest to a query's, and merges near twins."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from saccade.history.search.database import Database
from saccade_drivers.perceivers.image_text import Vector

CANDIDATES = 2000  # many may be twins
TWINS_FROM = 0.96  # a cosine: pictures of one sensor this alike are one moment, whenever taken
NEIGHBOURS_FROM = 0.85  # and these, if they are close in time
NEIGHBOURS_NS = 5 * 10**9

# sqlite-vec compares the rows as they stream past, so that memory does not grow with them.
_NEAREST = """
SELECT id, source, unix_ns, last_ns, vector FROM frames WHERE id IN (
  SELECT id FROM frames
  WHERE NOT stale AND last_ns >= :since AND unix_ns <= :until
    AND +source NOT IN (SELECT value FROM json_each(:hidden))
  ORDER BY vec_distance_cosine(vec_int8(vector), vec_int8(:query)) LIMIT :count)"""


class Scope(NamedTuple):
    since_ns: float
    until_ns: float
    hidden: Collection[int] = ()  # sources

    def arguments(self, **more: Any) -> dict[str, Any]:
        hidden = json.dumps(list(self.hidden))
        return {"since": self.since_ns, "until": self.until_ns, "hidden": hidden, **more}


class Hit(NamedTuple):
    id: int  # of a frame, or of a text
    score: float
    twins: int
    first_ns: int
    last_ns: int


def packed(vector: Vector) -> bytes:
    """A byte for each feature. Its scale is lost, which a cosine does not need."""
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8))


def unpacked(stored: list[bytes]) -> NDArray[np.float32]:
    """A row for each, of length 1."""
    vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1).astype(np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def nearest(
    database: Database, query: Vector, scope: Scope, sensors: dict[int, int]
) -> Iterator[Hit]:
    """The best first. `sensors` gives the sources of one sensor the same number."""
    arguments = scope.arguments(query=packed(query), count=CANDIDATES)
    rows: list[Any] = [it for it in database.execute(_NEAREST, arguments) if it[1] in sensors]
    if not rows:
        return
    ids, sources, first_ns, last_ns = np.array([it[:4] for it in rows], np.int64).T
    sensor = np.array([sensors[it] for it in sources.tolist()])
    vectors = unpacked([it[4] for it in rows])
    scores, left = vectors @ query, np.ones(len(rows), bool)
    for best in np.lexsort((-first_ns, -scores)):
        if left[best]:
            likeness = vectors @ vectors[best]
            apart_ns = np.maximum(first_ns - last_ns[best], first_ns[best] - last_ns)
            close = (sources == sources[best]) & (apart_ns <= NEIGHBOURS_NS)
            alike = likeness >= np.where(close, NEIGHBOURS_FROM, TWINS_FROM)
            twins = left & alike & (sensor == sensor[best])
            left &= ~twins
            seen_ns = int(first_ns[twins].min()), int(last_ns[twins].max())
            yield Hit(int(ids[best]), float(scores[best]), int(twins.sum()), *seen_ns)
