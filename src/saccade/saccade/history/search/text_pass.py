"""Indexes the text of one part of a bag."""

import json
from collections.abc import Iterator
from typing import Any

from saccade.history.search import lines
from saccade.history.search.database import Database, rows, stored_pose, writing
from saccade.history.search.moments import Kind
from saccade.history.search.part_reading import PartReading
from saccade.history.search.sources import IndexedSource, masks_now
from saccade_core.observations import Region

MESSAGES_A_STEP = 500


def index_text(reading: PartReading) -> Iterator[None]:
    """It may be left after any step."""
    found: list[tuple[IndexedSource, dict[str, Any]]] = []

    def write(*, finished: bool) -> None:
        with reading.step(finished=finished):
            for source, row in found:
                reading.insert("texts", source, **row)
        found.clear()

    # A warning may quote any sensor.
    has_private = any(it.source.local_only for it in reading.sources.values())
    topics, t, tick = lines.topics_of(reading.bag.version) | {"ticks"}, 0.0, None
    for count, message in enumerate(reading.messages(topics), 1):
        if message.topic == "ticks":
            tick = message
        elif (line := lines.line_of(message.decoded().payload)) and line.source in reading.sources:
            source = reading.sources[line.source]
            text, boxes = lines.unmasked(line.text, line.boxes, source.masks)
            t = line.t if line.t is not None else tick.decoded().payload.t if tick else t
            row = {
                "log_ns": message.stored.log_ns,
                "unix_ns": line.unix_ns or reading.date_ns(message, t),
                "t": t,
                "pose": stored_pose(line.pose if line.incident else reading.pose),
                "kind": line.kind.value,
                "text": text,
                "boxes": json.dumps(boxes),
                "incident": line.incident,
                "local_only": line.local_only or (line.kind is Kind.WARNING and has_private),
            }
            if text.strip():
                found.append((source, row))
        if count % MESSAGES_A_STEP == 0:
            write(finished=False)
            yield
    write(finished=True)
    yield


def mask_stale_text(database: Database) -> Iterator[None]:
    query = "SELECT id, source, text, boxes FROM texts WHERE stale LIMIT ?"
    while rows(database, query, 1):
        with writing(database):
            for id_, source, text, boxes in rows(database, query, MESSAGES_A_STEP):
                regions = [it and Region(*it) for it in json.loads(boxes)]
                left, kept = lines.unmasked(text, regions, masks_now(database, source))
                database.execute(
                    "UPDATE texts SET stale = 0, text = ?, boxes = ? WHERE id = ?",
                    (left, json.dumps(kept), id_),
                )
        yield
