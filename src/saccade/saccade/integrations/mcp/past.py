"""The tools `history` and `search`."""

from typing import Any

from saccade.integrations.mcp.session import Session, window_of
from saccade_core.errors import BadInput

NEAREST = "These are the nearest moments, which need not show the thing: check one with `look`"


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
