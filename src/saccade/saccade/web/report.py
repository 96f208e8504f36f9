"""A recorded run as one HTML file, which loads nothing and needs nothing beside it."""

import base64
import hashlib
import html
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from string import Template

from saccade import __version__
from saccade.bag.reader import Bag
from saccade.graph.messages import Run, Safety
from saccade.graph.topics import TOPICS
from saccade.models import pictures
from saccade.web import views
from saccade.web.run_state import RunState
from saccade.web.timeline import Lane, Row
from saccade.web.views import Json
from saccade_core.attention.events import Attention, Frame, Tick, Today
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, ProbeKey, Reading
from saccade_core.rules import RuleTable
from saccade_core.senses.events import Signal

ROWS_PER_LANE = 1000
CLIP_BYTES = 256_000_000  # of memory, while the bag is read
PICTURE_BYTES = 12_000_000  # with base64's third on top, the file still passes as an attachment
PICTURE_PX = 960
PICTURE_QUALITY = 70
MODULES = ("dom", "format", "sheet", "clip", "plots", "timeline", "rules", "models", "report")

_TOLD = {"observations", *(name for name, topic in TOPICS.items() if "web" in topic.readers)}
_STANDING = (Run, Attention, Today, RuleTable, Safety, Frame)  # what holds on past `start_s`


@dataclass(frozen=True)
class HtmlReport:
    html: str
    summary: str


def of_bag(bag: Bag, start_s: float = 0.0, end_s: float = math.inf) -> HtmlReport:
    run_state = RunState(ROWS_PER_LANE, CLIP_BYTES, whole=True)
    start_s = _read(bag, run_state, start_s, end_s)
    rows = [row for row in run_state.timeline if row.last_t >= start_s]
    rows.sort(key=lambda row: (row.lane is not Lane.ALERT, row.lane is not Lane.DECISION, -row.t))
    images = _pictures(rows)
    events = run_state.timeline.events
    notes = list(_caveats(bag, run_state, rows, images))
    for clip in (row.clip for row in rows if row.clip):
        clip.frames = [frame for frame in clip.frames if frame.digest in images]
    data: Json = {
        "run": bag.run_id,
        "version": __version__,
        "start": start_s,
        "end": run_state.now,
        "origin_unix_s": run_state.today and run_state.today.origin_unix_s,
        "sensors": [it.name for it in run_state.run.sources],
        "events": events,
        "notes": notes,
        "rows": [views.opened(row, run_state) for row in rows],
        "pictures": images,
        "plots": views.plots(run_state, 0),
        "rules": views.rules(run_state),
        "watches": [(it.name, run_state.alerts[it.name]) for it in run_state.attention.watches],
        "models": views.models(run_state),
    }
    counts = (f"{lane}s: {events[lane]:,}" for lane in (Lane.ALERT, Lane.GLANCE))
    summary = (
        f"{run_state.now - start_s:,.0f} s; reflexes: {events[Lane.REFLEX]:,}, {', '.join(counts)}"
    )
    return HtmlReport(_page(data, [it for it in rows if it.lane is Lane.ALERT]), summary)


def _read(bag: Bag, run_state: RunState, start_s: float, end_s: float) -> float:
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
        if start_s <= t <= end_s:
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


def _pictures(rows: list[Row]) -> dict[str, str]:
    """By digest, as many as fit: each alert's own frame first, and then whole clips."""
    clips = [row.clip for row in rows if row.clip]
    keys = (row.clip.key for row in rows if row.clip and row.escalation)
    whole = (frame for clip in clips for frame in (clip.key, *clip.frames))
    images: dict[str, str] = {}
    room = PICTURE_BYTES
    for frame in (*keys, *whole):
        if frame and frame.digest not in images and room > 0:
            image = pictures.fit(frame.image, None, PICTURE_PX, PICTURE_QUALITY)
            room -= len(image)
            images[frame.digest] = "data:image/jpeg;base64," + base64.b64encode(image).decode()
    return images


def _caveats(
    bag: Bag, run_state: RunState, rows: list[Row], images: dict[str, str]
) -> Iterator[str]:
    shorter = "--start and --end choose a shorter stretch"
    if bag.torn:
        yield "The recording ends abruptly: its run was killed, or is still going."
    if full := sorted(run_state.timeline.forgotten):
        yield f"Only the last {ROWS_PER_LANE:,} rows are here, of: {', '.join(full)}. {shorter}."
    if any(frame.digest not in images for it in rows if it.clip for frame in it.clip.frames):
        yield f"Some pictures are left out, to keep the file small. {shorter}."
    if private := [it.name for it in run_state.run.sources if it.local_only]:
        yield (
            f"The pictures and lines of {', '.join(private)} are left out, as local-only. "
            "What the models wrote about them is here."
        )


def _page(data: Json, alerts: list[Row]) -> str:
    def static(name: str) -> str:
        return (resources.files("saccade.web.static") / name).read_text("utf-8")

    joined = "\n".join(static(f"{name}.js") for name in MODULES)
    script = re.sub(r"^import .*\n|^export ", "", joined, flags=re.MULTILINE)
    style = static("page.css")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return Template(static("report.html")).substitute(
        policy=policy,
        run=html.escape(data["run"]),
        icon=base64.b64encode(static("icon.svg").encode()).decode(),
        style=style,
        script=script,
        # With no `<` left, nothing in it can end its element.
        data=json.dumps(data, ensure_ascii=False, allow_nan=False).replace("<", "\\u003c"),
        alerts="".join(f"<li>{it.t:.1f} s: {html.escape(it.title)}</li>" for it in alerts[::-1]),
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
