"""`saccade stop`, `resume` and `arm`."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from saccade.cli import options
from saccade.cli.do import find_agent
from saccade.home.stop_file import UNANSWERED, StopFile
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.home.folder import Agent
    from saccade.settings import Settings


def stop(
    namespace: options.Namespace = None, config: options.Config = None, home: options.Home = None
) -> None:
    """Stop every agent in the namespace: release all, and refuse input until `resume`.

    saccade stop

    saccade stop --namespace bench_2
    """
    from saccade.home.folder import Home
    from saccade.ros.agents import agents_on_this_host

    settings = _settings_for_stop(namespace, config, home)
    where, own = find_agent(settings, namespace), Home.of(settings).running_agent()
    # With no agent here, one may be about to start.
    kept_here = (not own or own.run_id == where.run_id) and _latch(settings.home)
    only_this = bool(home and where.run_id and namespace is None)
    local = {} if only_this else agents_on_this_host(where)
    latched = {where.run_id} if kept_here and where.has_actuator else set()
    for run, agent in local.items():
        if run not in latched and agent.has_actuator and _latch(agent.home):
            latched.add(run)

    answers = _confirm(where, settings, {*local, where.run_id} - {""}, latched, only_this)
    for run, answer in sorted(answers.items()):
        name = f"{run}: " * (len(answers) > 1)
        if answer or run in latched:
            print(f"{name}{answer or UNANSWERED}")
        else:
            print(f"{run}: NOT STOPPED: its actuator does not answer", file=sys.stderr)
    if only_this:
        for run, agent in agents_on_this_host(where).items():
            if run != where.run_id:
                logging.warning("%s", f"the agent of {agent.home} was not asked to stop")
    if not answers:
        print(where.no_answer, file=sys.stderr)
    if kept_here and (not answers or (not own and _has_had_an_agent(settings))):
        print(f"the stop is kept in {settings.home}, for its next agent, until `saccade resume`")
    if not answers or not all(answer or run in latched for run, answer in answers.items()):
        raise typer.Exit(1)


def resume(
    namespace: options.Namespace = None, config: options.Config = None, home: options.Home = None
) -> None:
    """Clear a stop, with or without a running agent. It arms nothing.

    saccade resume
    """
    from saccade.ros.remote_agent import LOOK_FOR_S
    from saccade.settings import layers

    settings = layers.load({"namespace": namespace, "home": home}, config)
    where, kept = find_agent(settings, namespace), StopFile(settings.home).is_set
    # The stop of an agent that has ended is no reason to set a neighbour going.
    only_here = kept and not where.run_id and namespace is None and _has_had_an_agent(settings)
    if only_here or not _trigger("resume", where, settings, 2 * LOOK_FOR_S):
        if not kept or _runs_another(where, settings):
            print(f"{where.no_answer}. No stop was cleared", file=sys.stderr)
            raise typer.Exit(int(namespace is not None))
        StopFile(settings.home).clear()
        print(f"the stop of {settings.home} is cleared. For an agent elsewhere, pass --namespace")


def arm(
    namespace: options.Namespace = None, config: options.Config = None, home: options.Home = None
) -> None:
    """Arm the running agent. That clears a stop too.

    saccade arm
    """
    from saccade.ros.remote_agent import FIND_WITHIN_S
    from saccade.settings import layers

    settings = layers.load({"namespace": namespace, "home": home}, config)
    where = find_agent(settings, namespace)
    if not _trigger("arm", where, settings, FIND_WITHIN_S):
        print(where.no_answer, file=sys.stderr)
        raise typer.Exit(1)


def _settings_for_stop(namespace: str | None, config: Path | None, home: str | None) -> "Settings":
    """No typo in a file may stand in the way of a stop."""
    from saccade.settings import Settings, layers

    try:
        return layers.load({"namespace": namespace, "home": home}, config)
    except BadInput as error:
        logging.warning("%s", error)
    home = home or os.environ.get("SACCADE_HOME") or str(layers.default_home())
    namespace = namespace or os.environ.get("SACCADE_NAMESPACE") or "saccade"
    return Settings.model_construct(
        home=str(Path(home).expanduser()), namespace=namespace.strip("/")
    )


def _latch(home: str) -> bool:
    try:
        if warning := StopFile(home).set("`saccade stop`"):
            logging.warning("%s", warning)
    except BadInput as error:
        logging.warning("%s", error)
        return False
    return True


def _confirm(
    where: "Agent", settings: "Settings", runs: set[str], latched: set[str], only_these: bool
) -> dict[str, str]:
    """The answer of each run; empty if it gave none."""
    try:
        from saccade.ros.remote_agent import remote

        with remote(where, settings) as link:
            return link.stop_all(runs, latched, only_these=only_these)
    except Exception as error:  # the files are written, whatever keeps ROS from starting
        logging.warning("no agent could be asked: %s", error)
        return dict.fromkeys(runs, "")


def _has_had_an_agent(settings: "Settings") -> bool:
    """Then a stop in this home is meant for its own next agent."""
    from saccade.home import node_state

    return node_state.was_taken(Path(settings.home), "actuator")


def _runs_another(where: "Agent", settings: "Settings") -> bool:
    """Whether this home's stop is that of an agent which is not the one addressed."""
    from saccade.home.folder import Home

    own = Home.of(settings).running_agent()
    return bool(own and own.run_id != where.run_id)


def _trigger(service: str, where: "Agent", settings: "Settings", within_s: float) -> bool:
    """False if there is no agent. It is asked once: a repeat could undo a later stop."""
    from std_srvs.srv import Trigger

    from saccade.ros.remote_agent import remote

    with remote(where, settings) as link:
        if not link.choose(within_s):
            return False
        link.find(service, Trigger)
        answer = link.call(Trigger.Request())
    if not answer.success:
        raise BadInput(answer.message)
    if not _has_had_an_agent(settings):
        StopFile(settings.home).clear()  # which `saccade stop` wrote on its way to that agent
    print(answer.message)
    return True
