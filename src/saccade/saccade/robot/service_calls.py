"""The declared outputs that answer: services and actions. Nothing here waits."""

import math
import time
import uuid
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from unique_identifier_msgs.msg import UUID

from saccade.robot.declarations import Declaration
from saccade_core.attention.lines import cut
from saccade_core.effects import Call
from saccade_core.senses.events import quoted

FIND_WITHIN_S = 2.0
ACKNOWLEDGE_WITHIN_S = 5.0  # for an action server to accept a goal, or its cancellation
LOOK_PERIOD_S = 0.05
REPLY_CHARACTERS = 400
ITEMS_SHOWN = 8


class CallResult(NamedTuple):
    call: Call
    reply: str = ""
    error: str = ""


def goal_id(run_id: str, call: Call) -> Any:
    """It follows from the run, so that the guardian can cancel a goal that it never saw."""
    return UUID(uuid=list(uuid.uuid5(uuid.NAMESPACE_OID, f"{run_id}/{call.number}").bytes))


def cancel_client(ros: Any, action: str) -> Any:
    return ros.create_client(CancelGoal, f"{action}/_action/cancel_goal")


def cancel_request(run_id: str, call: Call) -> Any:
    request = CancelGoal.Request()
    request.goal_info.goal_id = goal_id(run_id, call)
    return request


class _Exchange:
    """One call, from the search for its server to its end."""

    def __init__(self, call: Call, declaration: Declaration, client: Any, message: Any) -> None:
        self.call, self.declaration = call, declaration
        self.given_up = self.over = False
        self._client, self._message = client, message
        self._target = declaration.outlet.target
        self._started = time.monotonic()
        self.future: Any = None  # of the reply that is awaited now

    def step(self, now: float) -> CallResult | None:
        timeout_s = self.declaration.timeout_s
        if self.future and self.future.done():
            return self._on_reply(self.future.result())
        if not self._server_is_there():
            if self.future:
                return self._end(error=f"the server of {self._target} has gone")
            if now - self._started > FIND_WITHIN_S:
                return self._end(error=f"no node serves {self._target}")
        elif not self.future:
            self._started, self.future = now, self._send()
        if self.future and timeout_s and now - self._started > timeout_s and not self.given_up:
            self.give_up()
            return CallResult(
                self.call, error=f"{self._target} did not finish within {timeout_s:g} s"
            )
        return None

    def give_up(self) -> None:
        self.given_up = True
        self._end()

    def _end(self, reply: str = "", error: str = "") -> CallResult:
        self.over = True
        return CallResult(self.call, reply, error)

    def _concluded(self, reply: Any, verdict: str = "") -> CallResult:
        """`success` is how std_srvs, and most others, say that they failed."""
        fields = cut(_fields(reply), REPLY_CHARACTERS)
        if not verdict and getattr(reply, "success", True) is False:
            verdict = "reports a failure"
        if verdict:
            return self._end(error=f"{self._target} {verdict}{f': {fields}' if fields else ''}")
        return self._end(fields)

    def _server_is_there(self) -> bool:
        return bool(self._client.service_is_ready())

    def _send(self) -> Any:
        return self._client.call_async(self._message)

    def _on_reply(self, reply: Any) -> CallResult | None:
        return self._concluded(reply)


class _Request(_Exchange):
    def _end(self, reply: str = "", error: str = "") -> CallResult:
        if self.future and not self.future.done():
            self._client.remove_pending_request(self.future)
        return super()._end(reply, error)


class _Goal(_Exchange):
    """One that is given up is followed on, until its server has taken the cancellation."""

    def __init__(self, *parts: Any, identity: Any, warn: Callable[[str], None]) -> None:
        super().__init__(*parts)
        self._identity, self._warn = identity, warn
        self._handle: Any = None
        self._acknowledge_by = math.inf

    def step(self, now: float) -> CallResult | None:
        if now > self._acknowledge_by and not self.future.done():
            if self.given_up:
                self._warn(f"{self._target} has not answered the cancellation: its goal may go on")
                return self._end()
            self.give_up()
            return CallResult(self.call, error=f"{self._target} did not answer the goal")
        return super().step(now)

    def give_up(self) -> None:
        if self.given_up:
            return
        self.given_up, self.over = True, self.future is None
        self._acknowledge_by = time.monotonic() + ACKNOWLEDGE_WITHIN_S
        if self._handle:
            self.future = self._handle.cancel_goal_async()

    def _server_is_there(self) -> bool:
        return bool(self._client.server_is_ready())

    def _send(self) -> Any:
        self._acknowledge_by = time.monotonic() + ACKNOWLEDGE_WITHIN_S
        return self._client.send_goal_async(self._message, goal_uuid=self._identity)

    def _on_reply(self, reply: Any) -> CallResult | None:
        if not self._handle:
            if not reply.accepted:
                return self._end(error=f"{self._target} rejected the goal")
            self._handle = reply
            if self.given_up:
                self.future = reply.cancel_goal_async()
            else:
                self._acknowledge_by, self.future = math.inf, reply.get_result_async()
            return None
        if self.given_up:
            if reply.return_code == CancelGoal.Response.ERROR_REJECTED:
                self._warn(f"{self._target} refused to cancel its goal, which goes on")
            return self._end()
        verdicts = {
            GoalStatus.STATUS_SUCCEEDED: "",
            GoalStatus.STATUS_CANCELED: "cancelled the goal",
        }
        return self._concluded(reply.result, verdicts.get(reply.status, "aborted the goal"))


class Callers:
    def __init__(
        self,
        ros: Any,
        declarations: Iterable[Declaration],
        run_id: str,
        warn: Callable[[str], None],
    ) -> None:
        self._ros, self._run_id, self._warn = ros, run_id, warn
        self._declared = {it.outlet.name: it for it in declarations if not it.output.topic}
        self._clients: dict[tuple[Any, str], Any] = {}
        for it in self._declared.values():
            key = it.interface, it.outlet.target
            if key not in self._clients:
                self._clients[key] = (
                    ActionClient(ros, *key) if it.output.action else ros.create_client(*key)
                )
        self._open: dict[int, _Exchange] = {}
        self.due = math.inf

    @property
    def goals(self) -> list[Call]:
        """What would cancel each goal that may still be running."""
        goals = (it.call for it in self._open.values() if isinstance(it, _Goal))
        return [Call(call.output, call.number) for call in goals]

    @property
    def awaits_service(self) -> bool:
        return any(isinstance(it, _Request) for it in self._open.values())

    def apply(self, call: Call) -> None:
        """`step` is due at once after it."""
        self.due = 0.0
        if call.values is None:
            if call.number in self._open:
                self._open[call.number].give_up()
            return
        it = self._declared[call.output]
        client = self._clients[it.interface, it.outlet.target]
        message = it.message(call.values, self._ros.get_clock().now().to_msg())
        goal = partial(_Goal, identity=goal_id(self._run_id, call), warn=self._warn)
        self._open[call.number] = (goal if it.output.action else _Request)(
            call, it, client, message
        )

    def step(self, now: float) -> list[CallResult]:
        """Called between any two messages, so it asks the graph only now and then."""
        if not self._open:
            self.due = math.inf
            return []
        if now < self.due and not any(it.future and it.future.done() for it in self._open.values()):
            return []
        answers = [it.step(now) for it in self._open.values() if not it.over]
        self._open = {number: it for number, it in self._open.items() if not it.over}
        self.due = now + LOOK_PERIOD_S
        return [answer for answer in answers if answer]

    def close(self) -> None:
        for client in self._clients.values():
            if isinstance(client, ActionClient):  # its node does not destroy it
                client.destroy()


def _fields(message: Any) -> str:
    names = message.get_fields_and_field_types()
    return " ".join(f"{name}={_spelt(getattr(message, name))}" for name in names)


def _spelt(value: Any) -> str:
    if hasattr(value, "get_fields_and_field_types"):
        return f"({_fields(value)})"
    if isinstance(value, str):
        return quoted(value[:REPLY_CHARACTERS])
    if hasattr(value, "__len__"):
        more = [f"and {len(value) - ITEMS_SHOWN} more"] * (len(value) > ITEMS_SHOWN)
        return f"({', '.join([*map(_spelt, value[:ITEMS_SHOWN]), *more])})"
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower()
