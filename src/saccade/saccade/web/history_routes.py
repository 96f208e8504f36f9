"""The page's requests about the history: its listings, and an entry's picture and export."""

import math
import shutil
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from saccade.bag.export import KeptIncident
from saccade.bag.plain_bag import write_plain_bag
from saccade.history.entries import Ending, EntryKind, Filter, HistoryEntry
from saccade.history.index import History
from saccade.models import pictures
from saccade.web import entry_views, moments
from saccade.web.moments import RunMoment
from saccade.web.routing import Download, Json, Routes
from saccade.web.site import Site
from saccade_core.errors import BadInput
from saccade_core.incidents import Severity

MOST_ENTRIES = 500
LINES_BESIDE_CARDS = 100
LATEST_S = 9e9  # the index counts nanoseconds in 63 bits
KINDS = {
    "": (EntryKind.INCIDENT, EntryKind.QUIET, EntryKind.CORRECTION),
    "incidents": (EntryKind.INCIDENT,),
    "quiet": (EntryKind.QUIET,),
    "log": (EntryKind.WARNING, EntryKind.RUN),
}

routes = Routes()


class Chosen(BaseModel):
    since: float = Field(0, ge=-LATEST_S, le=LATEST_S)  # Unix time
    until: float = Field(LATEST_S, ge=-LATEST_S, le=LATEST_S)  # which is not in it
    watch: str = ""
    rule: str = ""
    severity: Severity | None = None  # the least

    def filter(self, *kinds: EntryKind) -> Filter:
        ranked = list(Severity)
        return Filter(
            round(self.since * 1e9),
            round(self.until * 1e9) - 1,
            kinds,
            (self.watch,) if self.watch else (),
            (self.rule,) if self.rule else (),
            tuple(ranked[ranked.index(self.severity) :]) if self.severity else (),
        )


class EntryFilter(Chosen):
    show: Literal["", "incidents", "quiet", "corrections", "log"] = ""
    limit: int = Field(48, ge=1, le=MOST_ENTRIES)
    after: str = Field("", pattern=r"^(\d{1,19}:.+)?$")  # an earlier answer's `next`


class NamedEntry(BaseModel):
    id: str = Field(min_length=1)


class SizedEntry(NamedEntry):
    width: int = Field(0, ge=0)


@routes.get("history")
def listed(site: Site, asked: EntryFilter) -> Json:
    history = site.history
    if asked.show == "corrections":
        found = _corrected(history, asked)
    else:
        found = history.entries(asked.filter(*KINDS[asked.show]), asked.limit + 1, asked.after)
    found, more = found[: asked.limit], found[asked.limit :]
    told = [entry_views.entry(it) for it in found if it.kind is not EntryKind.RUN]
    if asked.show in ("", "log") and not (asked.watch or asked.rule or asked.severity):
        span = asked.filter(EntryKind.WARNING)
        if more:
            span = span._replace(since_ns=found[-1].unix_ns)
        if asked.after:
            span = span._replace(
                until_ns=min(span.until_ns, int(asked.after.partition(":")[0]) - 1)
            )
        if not asked.show:
            told += map(entry_views.entry, history.entries(span, LINES_BESIDE_CARDS))
        runs = history.runs(span.since_ns, span.until_ns, MOST_ENTRIES)
        lines = (line for run in runs for line in entry_views.run_lines(run))
        told += (it for it in lines if span.since_ns / 1e9 <= it["unix_s"] <= span.until_ns / 1e9)
    return {
        "entries": sorted(told, key=lambda it: it["unix_s"], reverse=True),
        "next": found[-1].cursor if more else None,
        "watches": history.watches(),
        "rules": history.rules(),
    }


@routes.get("history/overview")
def overview(site: Site, asked: Chosen) -> Json:
    """By quarters of an hour, which the browser adds up in its own zone."""
    chosen = asked.filter(EntryKind.INCIDENT)
    runs = site.history.runs(chosen.since_ns, chosen.until_ns)
    return {
        "quarters": list(site.history.quarters(chosen).items()),
        "runs": [
            (it.started_ns / 1e9, None if it.ending is Ending.RUNNING else it.last_ns / 1e9)
            for it in runs
        ],
    }


@routes.get("incident")
def incident(site: Site, asked: NamedEntry) -> Json:
    return entry_views.entry(site.history.entry(asked.id))


@routes.picture("entry")
def picture(site: Site, asked: SizedEntry) -> bytes:
    image = picture_of(site, site.history.entry(asked.id))
    return pictures.fit(image, None, asked.width, moments.THUMBNAIL_QUALITY)


@routes.post("incident/export", threads="slow")
def export(site: Site, asked: NamedEntry) -> Download:
    """What `saccade export` writes, in a zip."""
    entry = site.history.entry(asked.id)
    if entry.kind is not EntryKind.INCIDENT:
        raise BadInput("only an incident has a black box to export")
    if not (place := site.history.place(entry)):
        raise BadInput("its bag has been pruned, so there is nothing to export")
    kept, name = KeptIncident(place.part, entry.id), f"incident-{entry.id}"
    if kept.is_being_written():
        kept.await_end()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        if not write_plain_bag(folder, kept.messages(), kept.live_names()):
            raise BadInput(
                "nothing was kept round it: its run had no camera and no topic with a message "
                "then, or its pictures have been pruned. Name topics in `black_box_topics`"
            )
        archive = shutil.make_archive(str(folder), "zip", scratch, name)
        return Download(f"{name}.zip", Path(archive).open("rb"))


def picture_of(site: Site, entry: HistoryEntry) -> bytes:
    """Raises `BadInput` if it has none."""
    if image := site.history.picture(entry):
        return image
    return moments.frame_at(
        site, RunMoment(run=entry.run, source=entry.source, t=entry.picture_t)
    ).image


def _corrected(history: History, asked: EntryFilter) -> list[HistoryEntry]:
    """Those that a correction stands beside or is, newest first."""
    chosen = asked.filter()
    before_ns = int(asked.after.partition(":")[0]) if asked.after else math.inf
    found = []
    for it in history.corrections(chosen.since_ns, min(chosen.until_ns, before_ns - 1)):
        try:
            entry = history.entry(it.id)
        except BadInput:  # it has no row of its own
            entry = history.entry(it.entry)
        fits = asked.watch in ("", entry.watch) and asked.rule in ("", entry.rule)
        if fits and (not chosen.severities or entry.severity in chosen.severities):
            found.append(entry)
        if len(found) > asked.limit:
            break
    return found
