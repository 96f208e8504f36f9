"""The sensors of each indexed run, and the masks and local-only marks that hold for them now.

What a run hid of a sensor is also hidden in the earlier runs of that sensor.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from saccade.bag.reader import Bag
from saccade.history.search.database import Database, records, value, writing
from saccade.settings import Settings
from saccade.settings.sensor_specs import is_local_only, masks_of
from saccade_core.errors import BadInput
from saccade_core.observations import Region, Source
from saccade_core.topic_probes import DIAGNOSTICS_TOPIC, LOG_TOPIC

RUN_ITSELF = ""  # the source of alerts, warnings, and log lines that no sensor carries


@dataclass(frozen=True)
class IndexedSource:
    id: int
    bag: str
    run: str
    source: Source  # as in its run
    masks: tuple[Region, ...]  # those that came after its run. None is ever taken away
    local_only: bool  # for `RUN_ITSELF`: a sensor has become so, and any alert may rest on it


def note_bags(database: Database, bags: list[Path]) -> None:
    known = {bag for (bag,) in database.execute("SELECT DISTINCT bag FROM sources")}
    for folder in bags:
        if folder.name not in known:
            with suppress(BadInput, OSError, ValueError):  # the indexer names what is damaged
                _note_bag(database, Bag(folder))


def _note_bag(database: Database, bag: Bag) -> None:
    opened = (it for it in bag.messages({"run"}) if it.decoded().payload.sources)
    if not (first := next(opened, None)):
        return
    then = Settings.model_construct(masks=bag.settings.get("masks", []))
    rows = [
        (it.name, json.dumps(asdict(it)), json.dumps(masks_of(it, then) if it.pictured else []))
        for it in (*first.decoded().payload.sources, Source(RUN_ITSELF, "", ()))
    ]
    with writing(database):
        database.executemany(
            "INSERT OR IGNORE INTO sources (bag, run, began_ns, name, source, recorded_masks)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            [(bag.path.name, bag.run_id, first.stored.first_ns, *row) for row in rows],
        )


def guarded(database: Database, settings: Settings) -> dict[int, IndexedSource]:
    """All of them, by id. What a new mask covers is made stale."""
    later_masks: defaultdict[object, dict[Region, None]] = defaultdict(dict)
    private_sensors: set[object] = set()
    newly_private_bags: set[str] = set()
    found = {}
    logs = (Source("", f"topic:{it}", (), topics=(it,)) for it in (LOG_TOPIC, DIAGNOSTICS_TOPIC))
    has_private_logs = any(is_local_only(it, settings) for it in logs)  # rules need no sensor
    for row in records(database, "SELECT * FROM sources ORDER BY began_ns DESC, id"):
        fields = json.loads(row["source"]).items()
        source = Source(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields})  # type: ignore[arg-type]
        sensor = source.spec, source.topics[:1]
        recorded, masks = _regions(row["recorded_masks"]), _regions(row["masks"])
        wanted = [*later_masks[sensor], *masks_of(source, settings)] if source.pictured else []
        later_masks[sensor] |= dict.fromkeys(recorded)
        if added := [it for it in wanted if it not in (*recorded, *masks)]:
            masks = _add_masks(database, row["id"], added)
        if source.name == RUN_ITSELF:  # it comes after its run's sensors
            private = has_private_logs or row["bag"] in newly_private_bags
        elif source.local_only:
            private = True
            private_sensors.add(sensor)
        elif private := sensor in private_sensors or is_local_only(source, settings):
            newly_private_bags.add(row["bag"])
        found[row["id"]] = IndexedSource(row["id"], row["bag"], row["run"], source, masks, private)
    return found


def masks_now(database: Database, source: int) -> tuple[Region, ...]:
    return _regions(value(database, "SELECT masks FROM sources WHERE id = ?", source))


def _add_masks(database: Database, source: int, added: list[Region]) -> tuple[Region, ...]:
    with writing(database):
        masks = tuple(dict.fromkeys((*masks_now(database, source), *added)))
        database.execute("UPDATE sources SET masks = ? WHERE id = ?", (json.dumps(masks), source))
        database.execute("UPDATE frames SET stale = 1 WHERE source = ?", (source,))
        database.execute("UPDATE texts SET stale = 1 WHERE source = ? AND boxes != '[]'", (source,))
    return masks


def _regions(stored: str) -> tuple[Region, ...]:
    return tuple(Region(*it) for it in json.loads(stored))
