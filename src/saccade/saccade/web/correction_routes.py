"""The page's requests about corrections: "This was wrong", "Missed one", and taking either back."""

import contextlib

from pydantic import BaseModel, ConfigDict, Field

from saccade.history import correcting
from saccade.history.entries import RunRecord
from saccade.home import watch_file
from saccade.web import bag_footage, moments
from saccade.web.entry_views import origin_unix_s
from saccade.web.history_routes import LATEST_S, NamedEntry, picture_of
from saccade.web.moments import RunMoment
from saccade.web.routing import Json, Routes, done
from saccade.web.site import Site
from saccade_core.errors import BadInput, quoted
from saccade_core.senses.events import Signal

LOOK_BACK_S = 180.0
LOOK_ROUND_S = 60.0
FRAME_GAP_S = 1.0
LINES_KEPT = 8

routes = Routes()


class Commented(BaseModel):
    comment: str = Field("", max_length=500)


class Wrong(NamedEntry, Commented):
    pass


class Missed(RunMoment, Commented):
    t: float = Field(ge=0)
    frame_t: float | None = None  # of the picture that was shown. A still scene's is older than `t`
    watch: str = ""


class Past(BaseModel):
    """A moment of a run, or a time on the clock, or with neither the latest."""

    model_config = ConfigDict(allow_inf_nan=False)

    run: str = ""
    t: float = Field(0, ge=0)
    unix_s: float | None = Field(None, ge=-LATEST_S, le=LATEST_S)


@routes.post("corrections/wrong")
def wrong(site: Site, asked: Wrong) -> Json:
    entry, picture = site.history.entry(asked.id), b""
    if entry.source:
        with contextlib.suppress(BadInput):  # `mark_wrong` says so, if it needs one
            picture = picture_of(site, entry)
    return _done(correcting.mark_wrong(site.history, entry.id, asked.comment, picture))


@routes.post("corrections/missed")
def missed(site: Site, asked: Missed) -> Json:
    site.indexing.catch_up()
    frame, lines = None, list[Signal]()
    if asked.frame_t is not None:
        frame = moments.frame_at(site, asked.model_copy(update={"t": asked.frame_t}))
    elif live := site.live_run(asked.run):
        with live.reading() as run_state:
            lines = [it for it in run_state.sightings.recent if it.t <= asked.t][-LINES_KEPT:]
    about = asked.run, asked.t, asked.watch, asked.comment, frame, lines
    return _done(correcting.mark_missed(site.history, *about))


@routes.post("corrections/undo")
def undo(site: Site, asked: NamedEntry) -> Json:
    correcting.undo(site.history, asked.id)
    return done("The correction is taken back, with its example, its case and its note.")


@routes.get("past", threads="bag")
def past(site: Site, asked: Past) -> Json:
    """The pictures among which a person looks for the moment that was missed."""
    site.indexing.catch_up()
    is_latest = not asked.run and asked.unix_s is None
    run, t = (run_named(site, asked.run), asked.t) if asked.run else _run_at(site, asked.unix_s)
    start, end = (t - LOOK_BACK_S, t) if is_latest else (t - LOOK_ROUND_S, t + LOOK_ROUND_S)
    found = moments.footage(site, run.id, max(0.0, start), end, FRAME_GAP_S)
    return {
        "run": run.id,
        "t": t,
        "unix_s": origin_unix_s(run) + t,
        "is_now": is_latest and bool(site.live_run(run.id)),
        "start": max(0.0, start),
        "end": max(t, min(end, found.until_t)),
        "clips": moments.clips(found),
        "watches": _watches_of(site, run),
    }


@routes.get("moment/about")
def about(site: Site, asked: RunMoment) -> Json:
    return {"unix_s": origin_unix_s(run_named(site, asked.run)) + asked.t}


def run_named(site: Site, run_id: str) -> RunRecord:
    if not (run := site.history.run(run_id)):
        raise BadInput(f"this home has no run {quoted(run_id)}")
    return run


def _run_at(site: Site, unix_s: float | None) -> tuple[RunRecord, float]:
    """With None, the latest run's end."""
    for run in site.history.runs():
        length_s = (run.last_ns - run.started_ns) / 1e9
        if live := site.live_run(run.id):
            with live.reading() as run_state:
                length_s = run_state.now
        elif unix_s is None and (bag := site.bag(run.id)):
            length_s = max(0.0, bag_footage.last_tick(bag))
        t = length_s if unix_s is None else unix_s - origin_unix_s(run)
        if 0 <= t <= length_s + 1:
            return run, min(t, length_s)
    raise BadInput("no agent was running then" if unix_s else "this home has had no run yet")


def _watches_of(site: Site, run: RunRecord) -> list[str]:
    """One that was added later may have been missed then, too."""
    names = [it.name for it in run.watches]
    with contextlib.suppress(BadInput):  # the watches' screen tells what is wrong with the file
        had = {it.words for it in run.watches}
        names += [it.name for it in watch_file.read(site.home) if it.text not in had]
    return names


def _done(kept: correcting.Kept) -> Json:
    return done(kept.told, undo=("corrections/undo", {"id": kept.correction.id}))
