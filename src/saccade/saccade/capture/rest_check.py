"""Whether a picture is unchanged, so that a resting Glance may skip a call, live or in `eval`."""

from saccade_core.attention.events import ModelReply, Tick, Unchanged
from saccade_core.attention.glance import Glance
from saccade_drivers.perceivers.likeness import look_alike


def unchanged(glance: Glance, event: Tick | ModelReply) -> Unchanged | None:
    """What to feed it before that event, if anything."""
    if not (wanted := glance.to_compare(event)):
        return None
    finding, pairs = wanted
    return finding if all(look_alike(it.glanced, it.latest, it.region) for it in pairs) else None
