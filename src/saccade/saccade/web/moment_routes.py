"""The page's requests about a moment of a run: its clip, its gauges and the account of `why`."""

from pydantic import Field

from saccade.bag import directory
from saccade.models import pictures
from saccade.replay.why import evidence, explanation
from saccade.web import bag_footage, moments
from saccade.web.moments import RunMoment
from saccade.web.routing import Json, Routes
from saccade.web.site import Site
from saccade_core.errors import BadInput

REACH_S = 10.0  # of a clip, before its moment and after
FRAME_GAP_S = 0.2
BULLET = "  - "
NO_BAG = "Its bag has been pruned, and with it the clip, the gauges and the account of why."
NO_PICTURES = "The pictures of its bag have been pruned, so there is no clip."

routes = Routes()


class SizedMoment(RunMoment):
    width: int = Field(0, ge=0)  # of the longer side, at most; 0: as it was recorded


class Reviewed(RunMoment):
    rule: str = ""
    watch: str = ""
    is_judged: bool = False


@routes.picture("moment")
def picture(site: Site, asked: SizedMoment) -> bytes:
    image = moments.frame_at(site, asked).image
    if site.live:
        site.live.pictures_sent += 1
    return pictures.fit(image, None, asked.width, moments.THUMBNAIL_QUALITY)


@routes.get("moment", threads="bag")
def review(site: Site, asked: Reviewed) -> Json:
    start, end = max(0.0, asked.t - REACH_S), asked.t + REACH_S
    bag = site.bag(asked.run)
    # The bag is behind the run, and on a busy machine by any amount.
    growing = _is_recording(site, asked.run) and (not bag or bag_footage.last_tick(bag) < end + 1)
    recorded = growing or bool(bag and bag_footage.holds(bag, asked.t))
    found = moments.footage(site, asked.run, start, end, FRAME_GAP_S)
    clips = moments.clips(found, asked.source) if recorded else []
    plots: Json = {"shown": [], "more": 0}
    if bag and recorded:
        plots = bag_footage.plots(bag, start, end, asked.t, asked.rule)
    lacks = NO_PICTURES if found.is_thinned and not clips else ""
    return {
        "start": start,
        "end": max(asked.t, min(end, found.until_t)),
        "growing": growing,
        "recorded": recorded,
        "clips": clips,
        "plots": plots,
        "lacks": lacks if recorded else NO_BAG,
    }


@routes.get("moment/why", threads="bag")
def why(site: Site, asked: Reviewed) -> Json:
    is_recording = _is_recording(site, asked.run)
    if not (bag := site.bag(asked.run)):
        raise BadInput(NO_BAG)
    leading_to = bag_footage.narrowed(bag, asked.t - evidence.BEFORE_S, asked.t + evidence.AFTER_S)
    until_t = bag_footage.last_tick(bag) if is_recording else 0.0
    if is_recording and until_t < asked.t:
        return {"blocks": [{"title": "It is being recorded.", "lines": []}], "growing": True}
    found = evidence.gather(leading_to, asked.t)
    if asked.is_judged:  # its time is the picture's, and Focus may have taken a while over it
        later = (
            it.t for it in found.of("decisions") if it.watch == asked.watch and it.t >= asked.t
        )
        if (decided_t := min(later, default=asked.t)) != asked.t:
            found = evidence.gather(leading_to, decided_t)
    blocks: list[Json] = []
    for line in filter(None, explanation.account(found)):
        if line.startswith(BULLET):
            blocks[-1]["lines"].append(line.removeprefix(BULLET))
        else:
            blocks.append({"title": line.removesuffix(":"), "lines": []})
    return {"blocks": blocks, "growing": is_recording and until_t < found.t + evidence.NEAR_S}


def _is_recording(site: Site, run: str) -> bool:
    bag = site.bag(run)
    return bool(site.live_run(run) or (bag and not directory.is_idle(bag.path)))
