"""Finds an incident among recorded bags."""

import time
from pathlib import Path

from saccade.bag import INCIDENT_ID_RECORD, directory
from saccade.bag.export import POLL_S, KeptIncident, records_of
from saccade.bag.part import summary_of
from saccade.home.folder import GUEST_MARK
from saccade_core.errors import BadInput

LAST = "last"
ARRIVES_WITHIN_S = 2.0  # a speaker may have an incident before the bag does
MOST_NAMED = 5


def find_incident(folder: Path, wanted: str) -> KeptIncident:
    """By its id, the start of that, or `LAST`. `folder` is a bag, or holds bags."""
    deadline = time.monotonic() + ARRIVES_WITHIN_S
    while True:
        try:
            return _found(folder, wanted.strip().lower())
        except BadInput:
            recording = any(not directory.is_idle(it.parent) for it in _parts_in(folder))
            if not recording or time.monotonic() > deadline:
                raise
        time.sleep(POLL_S)


def _found(folder: Path, wanted: str) -> KeptIncident:
    places = _incidents_in(folder)
    if not places:
        raise BadInput(f"{folder} holds no incident: name the agent's --home, or a run's --bag")
    if wanted == LAST:
        return _latest(set(places.values()))
    fitting = sorted(it for it in places if wanted and it.startswith(wanted))
    if not fitting:
        raise BadInput(
            f'no incident in {folder} has an id that starts with "{wanted}": give the id that its '
            f"alert had, or {LAST}. Its bag may have been pruned"
        )
    if len(fitting) > 1:
        named = ", ".join(fitting[:MOST_NAMED]) + ", ..." * (len(fitting) > MOST_NAMED)
        raise BadInput(f'"{wanted}" fits {len(fitting)} incidents ({named}): give more of the id')
    return KeptIncident(places[fitting[0]], fitting[0])


def _latest(paths: set[Path]) -> KeptIncident:
    """Several agents may have been recording at once."""
    ends_ns = {path: summary_of(path).last_ns for path in paths}
    newest, *others = sorted(paths, key=ends_ns.__getitem__, reverse=True)
    latest = KeptIncident(newest, "")
    for path in others:
        if ends_ns[path] > latest.recorded_ns:
            latest = max(latest, KeptIncident(path, ""), key=lambda it: it.recorded_ns)
    return latest


def _parts_in(folder: Path) -> list[Path]:
    return [*folder.glob("*.mcap"), *folder.glob("*/*.mcap")]


def _incidents_in(folder: Path) -> dict[str, Path]:
    """The part that has each. Of a run's hosts, the one that did not join it has the black box."""
    places: dict[str, Path] = {}
    for path in sorted(_parts_in(folder), key=lambda it: (GUEST_MARK in it.parent.name, it)):
        for record in records_of(path):
            if record.startswith(INCIDENT_ID_RECORD):
                places.setdefault(record.removeprefix(INCIDENT_ID_RECORD), path)
    return places
