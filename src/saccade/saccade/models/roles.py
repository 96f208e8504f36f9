"""Which backend serves which role, what it may be given, and what that leaves undone."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from saccade.home import spending
from saccade.home.memory_search import search_of
from saccade.models.briefing import Briefing
from saccade.models.judge import Judge
from saccade.models.watch_checks import READERS, refusal
from saccade.models.watch_plans import announce, planned
from saccade.settings import Settings
from saccade.settings.nodes import nodes_of
from saccade_core.attention.events import Attention, Role, Traits, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_drivers import registry
from saccade_drivers.backends import Backend
from saccade_drivers.backends.stub import ScriptedModel

log = logging.getLogger(__name__)
_open: dict[tuple[str, str], Backend] = {}


def for_role(role: str, settings: Settings) -> Backend | None:
    """None for a role that can never ask. Opening a backend loads no model."""
    choice = name, model = settings.backend_of(role)
    if name == "off" or (role, name) == ("reflect", "local"):
        return None
    if choice not in _open:
        _open[choice] = registry.load("backend", name, also=["off"])(model, settings)
    idle = role == "focus" and not settings.goal and for_role("glance", settings) is None
    return None if idle else _open[choice]


def described(role: str, settings: Settings) -> Backend | None:
    """For what it can do, and not to be asked. A role of another host needs no key on this one."""
    try:
        return for_role(role, settings)
    except BadInput:
        if role in nodes_of(settings):
            raise
        return ScriptedModel("", settings)


def traits_of(role: str, settings: Settings) -> Traits | None:
    if not (backend := described(role, settings)):
        return None
    name = settings.backend_of(role)[0]
    # One that is only described lacks its key here, and only a hosted model needs a key.
    hosted = backend.hosted or (isinstance(backend, ScriptedModel) and name not in spending.FREE)
    return Traits(
        reads=not backend.needs_watch,
        hears=backend.hears,
        hosted=hosted,
        daily_tokens=spending.cap_of(settings, name, hosted=hosted),
        # A provider counts real minutes, so in lockstep the node spaces the calls out instead.
        calls_per_minute=0 if settings.lockstep else settings.calls_per_minute,
    )


def briefing(
    settings: Settings, sources: tuple[Source, ...], ros_outputs: tuple[str, ...] = ()
) -> Briefing:
    search_of(Path(settings.home)).share(sources, guarded=bool(settings.local_only))
    return Briefing(
        settings, sources, {role: traits_of(role, settings) for role in Role}, ros_outputs
    )


def in_use(role: Role, attention: Attention) -> bool:
    """Whether it may ask now. If not, no model is fetched or loaded for it yet."""
    if role is Role.REFLECT:
        return attention.learning.traits.reads
    glances = attention.glance and bool(attention.glance_traits.reads or attention.watches)
    if role is Role.GLANCE:
        return glances
    judges = glances and (attention.focus_traits.reads or attention.watches)
    return attention.focus and bool(judges or attention.goal)


def scorers(settings: Settings) -> list[Role]:
    """As `Attention.scorers`, before there is a run, and whether or not a key is at hand."""
    found = []
    for role in (Role.GLANCE, Role.FOCUS):
        try:
            backend = for_role(role, settings)
        except BadInput:  # only a hosted model, which reads, can lack something here
            continue
        found += [role] if backend and backend.needs_watch else []
    return [] if settings.backend_of(Role.GLANCE)[0] == "off" else found


def check_watches(
    watches: Iterable[Watch], settings: Settings, sources: tuple[Source, ...] = ()
) -> None:
    """Raises `BadInput` for one that these models cannot judge."""
    for watch in watches:
        if cause := refusal(planned(watch, settings), scorers(settings), sources):
            raise BadInput(cause)


def check(settings: Settings, sources: tuple[Source, ...], *, has_rules: bool = False) -> bool:
    """Before the nodes start: files, keys, downloads and abilities. Raises `BadInput`.

    Returns whether any model of this host has work.
    """
    if not (roles := [role for role in Role if role in nodes_of(settings)]):
        return False
    files = briefing(settings, sources)
    attention = files.read()
    if files.faults:
        raise BadInput(files.faults[0])
    check_watches(map(Watch, settings.watch), settings, sources)
    has_other_work = has_rules or settings.script or settings.goal or settings.demonstrate
    # A kept watch does not take the user's other watches and reflexes down with it.
    if files.refusals and not (attention.watches or has_other_work):
        raise BadInput(files.refusals[0])
    if settings.goal and not attention.focus_traits.reads:
        cause = "the embedded model only scores watches" if attention.focus else "Focus is off"
        raise BadInput(f"--goal needs a model that writes CLX, and {cause}: pass --focus {READERS}")
    if any(it.daily_tokens for it in attention.traits.values()):
        spending.today(Path(settings.home))
    if Role.GLANCE in roles:
        announce(attention)
    has_work = False
    for role in roles:
        if (backend := for_role(role, settings)) and (
            in_use(role, attention) or not backend.needs_watch
        ):
            has_work = True
            Judge(role, backend, settings, log.warning).fetch(attention.watches)
            if role is not Role.REFLECT:  # which does without a frame
                _check_sight(role, backend, settings, sources)
    idle = attention.glance and not in_use(Role.GLANCE, attention)
    if idle and not has_other_work:
        log.warning(
            "the embedded model judges watches only, and there is none, so this run only records: "
            'add one, as in --watch "a person is in view" or with `saccade watch add`'
        )
    return has_work


def _check_sight(
    role: Role, backend: Backend, settings: Settings, sources: tuple[Source, ...]
) -> None:
    shown = [it.name for it in sources if it.width and not (backend.hosted and it.local_only)]
    if shown and not backend.sees(role):
        model = ":".join(filter(None, settings.backend_of(role)))
        raise BadInput(
            f"{role}'s model {model} cannot see, and {shown[0]} gives pictures: "
            f"choose a vision model with --{role}, or leave that sensor out"
        )


def blind_spots(attention: Attention) -> Iterator[str]:
    """What the models in use leave unwatched, as warnings."""
    glance, focus = attention.glance_traits, attention.focus_traits
    glances, focuses = (in_use(role, attention) for role in (Role.GLANCE, Role.FOCUS))
    if private := ", ".join(it.name for it in attention.sources if it.local_only):
        if glances and glance.hosted:
            yield f"local-only, and so not watched by Glance's hosted model: {private}"
        elif focuses and focus.hosted:
            yield (
                f"local-only, and so hidden from Focus's hosted model: {private}. "
                "What shows only there gives no alert, unless Focus runs on this machine"
            )
    if not glances:
        return
    unseen = ", ".join(it.name for it in attention.sources if not it.pictured)
    hearing = any("voice" in it.senses and not it.width for it in attention.sources)
    no_picture = not any(it.pictured for it in attention.sources)
    for role, traits in (("glance", glance), ("focus", focus))[: 1 + attention.focus]:
        if not traits.reads and (hearing or no_picture):
            yield (
                "the embedded model judges pictures only, so no watch is judged on "
                f"{unseen or 'this run'}: for that, pass --{role} {READERS}"
            )
            break
    if attention.focus and not (focus.reads or attention.watches):
        yield (
            "Focus is the embedded model, which judges watches only, so nothing will be said: "
            f"add a watch, or pass --focus {READERS}"
        )
