"""Whether a run starts with work for its models or slow perceivers. Without any, it is smaller."""

from collections.abc import Sequence

from saccade.settings import Settings
from saccade_core.observations import RECOGNISED_KINDS, SOUND_KINDS, Source
from saccade_core.rules.definitions import Table
from saccade_core.senses.events import Sense

_DESCRIBED_BY_A_MODEL = frozenset({Sense.SCREEN, Sense.CAMERA})


def needs_perceivers(settings: Settings, table: Table, sources: Sequence[Source]) -> bool:
    """For a rule's gauge, or for a signal stream that is read."""
    kinds = {probe.kind for probe in (*table.probes, *table.action_probes)}
    senses = {sense for source in sources for sense in source.senses}
    is_read = settings.signals == "on" or (settings.signals == "auto" and bool(settings.events))
    return (
        not kinds.isdisjoint(RECOGNISED_KINDS | SOUND_KINDS)
        or Sense.VOICE in senses  # a person may interrupt the agent's voice
        or (is_read and not senses.isdisjoint(_DESCRIBED_BY_A_MODEL))
    )
