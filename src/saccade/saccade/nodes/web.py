"""Serves the live page. It listens to the graph, and tells it nothing but Stop."""

import asyncio
import logging
import time
from typing import Any

from aiohttp.http import HttpProcessingError
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.event_handler import SubscriptionEventCallbacks
from std_srvs.srv import Trigger

from saccade.graph.messages import Meta, Page, Run
from saccade.graph.topics import Topic
from saccade.home.folder import Agent
from saccade.home.stop_file import UNANSWERED, StopFile
from saccade.ros import codec
from saccade.ros.node import AgentNode
from saccade.ros.port import qos_of
from saccade.ros.retrying_client import RetryingCall
from saccade.web import address
from saccade.web.api import Api
from saccade.web.auth import Auth
from saccade.web.edits import Edits
from saccade.web.health import Diagnosis
from saccade.web.server import Server
from saccade_core.errors import BadInput
from saccade_core.observations import Observation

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
        self._listener = address.listen(self.settings.web)
        self._api = Api(self.settings, self.port.nodes)
        self._observations: Any = None
        this_run = Agent(self.settings.namespace, self.settings.run_id)
        self._stopper = self.ros.create_client(Trigger, this_run.service("stop"))
        self.ros.create_subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 64)

    def start(self) -> None:
        # Its complaint about a malformed request quotes the address, and with it the token.
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        auth = Auth(self.settings.web_hosts, self.node_state.get("token", ""))
        self.node_state.keep("token", auth.token)  # an open page outlasts a restart of this node
        server = Server(self._api, Edits(self._api, self.settings), auth, self._stop)
        self.spawn(server.serve, self._listener)
        url = f"http://{address.HOST}:{self.settings.web}/?token={auth.token}"
        self.send("page", Page(url))

    def wants_past(self, topic: Topic) -> bool:
        return True

    def health(self) -> dict[str, object]:
        return {"gauges followed": self._observations is not None, **self._api.effort()}

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        if isinstance(payload, Run):
            self.on_run(payload, meta)
        self._api.take(payload)

    def work(self, now: float) -> float:
        """Observations are on the reflex path, which gets no further reader for nothing."""
        looking = self._api.is_looked_at(now)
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
            self._api.forget_gauges()
        return now + LOOK_PERIOD_S

    def _observed(self, message: Any) -> None:
        if message.meta.run == self.settings.run_id and message.readings:
            self._api.observe(message.meta.number, codec.decode(Observation, message))

    def _diagnosed(self, array: Any) -> None:
        for status in array.status:
            if status.hardware_id == self.settings.run_id:
                warning = status.message if status.level != DiagnosticStatus.OK else ""
                values = {it.key: it.value for it in status.values}
                diagnosis = Diagnosis(time.monotonic(), warning, values)
                self._api.diagnoses[status.name.rpartition("/")[2]] = diagnosis

    async def _stop(self) -> str:
        """On the server's thread: the request goes out even if this node's executor is busy."""
        latched = "actuator" in self.port.nodes and self._latch()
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


def _is_our_fault(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | ConnectionError)


NODE = WebNode
