"""The page's requests about the log of changes."""

from itertools import islice

from pydantic import BaseModel, Field

from saccade.editing.change_log import MAX_CHANGES, ChangeLog, LoggedChange
from saccade.web.routing import Json, Routes, done
from saccade.web.site import Site

DIFF_LINES = 60

routes = Routes()


class ChangeFilter(BaseModel):
    about: str  # kinds of change, with commas
    most: int = Field(8, ge=1, le=MAX_CHANGES)


class Numbered(BaseModel):
    number: int = Field(ge=1, le=10**9)


def changed(change: LoggedChange) -> Json:
    return done(f"{change.summary}.", undo=("changes/undo", {"number": change.number}))


@routes.get("changes")
def listed(site: Site, asked: ChangeFilter) -> Json:
    log = ChangeLog(site.home).newest_first()
    found = list(
        islice((it for it in log if it[0].about in asked.about.split(",")), asked.most + 1)
    )
    shown = [
        change.model_dump(include={"number", "time", "by", "summary"})
        | {"undone": undone, "diff": change.file.diff()[:DIFF_LINES] if change.file else []}
        for change, undone in found[: asked.most]
    ]
    return {"shown": shown, "more": len(found) > asked.most}


@routes.post("changes/undo")
def take_back(site: Site, asked: Numbered) -> Json:
    from saccade.editing.undo import undo

    return done(f"{undo(site.settings, asked.number).summary}.")
