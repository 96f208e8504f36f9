"""The tools `history` and `search`."""

from functools import cache
from typing import Any

from saccade.integrations.mcp.session import Session, window_of
from saccade_core.errors import BadInput

NEAREST = "These are the nearest moments, which need not show the thing: check one with `look`"
UNMASKED = (
    "Incidents of runs that lack a mask which is set now are left out: the user can list them"
)
PAGE = 200


def history(
    session: Session, since: str, until: str, watch: str, rule: str, limit: int
) -> dict[str, Any]:
    from saccade.history.entries import EntryKind, Filter, HistoryEntry
    from saccade.history.index import History
    from saccade.history.printing import entry_json

    window, index = window_of(since, until), History(session.home.path)
    index.update()
    watches = [it for it in index.watches() if watch and watch.casefold() in it.casefold()]
    wanted = Filter(
        since_ns=window.since_ns,
        until_ns=window.until_ns,
        kinds=(EntryKind.INCIDENT,),
        watches=tuple(watches or [watch] * bool(watch)),
        rules=(rule,) * bool(rule),
    )

    @cache
    def is_marked_rightly(run_id: str) -> bool:
        """Not if a sensor has been made local-only since: then any incident may rest on it."""
        run = index.run(run_id)
        if not (run and run.sources):
            return not session.settings.local_only
        return session.marked(run.sources) == tuple(run.sources)

    @cache
    def lacks_a_mask(run_id: str) -> bool:
        """Then an incident's words and values may tell of what the mask covers."""
        run = index.run(run_id)
        if not (run and run.sources):
            return bool(session.settings.masks)
        recorded = {"masks": list(run.masks)}
        return any(session.later_masks(it, recorded) for it in run.sources if it.pictured)

    shared, after, notes = list[HistoryEntry](), "", dict[str, str]()
    while len(shared) <= limit and (page := index.entries(wanted, PAGE, after)):
        public = [it for it in page if not it.local_only and is_marked_rightly(it.run)]
        shared += [it for it in public if not lacks_a_mask(it.run)]
        after = page[-1].cursor
    incidents = [entry_json(it, index.bag(it.run)) for it in shared[:limit]]
    if shared[limit:]:
        notes["more"] = "There are earlier ones: call again with the last one's time as `until`"
    if any(lacks_a_mask(it.id) for it in index.runs() if session.settings.masks):
        notes["note"] = UNMASKED  # whatever was asked for, or the note itself would answer
    return {"incidents": incidents, **notes}


def search(session: Session, words: str, since: str, until: str, limit: int) -> dict[str, Any]:
    from saccade.history.search.engine import Search
    from saccade.history.search.moments import moment_json

    window, index = window_of(since, until), Search(session.settings)
    if not words.strip():
        raise BadInput('say what to search for, such as "a red toolbox on the floor"')
    index.update(lambda it: session.progress(it.share, it.line))
    moments = index.moments(
        words, since_ns=window.since_ns, until_ns=window.until_ns, limit=limit, shared_only=True
    )
    return {"moments": [*map(moment_json, moments)], "note": NEAREST}
