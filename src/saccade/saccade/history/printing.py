"""Entries as JSON, and as lines for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from saccade.history.entries import Correction, EntryKind, HistoryEntry, RunRecord
from saccade.history.index import History
from saccade_drivers.incident_json import iso_time, pose_json

VERSION = 1
WIDEST_CAUSE = 40


def entry_json(it: HistoryEntry, bag: Path | None) -> dict[str, Any]:
    """The keys of `find`'s incidents, and then the history's own."""
    return {
        "time": iso_time(it.unix_ns),
        "bag": bag and str(bag),
        "t": round(it.t, 6),
        **({"rule": it.rule} if it.rule else {"watch": it.watch or None}),
        "text": it.text,
        "values": it.values,
        "pose": pose_json(it.pose),
        "id": it.id,
        "run": it.run,
        "agent": it.agent,
        "severity": it.severity or None,
        "reason": it.reason,
        "unconfirmed": it.unconfirmed,
        "local_only": it.local_only,
        "correction": it.correction and correction_json(it.correction),
    }


def correction_json(it: Correction) -> dict[str, Any]:
    return {
        "id": it.id,
        "verdict": "missed" if it.should_alert else "wrong",
        "time": iso_time(it.unix_ns),
        "run": it.run,
        "t": round(it.t, 6),
        "watch": it.watch or None,
        "entry": it.entry or None,
        "comment": it.comment,
    }


def run_json(it: RunRecord, bag: Path | None) -> dict[str, Any]:
    return {
        "id": it.id,
        "agent": it.agent,
        "started": iso_time(it.started_ns),
        "last": iso_time(it.last_ns),
        "ending": it.ending.value,
        "sensors": list(it.sensors),
        "bag": bag and str(bag),
    }


def incidents_json(history: History, entries: Sequence[HistoryEntry]) -> dict[str, Any]:
    bags = history.bags()
    return {"version": VERSION, "incidents": [entry_json(it, bags.get(it.run)) for it in entries]}


def listing_json(
    history: History, entries: Sequence[HistoryEntry], *, whole: bool
) -> dict[str, Any]:
    """Unless `whole`, only the incidents and corrections."""
    bags, runs = history.bags(), {it.id: it for it in history.runs()} if whole else {}

    def of(kind: EntryKind) -> list[dict[str, Any]]:
        return [entry_json(it, bags.get(it.run)) for it in entries if it.kind is kind]

    corrections = [correction_json(it.correction) for it in entries if it.correction]
    found = {"version": VERSION, "incidents": of(EntryKind.INCIDENT), "corrections": corrections}
    if whole:
        found |= {"quiet": of(EntryKind.QUIET), "warnings": of(EntryKind.WARNING)}
        found["runs"] = [run_json(runs[it.id], bags.get(it.id)) for it in entries if it.id in runs]
    return found


def lines(entries: Sequence[HistoryEntry], runs: Sequence[RunRecord]) -> Iterator[str]:
    """Under a heading for each local day. They are not yet safe to print."""
    by_id = {it.id: it for it in runs}
    width = min(WIDEST_CAUSE, max((len(_cause(it)) for it in entries), default=0))
    for day, own in groupby(entries, lambda it: iso_time(it.unix_ns)[:10]):
        yield day
        for it in own:
            clock = iso_time(it.unix_ns)[11:19]
            if it.kind is EntryKind.RUN:
                yield f"  {clock}  run {it.id}{_ending(by_id.get(it.id))}"
                continue
            if it.kind is EntryKind.WARNING:
                yield f"  {clock}  warning: {it.text}"
                continue
            label = it.severity or it.kind.value
            if it.kind is EntryKind.CORRECTION and it.correction:
                label = correction_json(it.correction)["verdict"]
            details = [
                f"{name}={'?' if v is None else f'{v:.4g}'}" for name, v in it.values.items()
            ]
            details += [f"at {it.pose}"] * bool(it.pose)
            more = f"  ({', '.join(details)})" if details else ""
            words = f"{_cause(it):<{width}}  {it.text or it.reason}{more}"
            yield f"  {clock}  {it.id}  {label:<8}  {words}".rstrip()
            if it.correction and it.kind is not EntryKind.CORRECTION:
                comment = f": {it.correction.comment}" if it.correction.comment else ""
                yield f"            {it.correction.id}  marked as wrong{comment}"


def _cause(it: HistoryEntry) -> str:
    return f"rule {it.rule}" if it.rule.isdecimal() else it.rule or it.watch


def _ending(run: RunRecord | None) -> str:
    if not run:
        return ""
    sensors = f" on {', '.join(run.sensors)}" if run.sensors else ""
    until = iso_time(run.last_ns)[:19].replace("T", " ")
    return f"{sensors}: {run.ending}" + f" at {until}" * (run.ending != "running")
