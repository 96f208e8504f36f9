"""The tool `look`."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from saccade.bag.reader import Bag
from saccade.integrations.mcp.session import Session
from saccade.models import pictures
from saccade.replay.why.moment import BagTimes
from saccade.settings.sensor_specs import is_called
from saccade_core.attention.events import Frame
from saccade_core.errors import BadInput, quoted
from saccade_core.observations import Source
from saccade_core.senses.events import Sense, Signal

LONGEST_SIDE_PX = 1280
JPEG_QUALITY = 80
MOST_LINES = 20
SILENT_AFTER_S = 5.0
NEAR_S = 0.1  # a frame may be encoded just after the reading that was taken from its picture
_OF_WINDOWS = frozenset({Sense.SCREEN, Sense.APP, Sense.KEY, Sense.CLIP})


def look(session: Session, sensor: str, run: str, t: str) -> dict[str, Any]:
    if not (t or run or session.agent):
        raise BadInput(
            "no agent runs on this home, so no sensor is open: ask the user to start one, or pass "
            "`t` to see a recorded moment"
        )
    bag = session.run(run)
    is_live = bool(session.agent and session.agent.run_id == bag.run_id and not t)
    if not (t or run or is_live):
        raise BadInput("the agent is still starting, or is not recording: try again in a moment")
    source = _chosen(session, bag, sensor)
    found, image, lines = _now(session, source) if is_live else _then(bag, source, t)
    found = {"sensor": source.name, "run": bag.run_id, **found}
    masks = session.later_masks(source, bag.settings) if source.pictured else []
    if image:
        pixels = pictures.decoded(image)
        for x, y, width, height in masks:
            pixels[y : y + height, x : x + width] = 0
        size = max(pixels.shape[:2])
        picture = pictures.preview(pixels, min(size, LONGEST_SIDE_PX), JPEG_QUALITY)
        found |= {"picture": picture, "width": pixels.shape[1], "height": pixels.shape[0]}
        if size > LONGEST_SIDE_PX:
            found["scaled"] = f"multiply by {size / LONGEST_SIDE_PX:.3f} for the sensor's pixels"
    shared = deque((it for it in lines if not (it.local_only or masks)), MOST_LINES)
    return found | {"lines": [{"t": round(it.t, 2), "text": it.text} for it in reversed(shared)]}


def _chosen(session: Session, bag: Bag, name: str) -> Source:
    sources = sorted(session.marked(bag.sources), key=lambda it: (it.local_only, not it.pictured))
    named = [it for it in sources if it.name == name]
    if not (named := named or [it for it in sources if not name or is_called(it, name)]):
        names = ", ".join(it.name for it in sources if not it.local_only) or "none"
        raise BadInput(f"run {bag.run_id} has no sensor {quoted(name)}. You can look at: {names}")
    if named[0].local_only:
        raise BadInput(f"{named[0].name} is local-only: the user keeps it from every assistant")
    unheeded = set(session.settings.excluded_windows) - set(
        bag.settings.get("excluded_windows", ())
    )
    if unheeded and _OF_WINDOWS.intersection(named[0].senses):
        raise BadInput(f"in run {bag.run_id}, {named[0].name} may show a window that is excluded")
    return named[0]


def _now(session: Session, source: Source) -> tuple[dict[str, Any], bytes, Iterable[Signal]]:
    from saccade.ros.viewing import view_of

    assert session.agent
    view = view_of(source, session.agent, session.settings)
    if view.age_s is None:
        raise BadInput("the agent's capture node does not answer: see `status`, and try again")
    if view.is_down or (source.pictured and not view.image):
        raise BadInput(f"{source.name} is down, or has sent no picture yet: tell the user")
    found: dict[str, Any] = {"live": True, "data_age_s": view.age_s}
    if view.age_s > SILENT_AFTER_S:
        found["warning"] = f"it has sent nothing for {view.age_s:.0f} s, so this is not the present"
    return found, view.image, view.lines


def _then(bag: Bag, source: Source, t: str) -> tuple[dict[str, Any], bytes, Iterable[Signal]]:
    times = BagTimes(bag)
    moment = times.find(t) if t else times.last.t
    frame: Frame | None = None
    lines = deque[Signal](maxlen=MOST_LINES)
    for entry in times.leading_to(moment).entries({"frames", "signals"}):
        if (it := entry.payload).source != source.name:
            continue
        if it.t <= moment + NEAR_S:
            frame = it if isinstance(it, Frame) else frame
            lines += [it] * isinstance(it, Signal)
        elif isinstance(it, Frame):
            break
    if source.pictured and (not frame or frame.blank):
        raise BadInput(
            f"no picture of {source.name} at {moment:.2f} s is kept: it was down or black, or its "
            "pictures have been pruned. Try another time"
        )
    found: dict[str, Any] = {"live": False, "t": moment, "time": times.dated(moment)}
    if frame:
        found["picture_t"] = round(frame.t, 3)  # a picture is recorded only when it has changed
        found |= {"warning": f"the picture was {frame.doubt}"} if frame.doubt else {}
    return found, frame.image if frame else b"", lines
