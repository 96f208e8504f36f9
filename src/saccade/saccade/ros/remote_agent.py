"""The command line's end of a running agent."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import rclpy
import typer
from std_srvs.srv import Trigger

from saccade.graph.topics import TOPICS
from saccade.home.folder import Agent
from saccade.ros import agents, codec, transport
from saccade.ros.endpoints import qos_of
from saccade.ros.retrying_client import RetryingCall
from saccade.ros.transport.discovery import adopt
from saccade.settings import Settings
from saccade_core.errors import BadInput

FIND_WITHIN_S = 10.0
LOOK_FOR_S = 2.5  # for every agent of a namespace to show itself: a peer is tried every 2 s
STOP_WITHIN_S = 20.0  # in which an actuator that hangs is replaced
LATCHED_WITHIN_S = 5.0  # the stop is in force already, so the answer only confirms it
CHECK_PERIOD_S = 0.02


class RemoteAgent:
    def __init__(self, node: Any, agent: Agent) -> None:
        self.node, self.agent = node, agent
        self._client: Any = None

    def listen(self, topic: str) -> list[tuple[str, Any]]:
        """A list that fills with the run id and payload of each message, recent ones included."""
        heard: list[tuple[str, Any]] = []
        payload = TOPICS[topic].payload
        self.node.create_subscription(
            codec.ros_class(payload),
            TOPICS[topic].ros_name,
            lambda message: heard.append((message.meta.run, codec.decode(payload, message))),
            qos_of(TOPICS[topic].depth),
        )
        return heard

    def choose(self, within_s: float) -> bool:
        """Makes `agent` one run. False if there is none; raises `BadInput` if there are several."""
        if self.agent.run_id:
            return True
        local, started = agents.agents_on_this_host(self.agent), time.monotonic()
        runs = set(local)
        while len(runs) < 2 and time.monotonic() - started < (LOOK_FOR_S if runs else within_s):
            time.sleep(CHECK_PERIOD_S)
            runs |= agents.runs_in_graph(self.node, self.agent.namespace)
        if len(runs) > 1:
            raise BadInput(agents.ambiguity(self.agent.namespace, runs, local))
        for run in runs:
            self.agent = local.get(run) or self.agent._replace(run_id=run)
        return bool(runs)

    def stop_all(self, runs: set[str], latched: set[str], *, only_these: bool) -> dict[str, str]:
        """Asks each of `runs`, and each other as it is found. A missing answer is empty."""
        answers, started = dict.fromkeys(runs, ""), time.monotonic()
        calls: dict[str, RetryingCall] = {}
        while True:
            if not only_these:
                found = agents.runs_in_graph(self.node, self.agent.namespace, with_scripts=True)
                answers = dict.fromkeys(found, "") | answers
            for run in [run for run, answer in answers.items() if not answer]:
                if run not in calls:
                    name = self.agent._replace(run_id=run).service("stop")
                    calls[run] = RetryingCall(
                        self.node.create_client(Trigger, name), Trigger.Request()
                    )
                if response := calls[run].poll():
                    answers[run] = response.message
            open_runs = (run for run, answer in answers.items() if not answer)
            waits_s = [LATCHED_WITHIN_S if run in latched else STOP_WITHIN_S for run in open_runs]
            search_s = 0.0 if only_these else LOOK_FOR_S if answers else FIND_WITHIN_S
            if time.monotonic() - started > max([search_s, *waits_s]):
                return answers
            rclpy.spin_once(self.node, timeout_sec=CHECK_PERIOD_S)

    def find(self, service: str, service_class: Any) -> None:
        self._client = self.node.create_client(service_class, self.agent.service(service))
        deadline = time.monotonic() + FIND_WITHIN_S
        while not self._client.service_is_ready() and time.monotonic() < deadline:
            time.sleep(CHECK_PERIOD_S)

    def call(self, request: Any) -> Any:
        """Of the service that was last looked for."""
        return self.wait_for(self._client.call_async(request).result, FIND_WITHIN_S)

    def wait_for(self, look: Callable[[], Any], within_s: float = math.inf) -> Any:
        """The first true result of `look`. Exits with 1 if the agent is not there, or goes."""
        deadline = time.monotonic() + within_s
        while not (found := look()):
            gone = not self._client.service_is_ready() or time.monotonic() > deadline
            rclpy.spin_once(self.node, timeout_sec=CHECK_PERIOD_S)
            if gone and not look():
                print(self.agent.no_answer, file=sys.stderr)
                raise typer.Exit(1)
        return found


@contextlib.contextmanager
def remote(agent: Agent, settings: Settings) -> Iterator[RemoteAgent]:
    if agent.domain:
        os.environ["ROS_DOMAIN_ID"] = agent.domain
    _take_variables_of(agent)
    kind = agent.transport or settings.transport
    with transport.ros_started(kind, peers=agent.peers or settings.peers):
        node = rclpy.create_node(
            f"_saccade_{os.getpid()}",
            namespace=agent.namespace,
            cli_args=["--ros-args", *(word for rule in agent.remap for word in ("-r", rule))],
            enable_rosout=False,
            start_parameter_services=False,
        )
        transport.prepare_for_a_kill()
        try:
            yield RemoteAgent(node, agent)
        finally:
            node.destroy_node()


def _take_variables_of(agent: Agent) -> None:
    """It may have been started with a discovery server of which this shell knows nothing."""
    if agent.transport:
        adopt(dict(agent.variables))
    elif not agent.run_id:  # the shell's own stay, as they may lead to an agent on another host
        for local in agents.agents_on_this_host(agent).values():
            for name, value in local.variables:
                os.environ.setdefault(name, value)
