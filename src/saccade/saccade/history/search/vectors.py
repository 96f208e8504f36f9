"""Finds the frames whose vectors are nearest to a query's, and merges near twins."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from saccade.history.search.database import Database
from saccade_drivers.perceivers.image_text import Vector

CANDIDATES = 2000  # many may be twins
TWINS_FROM = 0.96  # a cosine: pictures of one sensor this alike are one moment, whenever taken
NEIGHBOURS_FROM = 0.85  # and these, if they are close in time
NEIGHBOURS_NS = 5 * 10**9
COMPARED_AT_ONCE = 512  # they fit in the processor's cache, and memory does not grow with the index

# SQLite joins the rows, as handing them over one by one would take longer than comparing them.
_IN_SCOPE = """SELECT json_group_array(id), CAST(group_concat(vector, '') AS BLOB) FROM frames
WHERE id >= :first AND id < :first + :count AND NOT stale
  AND last_ns >= :since AND unix_ns <= :until
  AND (:hidden = '[]' OR +source NOT IN (SELECT value FROM json_each(:hidden)))"""
_SPAN = "SELECT (SELECT min(id) FROM frames), (SELECT max(id) FROM frames)"
_CHOSEN = """SELECT id, source, unix_ns, last_ns, vector FROM frames
WHERE id IN (SELECT value FROM json_each(?))"""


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


def _cosines(vectors: NDArray[np.float32], other: Vector) -> NDArray[np.float32]:
    """`@` would wake a thread for each core, which then spin."""
    return np.asarray(np.einsum("ij,j->i", vectors, other))


def _candidates(database: Database, query: Vector, scope: Scope) -> list[int]:
    """The ids of the nearest frames. Each frame is compared, so none is missed."""
    wanted = np.frombuffer(packed(query), np.int8)[None]
    arguments = scope.arguments(count=COMPARED_AT_ONCE)
    ids, distances = [np.empty(0, np.int64)], [np.empty(0)]
    lowest, highest = database.execute(_SPAN).get
    for first in range(lowest, highest + 1, COMPARED_AT_ONCE) if highest else ():
        listed, joined = database.execute(_IN_SCOPE, arguments | {"first": first}).get
        if joined:
            vectors = np.frombuffer(joined, np.int8).reshape(-1, wanted.size)
            ids.append(np.fromstring(listed[1:-1], np.int64, sep=","))
            distances.append(np.ravel(np.asarray(simsimd.cdist(wanted, vectors, "cosine"))))
    best = np.argsort(np.concatenate(distances)[::-1], kind="stable")[:CANDIDATES]
    return list(np.concatenate(ids)[::-1][best].tolist())  # of equals, the last indexed


def nearest(
    database: Database, query: Vector, scope: Scope, sensors: dict[int, int]
) -> Iterator[Hit]:
    """The best first. `sensors` gives the sources of one sensor the same number."""
    chosen = json.dumps(_candidates(database, query, scope))
    rows: list[Any] = [it for it in database.execute(_CHOSEN, (chosen,)) if it[1] in sensors]
    if not rows:
        return
    ids, sources, first_ns, last_ns = np.array([it[:4] for it in rows], np.int64).T
    sensor = np.array([sensors[it] for it in sources.tolist()])
    vectors = unpacked([it[4] for it in rows])
    scores, left = _cosines(vectors, query), np.ones(len(rows), bool)
    for best in np.lexsort((-first_ns, -scores)):
        if left[best]:
            likeness = _cosines(vectors, vectors[best])
            apart_ns = np.maximum(first_ns - last_ns[best], first_ns[best] - last_ns)
            close = (sources == sources[best]) & (apart_ns <= NEIGHBOURS_NS)
            alike = likeness >= np.where(close, NEIGHBOURS_FROM, TWINS_FROM)
            twins = left & alike & (sensor == sensor[best])
            left &= ~twins
            seen_ns = int(first_ns[twins].min()), int(last_ns[twins].max())
            yield Hit(int(ids[best]), float(scores[best]), int(twins.sum()), *seen_ns)
