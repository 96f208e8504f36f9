"""Keeps a recording's local-only sensors from the other models that are asked about it."""

from dataclasses import replace

from saccade.home.memory import LEARNED_RULES
from saccade.settings import Settings
from saccade.settings.sensor_specs import is_local_only
from saccade_core.attention.events import Attention, Note, Percept, Recall
from saccade_core.observations import Source


class LocalOnly:
    """A sensor is local-only if it was in the run, or if the settings make it so now."""

    def __init__(self, recorded: tuple[Source, ...], settings: Settings) -> None:
        self._settings = settings
        self.sources = self._marked(recorded)
        self._newly = self.sources != recorded
        self._guarded = bool(settings.local_only) or any(it.local_only for it in recorded)

    def applied(self, payload: object) -> object:
        match payload:
            case Attention(sources=sources, memory=notes):
                return replace(payload, sources=self._marked(sources), memory=self._shown(notes))
            case Recall(notes):
                return Recall(self._shown(notes))
            case Percept() if self._newly:  # the recorded Glance was free to describe it
                return replace(payload, local_only=True)
        return payload

    def _marked(self, sources: tuple[Source, ...]) -> tuple[Source, ...]:
        return tuple(
            replace(it, local_only=it.local_only or is_local_only(it, self._settings))
            for it in sources
        )

    def _shown(self, notes: tuple[Note, ...]) -> tuple[Note, ...]:
        """A recorded passage of the list does not say which sensors its rules read."""
        return tuple(it for it in notes if not (self._guarded and it.name == LEARNED_RULES))
