"""The tools `history` and `search`."""

from functools import cache
from typing import Any

from saccade.integrations.mcp.session import Session, window_of
from saccade_core.errors import BadInput

NEAREST = "These are the nearest moments, which need not show the thing: check one with `look`"
PAGE = 200


def history(
    session: Session, since: str, until: str, watch: str, rule: str, limit: int
) -> dict[str, Any]:
    from saccade.history.entries import Entry, Filter, Kind
    from saccade.history.index import History
    from saccade.history.printing import entry_json

    window, index = window_of(since, until), History(session.home.path)
    index.update()
    watches = [it for it in index.watches() if watch and watch.casefold() in it.casefold()]
    wanted = Filter(
        since_ns=window.since_ns,
        until_ns=window.until_ns,
        kinds=(Kind.INCIDENT,),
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

    shared, after = list[Entry](), ""
    while len(shared) <= limit and (page := index.entries(wanted, PAGE, after)):
        shared += [it for it in page if not it.local_only and is_marked_rightly(it.run)]
        after = page[-1].cursor
    incidents = [entry_json(it, index.bag(it.run)) for it in shared[:limit]]
    more = "There are earlier ones: call again with the last one's time as `until`"
    return {"incidents": incidents} | ({"more": more} if shared[limit:] else {})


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
