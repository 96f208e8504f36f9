"""A recorded run as one HTML file, which loads nothing and needs nothing beside it."""

import base64
import hashlib
import html
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from string import Template

from saccade import __version__
from saccade.bag.reader import Bag
from saccade.graph.messages import Run, Safety
from saccade.graph.topics import TOPICS
from saccade.history.case_files import CaseFiles
from saccade.history.entries import EntryKind, Filter, HistoryEntry
from saccade.history.extraction import read_bag
from saccade.history.index import History
from saccade.web import assets, entry_views, views
from saccade.web.activity import Lane
from saccade.web.report_pictures import ReportPictures
from saccade.web.routing import Json
from saccade.web.run_state import RunState
from saccade_core.attention.events import Attention, Frame, Tick, Today
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, ProbeKey, Reading
from saccade_core.rules import RuleTable
from saccade_core.senses.events import Signal

ROWS_PER_KIND = 1000

_TOLD = {"observations", *(name for name, topic in TOPICS.items() if "web" in topic.readers)}
_STANDING = (Run, Attention, Today, RuleTable, Safety)  # what holds on past `start_s`


@dataclass(frozen=True)
class HtmlReport:
    html: str
    summary: str


@dataclass
class _Watches:
    """Each that the run has had, by name, with when it came and went."""

    spans: dict[str, Json] = field(default_factory=dict)
    _has_begun: bool = False

    def follow(self, attention: Attention, t: float, *, is_before_start: bool) -> None:
        names = [it.name for it in attention.watches]
        if is_before_start:
            self.spans.clear()
        added_t = t if self._has_begun and not is_before_start else None
        for name in names:
            self.spans.setdefault(name, {"name": name, "added_t": added_t})["removed_t"] = None
        for name, span in self.spans.items():
            if name not in names and span["removed_t"] is None:
                span["removed_t"] = t
        self._has_begun = True


def of_bag(bag: Bag, start_s: float = 0.0, end_s: float = math.inf) -> HtmlReport:
    run, recorded = read_bag(bag.path)
    chosen = [it for it in _with_corrections(bag, recorded) if start_s <= it[0].t <= end_s]
    counts = Counter(entry.kind for entry, _ in chosen)
    shown = _last_of_each_kind(chosen)
    run_state, watches = RunState(ROWS_PER_KIND, whole=True), _Watches()
    pictures = ReportPictures(bag.sources, shown)
    start_s = _read(bag, run_state, watches, pictures, start_s, end_s)
    entries = [entry_views.entry(entry) for entry, _ in shown]
    images = pictures.attach(entries, start_s, run_state.now)
    alerts = Counter(entry.watch for entry, _ in chosen if entry.kind is EntryKind.INCIDENT)
    figures = {
        "incidents": counts[EntryKind.INCIDENT],
        "corrections": sum(bool(entry.correction) for entry, _ in chosen),
        "reflexes": run_state.activity.events[Lane.REFLEX],
        "glances": run_state.activity.events[Lane.GLANCE],
    }
    cut = [kind for kind, count in counts.items() if count > ROWS_PER_KIND]
    data: Json = {
        "run": bag.run_id,
        "version": __version__,
        "start": start_s,
        "end": run_state.now,
        "origin_unix_s": entry_views.origin_unix_s(run),
        "sensors": [it.name for it in run_state.run.sources],
        "counts": figures,
        "notes": list(_caveats(bag, [*cut, *run_state.activity.overflowed], pictures)),
        "entries": entries,
        "activity": run_state.activity.rows()[::-1],
        "pictures": images,
        "plots": views.plots(run_state, 0),
        "rules": views.rules(run_state),
        "watches": [it | {"alerts": alerts[name]} for name, it in watches.spans.items()],
        "models": views.models(run_state),
    }
    summary = (
        f"{run_state.now - start_s:,.0f} s; reflexes: {figures['reflexes']:,}, "
        f"alerts: {figures['incidents']:,}, glances: {figures['glances']:,}"
    )
    return HtmlReport(_page(data), summary)


def _with_corrections(
    bag: Bag, recorded: list[tuple[HistoryEntry, bytes]]
) -> list[tuple[HistoryEntry, bytes]]:
    """They are the home's, so a bag that has been taken out of its home has none."""
    folder = bag.path.resolve() if bag.path.is_dir() else bag.path.resolve().parent
    home = folder.parent.parent
    if folder.parent.name != "bags" or not CaseFiles(home).folder.is_dir():
        return recorded
    history = History(home)
    history.save(folder)
    history.update(0)
    marks = {it.entry: it for it in history.corrections(run=bag.run_id)}
    alone = history.entries(Filter(kinds=(EntryKind.CORRECTION,), run=bag.run_id))
    return [
        *((it.model_copy(update={"correction": marks.get(it.id)}), seen) for it, seen in recorded),
        *((it, history.picture(it)) for it in alone),
    ]


def _last_of_each_kind(
    entries: list[tuple[HistoryEntry, bytes]],
) -> list[tuple[HistoryEntry, bytes]]:
    seen = Counter({EntryKind.RUN: ROWS_PER_KIND})  # the report is that one run's
    kept = []
    for it in sorted(entries, key=lambda it: it[0].t, reverse=True):
        seen[it[0].kind] += 1
        if seen[it[0].kind] <= ROWS_PER_KIND:
            kept.append(it)
    return kept[::-1]


def _read(
    bag: Bag,
    run_state: RunState,
    watches: _Watches,
    pictures: ReportPictures,
    start_s: float,
    end_s: float,
) -> float:
    """Gives the time at which the report starts, which is late in a bag that has been pruned."""
    private = {it.name for it in bag.sources if it.local_only}  # a report is made to be sent away
    first_s, now = math.inf, 0.0
    standing: dict[ProbeKey, Reading] = {}
    for entry in bag.entries(_TOLD):
        if isinstance(message := entry.payload, Tick):
            first_s, now = min(first_s, message.t), max(now, message.t)
        t = getattr(getattr(message, "command", message), "t", now)
        if now > end_s:
            break
        if isinstance(message, Frame | Signal) and message.source in private:
            continue
        if isinstance(message, Attention):
            watches.follow(message, now, is_before_start=now < start_s)
        if isinstance(message, Frame):
            pictures.offer(message)
        elif start_s <= t <= end_s:
            if standing:
                run_state.take(Observation(start_s, tuple(standing.values())))
                standing.clear()
            run_state.take(message)
        elif t < start_s and isinstance(message, Observation):
            standing.update((reading.probe, reading) for reading in message.readings)
        elif t < start_s and isinstance(message, _STANDING):
            run_state.take(message)
    if first_s == math.inf:
        raise BadInput("the bag holds nothing to report: its run ended before it began")
    if start_s > now:
        raise BadInput(f"--start {start_s:g}: the run ends at {now:g} s")
    return max(start_s, first_s)


def _caveats(bag: Bag, cut: Sequence[str], pictures: ReportPictures) -> Iterator[str]:
    shorter = "--start and --end choose a shorter stretch"
    if bag.torn:
        yield "The recording ends abruptly: its run was killed, or is still going."
    if cut:
        kinds = ", ".join(sorted(cut))
        yield f"Only the last {ROWS_PER_KIND:,} rows are here, of: {kinds}. {shorter}."
    if pictures.is_cut:
        yield f"Some pictures are left out, to keep the file small. {shorter}."
    if private := [it.name for it in bag.sources if it.local_only]:
        yield (
            f"The pictures and lines of {', '.join(private)} are left out, as local-only. "
            "What the models wrote about them is here."
        )


def _page(data: Json) -> str:
    script, style = assets.joined_script("report.js"), assets.joined_style()
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "font-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    alerts = (it for it in data["entries"] if it["kind"] == EntryKind.INCIDENT)
    return Template(assets.text("report.html")).substitute(
        policy=policy,
        run=html.escape(data["run"]),
        icon=assets.data_address("icon.svg"),
        style=style,
        script=script,
        # With no `<` left, nothing in it can end its element.
        data=json.dumps(data, ensure_ascii=False, allow_nan=False).replace("<", "\\u003c"),
        alerts="".join(f"<li>{it['t']:.1f} s: {html.escape(it['text'])}</li>" for it in alerts),
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
