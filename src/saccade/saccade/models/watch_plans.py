"""Gives a watch its plan: what the user has stated, then its words, and its examples."""

import sys
from dataclasses import replace
from pathlib import Path

from saccade.home import examples
from saccade.settings import Settings
from saccade_core.attention.events import Attention, Watch
from saccade_core.attention.plan import Plan
from saccade_core.attention.wording import read_plan
from saccade_core.attention.wording.counts import UNPLACED
from saccade_core.errors import BadInput
from saccade_core.objects import require_class
from saccade_drivers.speakers.terminal import printable

UNTAUGHT = "what it has not been taught: give it yes and no examples with `saccade watch teach`"


def planned(watch: Watch, settings: Settings) -> Watch:
    """From the watch as it is written. Raises `BadInput` if its examples cannot be read."""
    written = watch.plan
    read = read_plan(watch.text, in_polygon=bool(written.polygon))
    plan = written if written.stated else replace(read, polygon=written.polygon)
    if written.ask and not written.negated and read_plan(written.ask).is_absence:
        plan = replace(plan, at_most=0)
    if watch.region or plan.polygon:
        plan = replace(plan, caveat=plan.caveat.partition(UNPLACED)[0].rstrip("; "))
    if plan.count:
        plan = _with_known_class(plan, settings)
    teaching = examples.teaching_of(Path(settings.home), watch.text, watch.region, plan.polygon)
    plan = replace(
        plan,
        lasting_s=written.lasting_s or read.lasting_s,
        taught=teaching.decides,
        examples=teaching.revision,
        obstacle=UNTAUGHT if written.taught and not teaching.decides else plan.obstacle,
    )
    return replace(watch, plan=plan)


def _with_known_class(plan: Plan, settings: Settings) -> Plan:
    from saccade_drivers.perceivers.objects import class_names

    try:
        return replace(plan, count=require_class(plan.count, class_names(settings)))
    except BadInput as error:
        return replace(plan, obstacle=f"this count: {error}")


def read_as(watch: Watch, *, reads: bool) -> str:
    """Of a planned watch, for a model that `reads` or not. Empty if it is taken word for word."""
    plain = Plan(watch.text).described(reads=reads)
    described = watch.plan.described(reads=reads)
    return "" if described == plain else f"read as: {described}"


def announce(attention: Attention) -> None:
    for watch in attention.watches:
        if reading := read_as(watch, reads=attention.glance_traits.reads):
            print(printable(f'saccade: the watch "{watch.name}" is {reading}'), file=sys.stderr)
