"""Which watches the chosen models cannot judge, and what the user can do about it."""

from collections.abc import Sequence

from saccade.home.examples import place_of
from saccade.models.watch_plans import UNTAUGHT
from saccade.settings import Settings
from saccade.settings.sensor_specs import masks_of
from saccade_core.attention.events import Role, Watch
from saccade_core.objects import shared_area
from saccade_core.observations import Source

READERS = "ollama, openai, gemini or anthropic"
HIDDEN_SHARE = 0.9  # of a watch's place, under masks


def refusal(watch: Watch, scorers: Sequence[Role], sources: Sequence[Source] = ()) -> str:
    """Of a planned watch; empty if it can be judged.

    `scorers` are the roles whose model only scores pictures.
    """
    plan = watch.plan
    obstacle = "" if plan.taught else plan.obstacle
    if obstacle and (plan.stated or obstacle == UNTAUGHT):  # whatever the model
        return f'the watch "{watch.text}" is refused, as saccade cannot judge {obstacle}'
    if not scorers:
        return ""
    other_model = f"pass {' and '.join(f'--{role}' for role in scorers)} {READERS}"
    able = [it for it in sources if not watch.sensor or it.is_called(watch.sensor)]
    if able and not any(it.pictured for it in able):
        names = ", ".join(it.name for it in able)
        cause = f"judges pictures only, and there are none from {names}: add a camera or a screen"
    elif obstacle:
        cause = f"cannot judge {obstacle}"
    else:
        return ""
    return f'the watch "{watch.text}" is refused, as the embedded model {cause}, or {other_model}'


def misfit(watch: Watch, source: Source, settings: Settings) -> str:
    """Empty if its region or polygon can be seen in that source's picture, as far as is known."""
    width, height = source.width, source.height
    if width and watch.region and not watch.region.fits(width, height):
        return f"its region is off the {width}x{height} picture of {source.name}"
    if width and any(x > width or y > height for x, y in watch.plan.polygon):
        return f"its polygon is off the {width}x{height} picture of {source.name}"
    if place := place_of(watch.region, watch.plan.polygon):
        hidden = sum(shared_area(place, it) for it in set(masks_of(source, settings)))
        if hidden >= HIDDEN_SHARE * place.width * place.height:
            return f"a mask hides its place in the picture of {source.name}"
    return ""
