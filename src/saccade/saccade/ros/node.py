"""What every node does alike: settings, dispatch, status, diagnostics and leaving in order."""

import math
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from saccade.graph.lifecycle import CRASHED
from saccade.graph.messages import Fault, Journal, Meta, Phase, Run, Status
from saccade.graph.topics import STANDING, Topic
from saccade.home.folder import Agent
from saccade.home.node_state import NodeState
from saccade.ros import agents, codec
from saccade.ros.endpoints import Endpoints
from saccade.ros.health import HealthPublisher
from saccade.ros.host_link import HostLink
from saccade.ros.parameters import SettingsNode
from saccade.ros.rosout import Rosout
from saccade.settings import LIVE, Settings
from saccade.settings.nodes import guest_name, name_in_graph
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.outages import AgentPart

DIAGNOSTICS_PERIOD_S = 1.0
SIGN_OF_LIFE_S = 4.0  # on one host
DISCOVERY_POLL_S = 0.05
QUIET_S = 0.0005  # a status waits for this long a lull, so that a burst of messages needs only one
REPEAT_AFTER_S = 60.0  # of one and the same warning
LEAVE_WITHIN_S = 0.3


class AgentNode:
    """A message on topic X goes to the method `on_X(payload, meta)`, one at a time."""

    name: ClassVar[str]
    node_states: ClassVar[list[NodeState]] = []  # of this process's nodes
    interrupted: ClassVar[bool] = False  # by SIGINT, which ends the whole run on this host

    def __init__(self, executor: Any) -> None:
        self.executor = executor
        self.ros: Any = SettingsNode(self.name, self._settings_changed)
        self.settings: Settings = self.ros.settings
        settings = self.settings
        if not settings.run_id:
            raise BadInput("start the nodes with `saccade run` or agent.launch.py")
        home = None if settings.script else Path(settings.home)
        self.node_state = NodeState(home, name_in_graph(self.name, settings.nodes), settings.run_id)
        self.node_states.append(self.node_state)
        if len(self.node_states) == 1:
            time.sleep(self.node_state.wait_s)
        self.settings = self.ros.restore(self.node_state.get("parameters", {}))
        self.endpoints = Endpoints(self.ros, self.name, self.settings, self.node_state, self)
        self.send = self.endpoints.send
        self.phase = Phase.STARTING
        self.sources: tuple[Source, ...] = ()
        self.exit_code, self.leaving = 0, False
        self._diagnostics = self.ros.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._health = HealthPublisher(self.ros, self.endpoints.name, settings.run_id)
        self._rosout = Rosout(self.ros)
        self._diagnostics_due = self._sign_of_life_due = 0.0
        self._sign_of_life_s = DIAGNOSTICS_PERIOD_S if settings.nodes else SIGN_OF_LIFE_S
        self._warned: dict[str, float] = {}
        self._warning = threading.Lock()
        self._status: Status | None = None
        self._connected = self._active = False
        self._reported_drops = 0
        leads_guest = self.name == guest_name(settings.nodes)
        self._host_link = HostLink(self) if leads_guest else None
        executor.add_node(self.ros)

    def start(self) -> None:
        """Called once, before the first message."""

    def busy(self) -> bool:
        """It has work in hand that the start, the end and each step of lockstep must wait for."""
        return False

    def work(self, now: float) -> float:
        """Do what is due. Returns when to be called again at the latest, on the monotonic clock."""
        return math.inf

    def health(self) -> dict[str, object]:
        """Figures for the diagnostics."""
        return {}

    def errors(self) -> list[str]:
        """What is broken now. For as long as there is any, the diagnostics show an error."""
        return []

    def parts(self) -> list[AgentPart]:
        """Its sensors and models, of whose outages people are told."""
        return []

    def reconfigure(self) -> None:
        """One of its `LIVE` settings has changed in `self.settings`."""

    def close(self) -> None:
        """Let go of all that it holds. It can still send."""

    def wants(self, topic: Topic) -> bool:
        """Of the topics that the table gives it."""
        return True

    def wants_past(self, topic: Topic) -> bool:
        """Having come late."""
        return topic.name in STANDING

    def receive(self, topic: Topic, meta: Meta, message: Any) -> None:
        self.take(topic.name, codec.decode(topic.payload, message), meta)

    def take(self, topic: str, payload: Any, meta: Meta) -> None:
        self._active = True
        self.dispatch(topic, payload, meta)

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        getattr(self, f"on_{topic}")(payload, meta)

    def on_run(self, run: Run, meta: Meta) -> None:
        self.phase, self.sources = run.phase, run.sources
        self.leaving |= run.phase is Phase.ENDED

    def serve(
        self, name: str, service_class: Any, answer: Any, refuse: Callable[[str], Any]
    ) -> list[Any]:
        """Under its plain name, and under one that only this run has.

        The plain name reaches every agent in the namespace. That is right for `stop` alone, so
        the others then respond with what `refuse` makes of the cause.
        """
        settings = self.settings
        if settings.script and name != "stop":  # such a run is no agent for others to use
            return []

        def answer_if_alone(request: Any, response: Any) -> Any:
            runs = agents.runs_in_graph(self.ros, settings.namespace) | {settings.run_id}
            runs.update(agents.agents_on_this_host(Agent(settings.namespace)))  # DDS takes seconds
            if len(runs) > 1:
                return refuse(agents.ambiguity(settings.namespace, runs, {}))
            return answer(request, response)

        own_name = Agent(settings.namespace, settings.run_id).service(name)
        answers = {name: answer if name == "stop" else answer_if_alone, own_name: answer}
        return [self.ros.create_service(service_class, *it) for it in answers.items()]

    def _settings_changed(self, settings: Settings) -> None:
        """It is announced, and so recorded, but is no fault to show in the diagnostics."""
        before, self.settings = self.settings, settings
        for name, value in settings:
            if value != (old := getattr(before, name)):
                self._publish_warning(f"{name} was set to {value!r}; it was {old!r}")
        live = {name: getattr(settings, name) for name, node in LIVE.items() if node == self.name}
        self.node_state.keep("parameters", live)
        self.reconfigure()

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        """Have the executor's thread make a call. From any thread."""
        self.executor.create_task(self._in_turn, call, *arguments)

    def _in_turn(self, call: Callable[..., object], *arguments: object) -> None:
        with self.endpoints.turn:
            self.guarded(call, *arguments)

    def spawn(self, call: Callable[..., object], *arguments: object) -> threading.Thread:
        thread = threading.Thread(target=self.guarded, args=(call, *arguments), daemon=True)
        thread.start()
        return thread

    def guarded(self, call: Callable[..., object], *arguments: object) -> None:
        """Threads and tasks swallow errors, which would leave the agent blind and quiet."""
        try:
            call(*arguments)
        except BadInput as error:
            self.fail(f"{self.name}: {error}", CRASHED if self.node_state.restarted else 1)
        except Exception as error:
            traceback.print_exc()
            self.fail(f"{self.name}: {error}", CRASHED)

    def warn(
        self, text: str, *, repeat_after_s: float = REPEAT_AFTER_S, is_error: bool = False
    ) -> None:
        now = time.monotonic()
        with self._warning:
            self._warned = {t: at for t, at in self._warned.items() if now - at < REPEAT_AFTER_S}
            if now - self._warned.get(text, -math.inf) < repeat_after_s:
                return
            self._warned[text] = now
        self._publish_warning(text, is_error=is_error)

    def _publish_warning(self, text: str, *, is_error: bool = False) -> None:
        self.send("warnings", Fault(text))
        if self.endpoints.open:
            self._rosout.log(text, is_error=is_error)

    def fail(self, text: str, exit_code: int = 1) -> None:
        """Say why, and end this process. With 1, that ends the run."""
        self.warn(text, is_error=True)
        self.exit_code, self.leaving = exit_code, True
        self.post(bool)  # which wakes the executor

    def poll(self, now: float) -> float:
        """Called between any two messages, so it does little unless something is due."""
        due = self.work(now)
        if now >= self._diagnostics_due:
            # On the full second, so that the nodes of a process wake together.
            self._diagnostics_due = (now // DIAGNOSTICS_PERIOD_S + 1) * DIAGNOSTICS_PERIOD_S
            self._diagnose(now)
            self._health.poll(now, self.parts)
        if now >= self._sign_of_life_due:
            self._sign_of_life_due = now // 1 + self._sign_of_life_s
            self._status = None  # so it goes out again
        if self.phase is not Phase.RUNNING or self.settings.lockstep or not self._status:
            due = min(due, self._report(now))
        return min(due, self._diagnostics_due)

    def _report(self, now: float) -> float:
        if self._active:
            self._active = False
            return now + QUIET_S
        self._connected = self._connected or self.endpoints.connected()
        busy = self.busy() or not self._connected
        status = Status(busy, self.endpoints.sent(), self.endpoints.taken(), self.node_state.late)
        if status != self._status:
            self._status = status
            self.send("status", status)
        return math.inf if self._connected else now + DISCOVERY_POLL_S

    def _diagnose(self, now: float) -> None:
        drops = self.endpoints.dropped.total()
        if drops > self._reported_drops:
            self._reported_drops = drops
            self.warn(f"{self.name} fell behind and lost messages; /diagnostics has the counts")
        cut_off = self._host_link.check(now) if self._host_link else []
        if not self._diagnostics.get_subscription_count():
            return
        recent = [text for text, at in self._warned.copy().items() if now - at < REPEAT_AFTER_S]
        values = self.health() | {f"dropped {t}": n for t, n in self.endpoints.dropped.items()}
        if self.node_state.restarts:
            values["restarts"] = self.node_state.restarts
        level, message = DiagnosticStatus.OK, self.phase.value
        if errors := self.errors() + cut_off:
            level, message = DiagnosticStatus.ERROR, "; ".join(errors)
        elif recent:
            level, message = DiagnosticStatus.WARN, recent[-1]
        status = DiagnosticStatus(
            level=level,
            name=self.ros.get_fully_qualified_name(),
            message=codec.wire_text(message),
            hardware_id=self.settings.run_id,
            values=[
                KeyValue(key=codec.wire_text(key), value=codec.wire_text(str(value)))
                for key, value in values.items()
            ],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self.ros.get_clock().now().to_msg()
        self._diagnostics.publish(array)

    def leave(self) -> None:
        """Tell the recorder what it has yet to receive."""
        self.send("journal", Journal(sent=self.endpoints.sent(), last=True))
        self.endpoints.close(LEAVE_WITHIN_S)
