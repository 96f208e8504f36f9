"""A host without capture finds the run that it is to join."""

import os
import sys
import time
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from saccade.graph.messages import Phase, Run
from saccade.graph.topics import TOPICS
from saccade.ros import codec, transport
from saccade.ros.endpoints import qos_of
from saccade.settings import Settings
from saccade.settings.nodes import EVERY_HOST, nodes_of, placed
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_drivers.speakers.terminal import write_line

TAKEN_OVER = ("run_id", "lockstep", "use_sim_time")  # a run has one time
TAKEN_IF_UNSET = ("watch", "goal")
ASK_AGAIN_S = 1.0
TELL_AFTER_S = 3.0


def join(settings: Settings) -> tuple[Settings, tuple[Source, ...], bool]:
    """Waits for a run. Gives the settings for it, its sensors, and whether it is under way."""
    with transport.ros_started(settings.transport, peers=settings.peers):
        node = rclpy.create_node(
            f"_saccade_{os.getpid()}",
            namespace=settings.namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        transport.prepare_for_a_kill()
        try:
            theirs, run = _wait(node, settings)
        finally:
            node.destroy_node()
    if twice := sorted(nodes_of(settings) & placed(theirs["nodes"]) - {EVERY_HOST, "web"}):
        raise BadInput(
            f"{twice[0]} runs on capture's host already: leave it out of --nodes there, or here"
        )
    names = (*TAKEN_OVER, *(name for name in TAKEN_IF_UNSET if not getattr(settings, name)))
    joined = settings.model_copy(update={name: theirs[name] for name in names})
    return joined, run.sources, run.phase is not Phase.STARTING


def _wait(node: Any, settings: Settings) -> tuple[dict[str, Any], Run]:
    """The run is asked of a service, which no bag that is being played can answer."""
    runs: dict[str, Run] = {}

    def on_run(message: Any) -> None:
        runs[message.meta.run] = codec.decode(Run, message)

    topic = TOPICS["run"]
    node.create_subscription(codec.ros_class(Run), topic.ros_name, on_run, qos_of(topic.depth))
    # A joining host's recorder has another name, so this is that of capture's host.
    client = node.create_client(GetParameters, f"{EVERY_HOST}/get_parameters")
    names = [*TAKEN_OVER, *TAKEN_IF_UNSET, "nodes"]
    tell_at = time.monotonic() + TELL_AFTER_S
    while True:
        call = client.call_async(GetParameters.Request(names=names))
        rclpy.spin_until_future_complete(node, call, timeout_sec=ASK_AGAIN_S)
        if call.done() and len(values := call.result().values) == len(names):
            theirs = dict(zip(names, map(parameter_value_to_python, values), strict=True))
            run = runs.get(theirs["run_id"])
            if run and run.phase in (Phase.STARTING, Phase.RUNNING):
                return theirs, run
            rclpy.spin_once(node, timeout_sec=ASK_AGAIN_S)
        client.remove_pending_request(call)
        if time.monotonic() > tell_at:
            tell_at = float("inf")
            where = ", ".join(settings.peers) or "this host; --peer names another"
            write_line(
                f"saccade: waiting for capture in /{settings.namespace} (on {where})", sys.stderr
            )
