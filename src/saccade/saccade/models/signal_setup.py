"""What the signal stream needs to know of the settings and the models."""

from saccade.models import briefing, roles
from saccade.settings import Settings
from saccade_core.observations import Source
from saccade_core.senses.stream import Setup
from saccade_drivers.backends.stub import ScriptedModel


def setup_of(settings: Settings, sources: tuple[Source, ...]) -> Setup:
    backends = [it for role in ("glance", "focus") if (it := roles.described(role, settings))]
    pricing = backends or [ScriptedModel("", settings)]
    readers = [backend for backend in backends if not backend.needs_watch]
    hears = bool(readers) and all(backend.hears for backend in readers)
    # A local-only microphone's sound could go to no hosted model, and none other hears.
    private = any(source.local_only and "voice" in source.senses for source in sources)
    return Setup(
        sources,
        lambda width, height: max(backend.image_tokens(width, height) for backend in pricing),
        budget_per_s=settings.token_budget,
        start=settings.senses,
        ceilings=settings.ceilings,
        watching=bool(briefing.watches(settings)),
        hears=hears and not (settings.stt or private),
    )
