"""Checks a query before any recording is opened, and fetches the models that it needs."""

import logging
from pathlib import Path

from saccade.find import privacy
from saccade.find.query import Query
from saccade.find.window import TimeWindow
from saccade.settings import Settings
from saccade_core.attention.duplicate_watches import wording_key
from saccade_core.attention.events import Role, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import RECOGNISED_KINDS, SOUND_KINDS, Kind
from saccade_core.rules import RuleFile, parse_table
from saccade_core.rules.sources import check_slices
from saccade_drivers import registry
from saccade_drivers.rule_files import read_rule_file


def query_of(settings: Settings, window: TimeWindow, clips: Path | None) -> tuple[Query, list[str]]:
    """With the warnings about its rules. Raises `BadInput`."""
    if not (settings.rules or settings.watch):
        raise BadInput('say what to look for: pass --rules FILE, or --watch "a person is in view"')
    privacy.check_names(settings)
    files = tuple(read_rule_file(Path(it).expanduser()) for it in [settings.rules] if it)
    table = parse_table(files)
    check_slices(table)
    if not (table.enabled_rules or settings.watch):
        raise BadInput(f"{settings.rules} has no enabled rule, so nothing could be found")
    watched = set(map(wording_key, settings.watch))
    warnings = [*table.warnings] + [
        f'a rule reads the watch "{it.text}", and waits unless that is passed as --watch'
        for it in table.probes
        if it.kind is Kind.WATCH and wording_key(it.text) not in watched
    ]
    # A template's path is relative to its rule file, and a worker may have another working folder.
    files = tuple(RuleFile(str(Path(it.path).absolute()), it.text) for it in files)
    settings = settings.model_copy(update={"keep_unlabelled": False})  # nothing is left in the home
    return Query(settings, files, window, clips and clips.absolute()), warnings


def perceived_kinds(query: Query) -> set[Kind]:
    return {it.kind for it in parse_table(query.rules).probes} & (RECOGNISED_KINDS | SOUND_KINDS)


def has_models(query: Query) -> bool:
    return bool(query.settings.watch or perceived_kinds(query))


def prepare_models(query: Query, *, here: bool) -> None:
    """Refuses a watch that cannot be judged. For workers that run `here`, it checks the extras and
    keys, and downloads what they need, once. Raises `BadInput`."""
    settings = query.settings
    for kind in perceived_kinds(query) if here else ():
        registry.load("perceiver", kind)
    if not settings.watch:
        return
    from saccade.models import roles
    from saccade.models.judge import Judge
    from saccade.models.watch_checks import READERS
    from saccade.models.watch_plans import planned

    if settings.backend_of(Role.GLANCE)[0] == "off":
        raise BadInput(f"Glance is off: pass --glance local, {READERS}")
    roles.check_watches(map(Watch, settings.watch), settings)
    watches = [planned(Watch(it), settings) for it in settings.watch]
    for role in (Role.GLANCE, Role.FOCUS) if here else ():
        if backend := roles.for_role(role, settings):
            Judge(role, backend, settings, logging.warning).fetch(watches)
