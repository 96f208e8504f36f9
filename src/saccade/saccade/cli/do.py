"""`saccade do`, and how a verb finds the agent that it is meant for."""

import contextlib
import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from saccade.cli import options
from saccade.graph.lifecycle import STOP_SIGNALS, signal_handler
from saccade.run import handover
from saccade_core import clx
from saccade_core.clx.statements import QueryStatement
from saccade_core.errors import BadInput
from saccade_core.observations import Kind

if TYPE_CHECKING:
    from saccade.home.folder import Agent
    from saccade.settings import Settings

ANSWER_WITHIN_S = 10.0  # a query may need a first OCR of a whole screen


def do(
    script: Annotated[
        str, typer.Argument(metavar="CLX", help="The script; - reads it from stdin.")
    ],
    arm: options.Arm = None,
    namespace: options.Namespace = None,
    config: options.Config = None,
    home: options.Home = None,
    events: options.Events = None,
) -> None:
    """Run a CLX script: in the agent that runs on this home, or else in a run of its own.

    saccade do 'k c-l; k "example.org\\n"' --arm
    """
    from saccade.cli.run import run_graph
    from saccade.settings import layers
    from saccade_drivers.text_files import decode

    parsed = clx.parse(decode(sys.stdin.buffer.read(), "stdin") if script == "-" else script)
    if not parsed:
        raise BadInput("the script is empty: try saccade do 'k a'")
    flags = {"arm": bool(arm), "namespace": namespace, "home": home, "events": events or ""}
    settings = layers.load(flags, config)
    agent = find_agent(settings, namespace)
    if (agent.run_id or namespace) and (code := _do_in(agent, parsed, settings)) is not None:
        raise typer.Exit(code)

    if "ros" in clx.devices(parsed):
        _check_ros(parsed, settings)
    alone = {
        "script": clx.render(parsed),
        "sensor": _sensors_for(parsed, settings),
        "glance_backend": "off",
        "focus_backend": "off",
        "reflect_backend": "off",
        "goal": "",
        "lockstep": False,
        "nice": False,  # it has no reflex to make way for, and someone waits for its answer
        "duration": 0.0,
        "nodes": [],
        "peers": [],
    }
    with handover.supervisor() as supervisor:
        run_graph(supervisor, settings.model_copy(update=alone))


def find_agent(settings: "Settings", named: str | None) -> "Agent":
    """This home's, unless another namespace is named."""
    from saccade.home.folder import Agent, Home

    found = Home.of(settings).running_agent()
    if found and (named is None or found.namespace == settings.namespace):
        return found
    return Agent(settings.namespace, remap=tuple(settings.remap))


def _check_ros(script: clx.Script, settings: "Settings") -> None:
    from saccade.robot.declarations import declared
    from saccade_core.acting.ros_outputs import misuse, ros_statements

    outlets = {name: it.outlet for name, it in declared(settings).items()}
    if cause := misuse(ros_statements(script), outlets):
        raise BadInput(cause)


def _queries(script: clx.Script) -> list[str]:
    """The sensors that its `?` statements ask."""
    return [it.sensor for it in clx.walk(script) if isinstance(it, QueryStatement)]


def _sensors_for(script: clx.Script, settings: "Settings") -> list[str]:
    """What a script needs open when it has a run of its own."""
    needed = ["app" if probe.kind is Kind.APP else "screen" for probe in clx.probes(script)]
    needed += [sensor for sensor in _queries(script) if sensor != "time"]
    needed += ["app"] if settings.windows else []
    configured = {spec.partition(":")[0]: spec for spec in reversed(settings.sensor)}
    return [configured.get(kind, kind) for kind in dict.fromkeys(needed)]


def _do_in(where: "Agent", script: clx.Script, settings: "Settings") -> int | None:
    """The exit code; None if a namespace was named in which no agent runs."""
    from saccade_msgs.srv import Do

    from saccade.bag.event_log import EventLog, begin_event_log
    from saccade.graph.events import event_of
    from saccade.ros.remote_agent import LOOK_FOR_S, remote
    from saccade_core.acting import Outcome
    from saccade_drivers.speakers.terminal import write_line

    with remote(where, settings) as agent, contextlib.ExitStack() as submitted:
        if not agent.choose(LOOK_FOR_S):
            return None
        agent.find("do", Do)
        begin_event_log(settings.events)
        events = EventLog(settings.events)
        results = agent.listen("results")
        signals = agent.listen("signals") if _queries(script) else []
        text, interrupted = clx.render(script), []
        # From here a signal must not end this process, or the script would go on acting.
        noting = signal_handler(lambda number, _: interrupted.append(number), *STOP_SIGNALS)
        submitted.enter_context(noting)
        sent = agent.call(Do.Request(clx=text, arm=settings.arm))
        if sent.error:
            raise BadInput(sent.error)

        def ours() -> Any:
            return next((r for run, r in results if (run, r.command.t) == (sent.run, sent.t)), None)

        def answers() -> list[Any]:
            return [
                it for run, it in signals if run == sent.run and it.asked and it.t >= sent.t - 0.1
            ]

        agent.wait_for(lambda: interrupted or ours())
        if not (result := ours()):
            agent.call(Do.Request(clx=text, cancel=True))
            write_line(f"{text}  (cancelled)")
            return 0
        deadline = time.monotonic() + (0 if result.error else ANSWER_WITHIN_S)
        agent.wait_for(
            lambda: len(answers()) >= len(_queries(script)) or time.monotonic() > deadline
        )

    outcome = "done" if result.executed else f"not performed: {result.reason}"
    for line in (f"{result.command.clx}  ({outcome})", *result.replies):
        write_line(line)
    for answer in answers():
        write_line(answer.text)
    for payload in (Outcome(result.command, result.executed, result.reason), *answers()):
        if event := event_of(payload, sent.t):
            events.write(event)
    if result.error or (settings.arm and not result.executed):
        write_line(result.error or "the running agent is disarmed: run `saccade arm`", sys.stderr)
        return 1
    return 0
