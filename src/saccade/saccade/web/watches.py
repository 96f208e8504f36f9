"""The watches as the page lists them, with their plans and what Glance last said of each."""

import time
from dataclasses import replace
from functools import lru_cache

from saccade.editing.doubts import cameras_of
from saccade.home import examples, watch_file
from saccade.models import briefing, roles, watch_checks
from saccade.models.watch_plans import planned
from saccade.web.routing import Json
from saccade.web.run_state import RunState
from saccade.web.site import Site
from saccade_core.attention.duplicate_watches import identity
from saccade_core.attention.events import Role, Today, Verdict, Watch
from saccade_core.attention.plan import duration_text
from saccade_core.errors import BadInput, quoted
from saccade_core.observations import Source


def named(site: Site, name: str) -> Watch:
    """As it is written."""
    written = (*watch_file.read(site.home), *map(Watch, site.settings.watch))
    if not (watch := next((it for it in written if it.name == name), None)):
        raise BadInput(f"{quoted(name)} is no watch any more")
    return watch


def listed(site: Site, sources: tuple[Source, ...]) -> list[Json]:
    """Raises `BadInput` if their file has a mistake."""
    kept = watch_file.read(site.home)
    told = []
    for watch in briefing.watches(site.settings):
        own = [it for it in kept if identity(it) == identity(watch)]
        each: Json = {
            "name": own[0].name if own else watch.name,
            "text": watch.text,
            "kept": bool(own),
            "fields": watch_file.fields_of(own[0] if own else watch),
            "twins": [it.text for it in own if it.text != watch.text],
            "cameras": [it.name for it in cameras_of(watch, sources)],
            "snoozed_until_unix_s": watch.snoozed_until_unix_s,
            "state": "",
        }
        try:
            each |= {"plan": plan_of(site, watch), "refusal": _refusal(site, watch, sources)}
        except BadInput as error:  # of its examples: the other watches are still listed
            each |= {"plan": None, "refusal": str(error)}
        if site.live:
            with site.live.reading() as run_state:
                each |= _in_run(watch, run_state)
        if each["refusal"] or watch.snoozed_until_unix_s > time.time():
            each["state"] = "refused" if each["refusal"] else "snoozed"
        told.append(each)
    return told


@lru_cache(maxsize=1)
def _scorers(site: Site) -> list[Role]:
    return roles.scorers(site.settings)


def _refusal(site: Site, watch: Watch, sources: tuple[Source, ...]) -> str:
    return watch_checks.refusal(planned(watch, site.settings), _scorers(site), sources)


def plan_of(site: Site, watch: Watch) -> Json:
    """How it is judged, step by step."""
    plan, reads = planned(watch, site.settings).plan, Role.GLANCE not in _scorers(site)
    teaching = examples.teaching_of(site.home, watch.text, watch.region, plan.polygon)
    by_words = reads and not plan.stated
    if plan.taught:
        steps = [("Decide by", f"{teaching.yes} yes and {teaching.no} no examples")]
    elif by_words:
        steps = [("Ask the model", "your own words")]
    else:
        steps = [
            ("Count" if plan.count else "Ask the model", replace(plan, negated=False).condition)
        ]
        steps += [("Then", "take the opposite")] * plan.negated
    place = "inside its polygon" if plan.polygon else "in its region" * bool(watch.region)
    steps += [
        ("Look", " ".join(filter(None, (place, watch.sensor and f"on {watch.sensor}")))),
        ("Wait", f"until it has lasted {duration_text(plan.lasting_s)}" * bool(plan.lasting_s)),
        ("Heed", "" if plan.taught else str(teaching).removeprefix("corrected by ")),
        ("Rest", watch_file.quiet_text(watch)),
        ("Note", "" if plan.taught or by_words else plan.caveat),
    ]
    return {"steps": [it for it in steps if it[1]], "read_as": plan.described(reads=reads)}


def _in_run(watch: Watch, run_state: RunState) -> Json:
    attention, percept = run_state.attention, run_state.percept
    placed = next((it for it in attention.watches if _is_placed(watch, it, run_state)), None)
    name = placed.name if placed else watch.name
    verdict = next((it for it in (percept.verdicts if percept else ()) if it.watch == name), None)
    if not attention.glance:
        state = "Glance is off"
    elif not placed:
        state = "not in force"
    elif watch.rests(run_state.today or Today(time.time() - run_state.now), run_state.now):
        state = "quiet hours"
    elif verdict and verdict.unknown:
        state = "unknown"
    elif percept and verdict:
        state = "met" if name in percept.watches else "not met"
    else:
        state = "not asked yet"
    is_told = state.endswith(("met", "unknown"))
    return {
        "state": state,
        "note": _note(verdict, placed) if verdict and placed and is_told else "",
        "score": verdict.score if verdict and state.endswith("met") else None,
        "alerts": run_state.alerts[name],
    }


def _note(verdict: Verdict, watch: Watch) -> str:
    timing = verdict.met and verdict.held_s < watch.plan.lasting_s
    held = f"has held for {duration_text(max(1, round(verdict.held_s)))}" * timing
    return ", ".join(filter(None, (verdict.note, held)))


def _is_placed(written: Watch, placed: Watch, run_state: RunState) -> bool:
    """A run names a watch's sensor, where the file may give its spec or, with a region, none."""
    source, has_place = run_state.source(placed.sensor), written.region or written.plan.polygon
    is_its = source.is_called(written.sensor) if source and written.sensor else not written.sensor
    is_its = is_its and bool(written.sensor or has_place or not placed.sensor)
    return is_its and identity(replace(written, sensor=placed.sensor)) == identity(placed)
