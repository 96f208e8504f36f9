"""Serves the live page. It listens to the graph, and tells it nothing but Stop."""

import asyncio
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.event_handler import SubscriptionEventCallbacks
from std_srvs.srv import Trigger

from saccade.graph.messages import Meta, Page, Phase, Run
from saccade.graph.topics import Topic
from saccade.home.folder import Agent
from saccade.home.stop_file import UNANSWERED, StopFile
from saccade.ros import codec
from saccade.ros.endpoints import qos_of
from saccade.ros.node import AgentNode
from saccade.ros.retrying_client import RetryingCall
from saccade.web import address
from saccade.web.health import Diagnosis
from saccade.web.live_run import LiveRun
from saccade.web.server import Server
from saccade.web.site import Site
from saccade_core.errors import BadInput
from saccade_core.observations import Observation

if TYPE_CHECKING:
    from saccade.nodes.preview_topics import PreviewTopics

OBSERVATIONS_DEPTH = 1024  # as many as perception keeps, so that a plot starts with its past
LOOK_PERIOD_S = 0.25  # for someone having opened the page
STOP_WITHIN_S = 6.0
LATCHED_WITHIN_S = 2.0
STOP_POLL_S = 0.005
NO_ANSWER = "the actuator has not answered: use the stop hotkey, or end the run"


class WebNode(AgentNode):
    name = "web"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        home, port = Path(self.settings.home), self.settings.web
        self._port_lock = address.hold(home, port, "node")
        self._listener = address.take_over(home, port)
        self._live = LiveRun(self.settings, self.endpoints.nodes)
        self._server = Server(Site(self.settings, port, self._live), self._stop)
        self._observations: Any = None
        self._preview_topics: PreviewTopics | None = None
        this_run = Agent(self.settings.namespace, self.settings.run_id)
        self._stopper = self.ros.create_client(Trigger, this_run.service("stop"))
        self.ros.create_subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 64)

    def start(self) -> None:
        self._server.open(self._listener)
        self.send("page", Page(address.url(self.settings.web, self._server.token)))

    def close(self) -> None:
        """An actuator on another host may outlive this one's Ctrl-C, and stay armed."""
        with_actuator = self.interrupted and "actuator" in self.endpoints.nodes
        self._server.close(run_ended=with_actuator or self.phase is Phase.ENDED)
        self._port_lock.close()

    def wants_past(self, topic: Topic) -> bool:
        return True

    def health(self) -> dict[str, object]:
        return {"gauges followed": self._observations is not None, **self._live.effort()}

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        if isinstance(payload, Run):
            self.on_run(payload, meta)
        self._live.take(payload)

    def work(self, now: float) -> float:
        """Observations are on the reflex path, which gets no further reader for nothing."""
        looking = self._live.is_looked_at(now)
        if looking and self._observations is None:
            self._observations = self.ros.create_subscription(
                codec.ros_class(Observation),
                "observations",
                self._observed,
                qos_of(OBSERVATIONS_DEPTH),
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )
        elif self._observations is not None and not looking:
            self.ros.destroy_subscription(self._observations)
            self._observations = None
            self._live.forget_gauges()
        if looking and self.phase is Phase.RUNNING and not self._preview_topics:
            from saccade.nodes.preview_topics import PreviewTopics

            self._live.preview_topics = self._preview_topics = PreviewTopics(
                self.ros, self.settings, self.sources
            )
        if self._preview_topics:
            self._preview_topics.work()
        return now + LOOK_PERIOD_S

    def _observed(self, message: Any) -> None:
        if message.meta.run == self.settings.run_id and message.readings:
            self._live.observe(message.meta.number, codec.decode(Observation, message))

    def _diagnosed(self, array: Any) -> None:
        for status in array.status:
            if status.hardware_id == self.settings.run_id:
                warning = status.message if status.level != DiagnosticStatus.OK else ""
                values = {it.key: it.value for it in status.values}
                diagnosis = Diagnosis(time.monotonic(), warning, values)
                self._live.diagnoses[status.name.rpartition("/")[2]] = diagnosis

    async def _stop(self) -> str:
        """On the server's thread: the request goes out even if this node's executor is busy."""
        latched = "actuator" in self.endpoints.nodes and self._latch()
        call = RetryingCall(self._stopper, Trigger.Request())
        deadline = time.monotonic() + (LATCHED_WITHIN_S if latched else STOP_WITHIN_S)
        while not (response := call.poll()):
            if time.monotonic() > deadline:
                if latched:
                    return UNANSWERED
                raise TimeoutError(NO_ANSWER)
            await asyncio.sleep(STOP_POLL_S)
        return str(response.message)

    def _latch(self) -> bool:
        try:
            StopFile(self.settings.home).set("the page")
        except BadInput:  # the actuator warns of it
            return False
        return True


NODE = WebNode
