"""The history's entries as JSON, for the page and the report alike."""

from collections.abc import Iterator

from saccade.history.entries import Correction, Ending, EntryKind, HistoryEntry, RunRecord
from saccade.web.routing import Json
from saccade_drivers.incident_json import pose_json

_AS_THEY_ARE = "id", "kind", "run", "reason", "rule", "watch", "severity", "values"
_ENDINGS = {
    Ending.FINISHED: "The run came to its end",
    Ending.STOPPED: "The run was ended",
    Ending.KILLED: "The recording breaks off: the agent was killed, or lost its power",
}


def entry(it: HistoryEntry) -> Json:
    return {name: getattr(it, name) for name in _AS_THEY_ARE} | {
        "kind": "missed" if _is_missed(it) else it.kind,
        "text": _headline(it),
        "t": it.t,
        "picture_t": it.picture_t if it.judged and it.source else None,
        "unix_s": it.unix_ns / 1e9,
        "source": it.source,
        "region": it.region,
        "pose": pose_json(it.pose),
        "unconfirmed": it.unconfirmed,
        "pictured": it.has_picture or bool(it.kind is EntryKind.QUIET and it.source),
        "correctable": it.judged,
        "correction": it.correction and correction(it.correction),
    }


def correction(it: Correction) -> Json:
    return {"id": it.id, "unix_s": it.made_ns / 1e9 or None, "comment": it.comment}


def run_lines(run: RunRecord) -> Iterator[Json]:
    """Its start, and its end if it has had one."""
    text = " on ".join(filter(None, ("The agent started", ", ".join(run.sensors))))
    yield {"id": run.id, "kind": EntryKind.RUN, "unix_s": run.started_ns / 1e9, "text": text}
    if run.ending in _ENDINGS:
        yield {
            "id": f"{run.id} end",
            "kind": EntryKind.RUN,
            "unix_s": run.last_ns / 1e9,
            "text": _ENDINGS[run.ending],
            "tone": "bad" * (run.ending is Ending.KILLED),
        }


def origin_unix_s(run: RunRecord) -> float:
    """What the clock of its entries read at its time 0."""
    return (run.origin_ns or run.started_ns) / 1e9


def _headline(it: HistoryEntry) -> str:
    if it.kind is EntryKind.CORRECTION:
        return "This deserved an alert" if _is_missed(it) else "An alert that was wrong"
    if it.kind is EntryKind.QUIET:
        return it.reason or "Stayed quiet"
    return it.text


def _is_missed(it: HistoryEntry) -> bool:
    return bool(it.kind is EntryKind.CORRECTION and it.correction and it.correction.should_alert)
