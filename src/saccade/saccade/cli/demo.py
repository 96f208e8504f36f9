"""`saccade demo`."""

import os
from pathlib import Path

from saccade.cli import options
from saccade.cli.run import run_graph
from saccade.run import handover
from saccade_drivers.program import program

WATCH = "the lamp is red"
ABSENCE = "nobody is at the panel for 8 seconds"
INTRODUCTION = f"""\
A drawn bench panel plays {{}}: its coolant bar runs low, then its lamp turns red.
  reflex  a rule presses space when the bar is under 30% (a dry run: the agent is not armed)
  glance  the embedded model is asked, each second, whether "{WATCH}"
  plan    "{ABSENCE}" is asked as its opposite, inverted and timed
  says    Focus judges each incident, and speaks once
"""


def demo(
    web: options.Web = None,
    config: options.Config = None,
    home: options.Home = None,
    events: options.Events = None,
) -> None:
    """Run the whole graph on a built-in scene, with the embedded model.

    With --web, the scene goes on until Ctrl-C, and the live page shows it.

    saccade demo

    saccade demo --web 8080
    """
    from saccade.ros.transport import discovery
    from saccade.settings import layers
    from saccade_drivers.sensors import stub

    flags = {
        "sensor": ["stub"],
        "watch": [WATCH, ABSENCE],
        "rules": str(Path(__file__).with_name("demo.toml")),
        "glance_backend": "local",
        "focus_backend": "local",
        "reflect_backend": "off",  # it would put its own tripwires in place of the home's
        "nodes": [],
        "speaker": ["print"],  # the drawn lamp is no news for anyone's phone
        "arm": False,
        "goal": "",
        "script": "",
        "masks": [],
        "local_only": [],
        "metrics_port": 0,  # its incidents are no news for a dashboard
        "web": web or 0,
        "lockstep": not web,  # so that a slow machine tells the same story
        "duration": 0.0 if web else stub.LENGTH_S,
        "home": home,
        "events": events or "",
    }
    settings = layers.load(flags, config)
    if os.environ.pop(discovery.SERVER, None):  # it would wait for a robot that is switched off
        print(f"The demo needs no robot, and does without {discovery.SERVER}.")
    print(INTRODUCTION.format("until Ctrl-C" if web else "for ten seconds"), flush=True)
    hints = [] if web else [f"To see it live, in a browser: {program()} demo --web 8080"]
    with handover.supervisor() as supervisor:
        run_graph(supervisor, settings, *hints)
