"""Which watches cannot be judged, because a camera that they need shows nothing."""

from collections.abc import Mapping, Sequence

from saccade_core.attention.events import Attention, Frame, Verdict, Watch
from saccade_core.attention.plan import NO_PLAN
from saccade_core.outages import AgentPart

COVERED, FROZEN, FIRST_PICTURE = "covered", "frozen", "on its first picture"  # a frame's doubts
DOWN = "down"  # of the last frame, sent again when its sensor has failed
FIRST_PICTURE_S = 10.0  # before a camera that has given none is worth a warning
_SENSOR, _NO_PICTURE = "the sensor ", "has given no picture"
_ADVICE = {
    COVERED: ". If it sees only a bare surface, teach the watch with `saccade watch teach`",
    FROZEN: ". If its pictures have no noise, as a simulator's, set frozen_after_s to 0",
}


def serves(frame: Frame, watch: Watch) -> bool:
    """A doubtful picture may still show that something is there, but never that it is not."""
    if frame.doubt == COVERED and watch.plan.taught:  # its examples may be of a bare surface
        return not frame.blank
    return not (frame.blank or (frame.doubt and watch.plan.is_absence))


def cause(watch: Watch, latest: Mapping[str, Frame], settings: Attention) -> str:
    """An absence needs all of its cameras, and a presence one. Empty if it has them."""
    if watch.plan == NO_PLAN:
        return ""
    cameras = [
        it.name
        for it in settings.sources
        if watch.sensor in ("", it.name) and (it.pictured or it.name in latest)
        if not (it.local_only and settings.glance_traits.hosted)
    ]
    causes = [
        f"{_SENSOR}{name} " + (f"is {frame.doubt or 'black or down'}" if frame else _NO_PICTURE)
        for name in cameras
        if not ((frame := latest.get(name)) and serves(frame, watch))
    ]
    return "; ".join(causes) if watch.plan.is_absence or len(causes) == len(cameras) else ""


def view_part(frame: Frame, watches: Sequence[Watch]) -> AgentPart:
    """Down while a working camera shows its watches nothing. A dark room is ordinary, unless a
    watch is unknown for it."""
    name = f"the view of {_SENSOR}{frame.source}"
    if frame.blank or frame.doubt in (FROZEN, FIRST_PICTURE):  # capture tells of the sensor itself
        return AgentPart(name, None)
    blinds = (
        not serves(frame, it) or (frame.doubt == COVERED and not it.plan.taught)
        for it in watches
        if it.sensor in ("", frame.source)
    )
    return AgentPart(name, any(blinds), f"it is {frame.doubt}" if frame.doubt else "")


def warning(verdict: Verdict, t: float) -> str:
    """Empty unless it is unknown for want of a camera that has had its time to start."""
    note = verdict.note
    starting = note.endswith(FIRST_PICTURE) or (t < FIRST_PICTURE_S and note.endswith(_NO_PICTURE))
    if starting or not (verdict.unknown and note.startswith(_SENSOR)):
        return ""
    advice = _ADVICE.get(note.rpartition(" ")[2], "")
    return f'the watch "{verdict.watch}" is unknown for now, as {note}{advice}'
