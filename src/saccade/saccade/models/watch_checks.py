"""Which watches the chosen models cannot judge, and what the user can do about it."""

from collections.abc import Sequence

from saccade.models.watch_plans import UNTAUGHT
from saccade_core.attention.events import Role, Watch
from saccade_core.observations import Source

READERS = "ollama, openai, gemini or anthropic"


def refusal(watch: Watch, scorers: Sequence[Role], sources: Sequence[Source] = ()) -> str:
    """Of a planned watch; empty if it can be judged.

    `scorers` are the roles whose model only scores pictures.
    """
    if watch.plan.obstacle == UNTAUGHT:
        return f'the watch "{watch.text}" is refused, as it cannot judge {UNTAUGHT}'
    if not scorers:
        return ""
    other_model = f"pass {' and '.join(f'--{role}' for role in scorers)} {READERS}"
    able = [it for it in sources if not watch.sensor or it.is_called(watch.sensor)]
    if able and not any(it.pictured for it in able):
        names = ", ".join(it.name for it in able)
        cause = f"judges pictures only, and there are none from {names}: add a camera or a screen"
    elif watch.plan.obstacle and not watch.plan.taught:
        cause = f"cannot judge {watch.plan.obstacle}"
    else:
        return ""
    return f'the watch "{watch.text}" is refused, as the embedded model {cause}, or {other_model}'
