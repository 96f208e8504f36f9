"""A person's controls of the actuator: stop, resume and arm, the hotkey, and the pause."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from std_srvs.srv import Trigger

from saccade.graph.messages import Safety
from saccade.home.stop_file import StopFile
from saccade.nodes.actuator.stop_latch import StopLatch
from saccade.nodes.run_clock import RunClock
from saccade.ros import reachability
from saccade.ros.node import AgentNode
from saccade_core import acting
from saccade_core.errors import BadInput

STOPPED = "stopped: nothing is held or moving, and input is refused until `saccade resume`"
EXPOSURE_PERIOD_S = 1.0
Act = Callable[[float], str]  # takes the Unix time at which its request was sent


class Outputs(Protocol):
    closing: bool

    def perform(self, outputs: list[acting.Output]) -> None: ...
    def guard(self, stop_services: tuple[str, ...]) -> None: ...
    def open_needed(self) -> None: ...
    def fail_device(self, device: str, error: Exception) -> None: ...


class Controls:
    def __init__(
        self, node: AgentNode, outputs: Outputs, core: acting.Actuation, clock: RunClock
    ) -> None:
        self._node, self._outputs, self._core, self._clock = node, outputs, core, clock
        self._latch = StopLatch(StopFile(node.settings.home), node.warn)
        self._watching_person = False
        stops = self._serve("stop", lambda _: self.stop("the service"))
        self._stop_services = tuple(node.ros.resolve_service_name(it.srv_name) for it in stops)
        self._serve("resume", self._resume)
        self._serve("arm", self._arm)

    def start(self) -> None:
        node = self._node
        if reachability.can_open_later():
            node.spawn(self._watch_reachability)
        # A successor that finds nothing kept stays disarmed.
        armed, stopped = node.node_state.get(
            "safety", (node.settings.arm and not node.node_state.restarted, 0)
        )
        if armed:
            self._prepare_to_arm()
            self._core.arm()
        if stopped or self._latch.file.is_set:
            self._stop_as_written()
            if not node.node_state.restarted:
                account = f"{self._latch.file.account}, as {self._latch.file.path} says"
                node.warn(f"this agent was {account}: input is refused until `saccade resume`")
        elif armed:
            self._announce()

    @property
    def stop_waits(self) -> bool:
        """Someone has written the stop, and the core does not know yet."""
        return not self._core.stopped and self._latch.file.is_set

    def apply_stop(self) -> None:
        if self.stop_waits:
            self._stop_as_written()

    def poll(self, now: float) -> None:
        self._latch.poll(now)
        self.apply_stop()

    def watch_person(self) -> None:
        if not self._watching_person:
            from saccade_drivers.x11.human import HumanInput

            self._node.spawn(self._relay_person, HumanInput(self._node.settings.stop_hotkey).events)
            self._watching_person = True

    def _relay_person(self, events: Any) -> None:
        try:
            for event in events():
                self._node.post(
                    partial(self.stop, "the hotkey") if event == "hotkey" else self._pause
                )
        except Exception as error:  # the X server has gone
            self._watching_person = False
            self._node.post(self._outputs.fail_device, "desktop", error)

    def _watch_reachability(self) -> None:
        while True:
            time.sleep(EXPOSURE_PERIOD_S)
            acts = self._core.armed and not self._core.stopped
            if acts and (refusal := reachability.refusal_to_arm(self._node.settings)):
                self._node.post(self.stop, "the graph's opening to the network")
                self._node.warn(f"the agent is stopped, and {refusal}")

    def _pause(self) -> None:
        if self._node.settings.pause_s:
            self._outputs.perform(self._core.human_input(self._clock.now()))

    def _stop_as_written(self) -> None:
        self._outputs.perform(self._core.stop(self._clock.now()))
        self._announce()
        if not self._node.settings.script:  # such a run serves no `resume`, which clears the file
            self._latch.follow("an earlier request")

    def stop(self, by: str) -> str:
        news = not self._core.stopped
        self._outputs.perform(self._core.stop(self._clock.now()))  # first, as a disk can be slow
        if news:
            self._announce()
        warning = self._latch.set(by)
        return ". ".join(filter(None, (STOPPED, warning)))

    def _resume(self, sent_unix_s: float) -> str:
        if self._core.armed:
            self._check_may_arm()
        self._latch.clear(sent_unix_s)
        self._core.resume()
        self._announce()
        return f"resumed: the agent is {'armed' if self._core.armed else 'disarmed'}, as it was"

    def _arm(self, sent_unix_s: float) -> str:
        self._prepare_to_arm()
        self._latch.clear(sent_unix_s)
        self._core.arm()
        self._outputs.open_needed()
        self._announce()
        return "armed"

    def _check_may_arm(self) -> None:
        if self._outputs.closing:
            raise BadInput("the agent is ending")
        if refusal := reachability.refusal_to_arm(self._node.settings):
            raise BadInput(refusal)

    def _prepare_to_arm(self) -> None:
        self._check_may_arm()
        self._outputs.guard(self._stop_services)
        if os.environ.get("DISPLAY"):
            try:
                self.watch_person()
            except BadInput as error:
                self._node.warn(f"there is no stop hotkey: {error}")

    def _announce(self) -> None:
        self._node.node_state.keep("safety", [self._core.armed, self._core.stopped])
        self._node.send("safety", Safety(self._core.armed, self._core.stopped))

    def _serve(self, name: str, act: Act) -> list[Any]:
        """rclpy shows a request's time only to `send_response`, so the work is put off to there."""
        services = self._node.serve(
            name, Trigger, lambda *_: act, lambda why: partial(_refuse, why)
        )
        for service in services:
            service.send_response = partial(self._respond, service.send_response)
        return services

    def _respond(self, send_response: Callable[..., None], act: Act, header: Any) -> None:
        try:
            with self._node.endpoints.turn:
                message = act(header.source_timestamp / 1e9)
            response = Trigger.Response(success=True, message=message)
        except BadInput as refusal:
            response = Trigger.Response(success=False, message=str(refusal))
        send_response(response, header)


def _refuse(why: str, sent_unix_s: float) -> str:
    raise BadInput(why)
