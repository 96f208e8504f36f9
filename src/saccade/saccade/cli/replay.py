"""`saccade replay`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from saccade.cli import options

ASK = "Ask this backend, as NAME[:MODEL], in place of the recorded replies."


def replay(
    bag: Annotated[Path, Argument(metavar="BAG", help="A run's folder under bags/.")],
    check: Annotated[
        bool, Option("--check", help="Print only the verdict; exit with 1 on a difference.")
    ] = False,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="Use these rules in place of the recorded ones.")
    ] = None,
    prompts: Annotated[
        Path | None, Option(metavar="DIR", help="Use its prompts in place of the recorded ones.")
    ] = None,
    glance: Annotated[str | None, Option(metavar="B", help=ASK)] = None,
    focus: Annotated[str | None, Option(metavar="B", help=ASK)] = None,
    config: options.Config = None,
    home: options.Home = None,
    events: options.Events = None,
) -> None:
    """Recompute a recorded run's decisions. Nothing moves, and no model is asked unless named.

    saccade replay bags/20270104-093000-5f2c1a --check --rules new.toml

    saccade replay bags/20270104-093000-5f2c1a --glance ollama --prompts drafts/
    """
    from saccade.bag.reader import Bag
    from saccade.replay.output import ReplayOutput
    from saccade.replay.session import ReplaySession
    from saccade.replay.what_if_prompts import WhatIfPrompts
    from saccade_core.attention.events import Role
    from saccade_drivers.rule_files import read_rule_file

    if config or glance or focus:  # settings serve the models; all else comes from the bag
        from saccade.settings import layers

        flags = {"home": home, "glance_backend": glance, "focus_backend": focus}
        settings = layers.load(flags, config)
    files = (read_rule_file(rules),) if rules else None
    recording, output = Bag(bag), ReplayOutput(events or "", narrate=not check)
    wording = WhatIfPrompts(prompts, output.warn) if prompts else None
    models = None
    if chosen := {role for role, it in ((Role.GLANCE, glance), (Role.FOCUS, focus)) if it}:
        from saccade.replay.what_if_models import WhatIfModels

        models = WhatIfModels(recording, chosen, settings, wording)
    elif wording:
        output.warn(
            "no model is asked, so only the requests can change: "
            "pass --glance or --focus to see what the prompts do"
        )
    session = ReplaySession(recording, output.emit, files, wording, models)
    session.play()
    same = session.print_verdict()
    failed = bool(models and models.failed) or not output.events.whole
    raise typer.Exit(int((check and not same) or failed))
