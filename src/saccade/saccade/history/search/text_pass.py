"""Indexes the text of one part of a bag."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from saccade.bag.reader import BLACK_BOX
from saccade.history.search import lines
from saccade.history.search.database import Database, rows, stored_pose, writing
from saccade.history.search.moments import MomentKind
from saccade.history.search.part_reading import PartReading
from saccade.history.search.rule_lines import REPEAT_S, lines_in
from saccade.history.search.sources import RUN_ITSELF, IndexedSource, masks_now
from saccade_core.observations import Region

MESSAGES_A_STEP = 500
RECENT_TEXTS = 1000

_OF_RULES = {"observations", BLACK_BOX}
_LEVEL = re.compile(r"^(debug|info|ok|warn|error|fatal|stale) \| ")  # only a signal line has it


def index_text(reading: PartReading) -> Iterator[None]:
    """It may be left after any step."""
    found: list[tuple[IndexedSource, dict[str, Any]]] = []

    def write(*, finished: bool) -> None:
        with reading.step(finished=finished):
            for source, row in found:
                reading.insert("texts", source, **row)
        found.clear()

    sensors = tuple(it.source for name, it in reading.sources.items() if name != RUN_ITSELF)
    has_private = any(it.local_only for it in sensors)  # a warning may quote any sensor
    recent = _Recent(reading)
    topics, t, tick = lines.topics_of(reading.bag.version) | _OF_RULES | {"ticks"}, 0.0, None
    for count, message in enumerate(reading.messages(topics), 1):
        said: list[lines.IndexedLine] = []
        if message.topic == "ticks":
            tick = message
        elif message.topic in _OF_RULES:
            said = [it for it, gap_s in lines_in(message, sensors) if recent.is_news(it, gap_s)]
        elif it := lines.line_of(message.decoded().payload):
            said = [it] if it.kind is not MomentKind.LOG or recent.is_news(it, REPEAT_S) else []
        for at, line in enumerate(it for it in said if it.source in reading.sources):
            source = reading.sources[line.source]
            text, boxes = lines.unmasked(line.text, line.boxes, source.masks)
            t = line.t if line.t is not None else tick.decoded().payload.t if tick else t
            is_late = line.incident or message.excerpt
            row = {
                "log_ns": message.stored.log_ns + at,
                "unix_ns": line.unix_ns or reading.date_ns(message, t),
                "t": t,
                "pose": stored_pose(line.pose if is_late else reading.pose),
                "kind": line.kind.value,
                "text": text,
                "boxes": json.dumps(boxes),
                "incident": line.incident,
                "local_only": line.local_only or (line.kind is MomentKind.WARNING and has_private),
            }
            if text.strip():
                found.append((source, row))
        if count % MESSAGES_A_STEP == 0:
            write(finished=False)
            yield
    write(finished=True)
    yield


class _Recent:
    """When the latest texts of a bag were indexed, by an earlier reading too."""

    def __init__(self, reading: PartReading) -> None:
        names = {it.id: name for name, it in reading.sources.items()}
        query = "SELECT source, text, t FROM texts WHERE log_ns <= ? ORDER BY log_ns DESC LIMIT ?"
        latest = rows(reading.database, query, reading.place.after_ns, RECENT_TEXTS)
        self._times = {
            (names[id_], _LEVEL.sub("", text)): t for id_, text, t in latest[::-1] if id_ in names
        }

    def is_news(self, line: lines.IndexedLine, gap_s: float) -> bool:
        key = line.source, _LEVEL.sub("", line.text)
        if abs((line.t or 0.0) - self._times.get(key, -math.inf)) < gap_s:
            return False
        self._times.pop(key, None)
        self._times[key] = line.t
        if len(self._times) > RECENT_TEXTS:
            del self._times[next(iter(self._times))]
        return True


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
