"""Which watches cannot be judged, because a camera that they need shows nothing."""

from collections.abc import Mapping

from saccade_core.attention.events import Attention, Frame, Watch
from saccade_core.attention.plan import NO_PLAN

NO_PICTURE = "has given no picture"


def serves(frame: Frame, watch: Watch) -> bool:
    """A doubtful picture may still show that something is there, but never that it is not."""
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
        f"the sensor {name} " + (f"is {frame.doubt or 'black or down'}" if frame else NO_PICTURE)
        for name in cameras
        if not ((frame := latest.get(name)) and serves(frame, watch))
    ]
    return "; ".join(causes) if watch.plan.is_absence or len(causes) == len(cameras) else ""
