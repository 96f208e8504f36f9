"""The tool `find`."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from saccade.bag.black_box_topics import name_of
from saccade.bag.reader import Bag
from saccade.find import planning, printing, privacy, worker_count
from saccade.find.opening import OpenBag
from saccade.find.query import Finding, Query
from saccade.find.recordings import Recording, recordings_in
from saccade.find.workers import search_here
from saccade.home.watch_file import checked_text
from saccade.integrations.mcp.session import Session, window_of
from saccade.integrations.mcp.side_channels import refuse_side_channels
from saccade.settings import Settings
from saccade.settings.sensor_specs import is_called, is_local_only, without_transport
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Source, topic_of
from saccade_core.rules import parse_table
from saccade_drivers.settings.privacy import Mask

PRIVATE = "it is not searched, as that could read a local-only sensor"


def find(
    session: Session,
    paths: list[str],
    rules: str,
    watches: list[str],
    since: str,
    until: str,
    limit: int,
) -> dict[str, Any]:
    query, warnings = _query_of(session, rules, watches, since, until)
    # pathlib's `expanduser` raises on "~draft".
    places = [session.home.path / os.path.expanduser(it) for it in paths]  # noqa: PTH111
    recordings, unreadable = recordings_in(places)
    query = replace(query, settings=_with_whole_paths(query.settings, recordings))
    faults = [f"{unreadable} paths could not be read"] * bool(unreadable)
    shared = []
    for recording in sorted(recordings, key=lambda it: -it.size):
        session.progress(0.0, "looking through the recordings")
        if refusal := _refusal(session, query, recording):
            faults.append(f"{recording.shown}: {refusal}")
        else:
            shared.append(recording)
    if not shared:
        raise BadInput("; ".join(faults))
    planning.prepare_models(query, here=True)

    shares, size = dict[Recording, float](), sum(it.size for it in shared)

    def advance(recording: Recording, share: float) -> None:
        shares[recording] = share
        done = sum(it.size * part for it, part in shares.items()) / size
        session.progress(done, f"searching {len(shared)} recordings")

    count = worker_count.local_workers(query, len(shared), None)
    query = worker_count.shared_among(query, count, here=True)
    outcomes = search_here(query, shared, count, advance, fork=not planning.has_models(query))
    findings: list[Finding] = []
    with contextlib.closing(outcomes):
        for outcome in outcomes:
            advance(outcome.recording, 1.0)
            findings += outcome.findings
            warnings += outcome.warnings
            faults += (f"{outcome.recording.shown}: {it}" for it in outcome.faults)
    return {
        "recordings": len(recordings),
        "complete": not faults,
        "found": len(findings),
        "incidents": [*map(printing.as_json, printing.in_order(findings)[:limit])],
        "faults": faults,
        "warnings": list(dict.fromkeys(warnings)),
    }


def _query_of(
    session: Session, rules: str, watches: list[str], since: str, until: str
) -> tuple[Query, list[str]]:
    if not (rules.strip() or watches):
        raise BadInput(
            'say what to look for: pass `rules`, or `watches` such as "the door is open"'
        )
    (path := session.scratch / "rules").write_text(rules, "utf-8")
    asked = {"rules": str(path) * bool(rules.strip()), "watch": [*map(checked_text, watches)]}
    settings = session.settings.model_copy(update=asked)
    try:
        query, warnings = planning.query_of(settings, window_of(since, until), None)
        refuse_side_channels(parse_table(query.rules).rules, settings)
    except BadInput as error:
        raise BadInput(str(error).replace(f"{path}:", "line ")) from None
    return query, [it.replace(f"{path}:", "line ") for it in warnings]


def _with_whole_paths(settings: Settings, recordings: list[Recording]) -> Settings:
    """A spec's path may be relative to a folder that is not known here, so its name decides."""

    def spelt_out(name: str) -> list[str]:
        kind, _, path = name.partition(":")
        if kind not in ("bag", "file") or not path or Path(path).is_absolute():
            return [name]
        meant = (it for it in recordings if Path(path).name in (it.path.name, it.path.parent.name))
        return [name, *(f"{kind}:{it.path}" for it in meant)]

    masks = map(Mask.parse, settings.masks)
    update = {
        "masks": [str(Mask(it, mask.region)) for mask in masks for it in spelt_out(mask.sensor)]
    }
    update["local_only"] = [it for name in settings.local_only for it in spelt_out(name)]
    return settings.model_copy(update=update)


def _refusal(session: Session, query: Query, recording: Recording) -> str:
    """`find` itself keeps a local-only sensor from hosted models, but lets rules read it."""
    with contextlib.suppress(BadInput):  # another recorder's
        own = Bag(recording.path).sources if recording.is_bag else ()
        if any(it.local_only for it in session.marked(own)):
            return PRIVATE  # the agent's own topics mix all its sensors
    if not query.settings.local_only:
        return ""
    settings = privacy.settings_for(recording, query.settings)
    kind = "bag" if recording.is_bag else "file"
    if is_local_only(Source(kind, f"{kind}:{recording.path}", ()), settings):
        return PRIVATE
    if not recording.is_bag:
        return ""
    try:
        with contextlib.closing(OpenBag(recording, settings, pictures=True)) as bag:
            sources = bag.sources
    except Exception as error:  # a library that chokes on one file must not end the search
        return f"it cannot be opened: {error}"
    probes = [it for it in parse_table(query.rules).probes if it.kind is not Kind.NAMED]
    if settings.watch or not all(map(topic_of, probes)):
        return PRIVATE * any(it.local_only for it in sources)
    names = settings.local_only
    private = [it.removeprefix("topic:") for it in names]
    private += [t for it in sources if any(is_called(it, n) for n in names) for t in it.topics[:1]]
    read = {without_transport(name_of(topic_of(it), settings)) for it in probes}
    return PRIVATE * (not read.isdisjoint(map(without_transport, private)))
