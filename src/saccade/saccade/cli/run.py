"""`saccade run`."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Option

from saccade.cli import options
from saccade.run import handover
from saccade_drivers.program import program

if TYPE_CHECKING:
    from saccade.settings import Settings


def run(
    sensor: options.Sensors = None,
    watch: Annotated[
        list[str] | None, Option(metavar="TEXT", help="What to speak up about. Repeatable.")
    ] = None,
    goal: Annotated[
        str | None, Option(metavar="TEXT", help="A task for Focus. Its input needs --model-input.")
    ] = None,
    rules: Annotated[
        str | None, Option(metavar="FILE", help="Reflex rules; reloaded when saved.")
    ] = None,
    speaker: options.Speakers = None,
    glance: options.Backend = None,
    focus: options.Backend = None,
    reflect: Annotated[
        str | None, Option(metavar="B", help="As --glance; local learns with no model.")
    ] = None,
    demonstrate: Annotated[
        bool | None, Option("--demonstrate", help="Record your keys, for `saccade learn`.")
    ] = None,
    web: options.Web = None,
    arm: options.Arm = None,
    model_input: Annotated[
        bool | None, Option("--model-input", help="With --arm: perform a model's input too.")
    ] = None,
    senses: Annotated[
        str | None, Option(metavar="CLX", help="S statements to start with: 'S clip on'.")
    ] = None,
    lockstep: Annotated[
        bool | None, Option("--lockstep", help="Run files in their own time, dropping nothing.")
    ] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="End after this long.")
    ] = None,
    nodes: Annotated[
        str | None, Option(metavar="NAME,...", help="Run only these here, and the rest elsewhere.")
    ] = None,
    peer: Annotated[
        list[str] | None, Option(metavar="HOST", help="Open DDS to its network. Repeatable.")
    ] = None,
    arm_on_open_network: Annotated[
        bool | None, Option("--arm-on-open-network", help="Allow --arm with peers and no SROS2.")
    ] = None,
    compact: Annotated[
        bool | None, Option("--compact", help="Run the nodes in two processes, to save memory.")
    ] = None,
    namespace: options.Namespace = None,
    config: options.Config = None,
    home: options.Home = None,
    events: options.Events = None,
) -> None:
    """Watch, react and record.

    saccade run --sensor webcam --watch "a person is at the bench"

    saccade run --sensor screen --rules rules/health_bar.toml --arm
    """
    flags = {
        "sensor": sensor,
        "watch": watch,
        "goal": goal,
        "model_input": model_input,
        "senses": senses,
        "rules": rules,
        "speaker": speaker,
        "glance_backend": glance,
        "focus_backend": focus,
        "reflect_backend": reflect,
        "demonstrate": demonstrate,
        "web": web,
        "arm": arm,
        "lockstep": lockstep,
        "duration": duration,
        "nodes": nodes,
        "peers": peer,
        "arm_on_open_network": arm_on_open_network,
        "compact": compact,
        "namespace": namespace,
        "home": home,
        "events": events,
    }
    with handover.supervisor() as supervisor:
        from saccade.run.start import with_defaults
        from saccade.settings import layers

        run_graph(supervisor, with_defaults(layers.load(flags, config), endless=False))


def run_graph(
    supervisor: handover.Supervisor,
    settings: "Settings",
    *on_success: str,
    ros_arguments: Sequence[str] = (),
) -> NoReturn:
    from saccade.run.start import prepared

    with prepared(settings) as start:
        bag, lines = shlex.quote(str(start.bag)), []
        if not settings.script:
            lines.append(f"Recorded. To replay: {program()} replay {bag} --check")
        if settings.demonstrate:
            home = shlex.quote(settings.home)
            lines.append(f"To learn from it: {program()} learn {bag} --home {home}")
        handover.run(supervisor, start, "\n".join(lines), on_success, ros_arguments)
