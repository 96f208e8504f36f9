"""A moment of any run: its picture, and the clip round it. The run under way has its last minutes
in memory, and all else comes from the bags."""

from pydantic import BaseModel, ConfigDict

from saccade.web import bag_footage
from saccade.web.bag_footage import BagFootage
from saccade.web.routing import Json
from saccade.web.site import Site
from saccade_core.attention.events import EARLY_S, Frame
from saccade_core.errors import BadInput, quoted

THUMBNAIL_QUALITY = 80


class RunMoment(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    run: str
    source: str = ""  # empty: the first that has a picture
    t: float


def frame_at(site: Site, moment: RunMoment) -> Frame:
    """The one that stood then. Raises `BadInput` if none is kept."""
    if live := site.live_run(moment.run):
        with live.reading() as run_state:
            if frame := run_state.frame_buffer.find(moment.source, moment.t):
                return frame
    if frame := site.frames.find(moment.run, moment.source, moment.t):
        return frame
    for source, frames in footage(site, moment.run, moment.t, moment.t).frames.items():
        if moment.source in ("", source):
            return frames[-1]
    raise BadInput(f"run {quoted(moment.run)} has no picture of that moment: it may be pruned")


def footage(site: Site, run: str, start: float, end: float, gap_s: float = 0.0) -> BagFootage:
    bag = site.bag(run)
    found = bag_footage.footage(bag, start, end, gap_s) if bag else BagFootage()
    if live := site.live_run(run):
        with live.reading() as run_state:
            found.until_t = max(found.until_t, run_state.now)
            recent = {
                it: run_state.frame_buffer.history(it) for it in run_state.frame_buffer.latest
            }
        for source, frames in recent.items():
            by_time = {it.t: it for it in (*found.frames.get(source, ()), *frames)}
            merged = [by_time[t] for t in sorted(by_time) if t <= end + EARLY_S]
            if merged:
                first = max((at for at, it in enumerate(merged) if it.t <= start), default=0)
                found.frames[source] = merged[first:]
    site.frames.keep(run, (frame for frames in found.frames.values() for frame in frames))
    return found


def clips(found: BagFootage, first: str = "") -> list[Json]:
    """That of the source `first` leads."""
    return [
        {"source": source, "size": frames[-1].region[2:], "frames": [{"t": it.t} for it in frames]}
        for source, frames in sorted(found.frames.items(), key=lambda it: it[0] != first)
    ]
