"""Runs the nodes of one process until the run ends or a signal comes."""

import gc
import logging
import math
import os
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from saccade.bag import unfinished
from saccade.graph.lifecycle import CRASHED, RECORDER_FINISH_WITHIN_S, STOP_SIGNALS, TERMINATED
from saccade.graph.messages import Phase
from saccade.graph.processes import listed
from saccade.home import temporary_folder
from saccade.nodes.heartbeat import Heartbeat
from saccade.ros import transport
from saccade.ros.node import DISCOVERY_POLL_S, AgentNode
from saccade.ros.worker import return_free_memory
from saccade.settings.nodes import EVERY_HOST
from saccade_core.errors import BadInput

WATCHFUL_S = 0.1  # while the graph may be waiting on what a thread does
CONNECT_WITHIN_S = 3.0
SWITCH_INTERVAL_S = 0.0005  # how long a side thread may keep a reflex waiting for the interpreter


class _Announcer(logging.Handler):
    """Makes a warning event of what drivers log."""

    def __init__(self, node: AgentNode) -> None:
        super().__init__(logging.WARNING)
        self._node = node

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "root" or record.name.startswith("saccade"):
            self._node.warn(record.getMessage())


def host(
    classes: Sequence[type[AgentNode]],
    heartbeat: Heartbeat,
    notices: int | None,
    *,
    shared_memory: bool,
    large_messages: bool,
) -> int:
    """Returns the exit code."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    temporary_folder.choose()
    # Parameters can be read only once DDS is up, so these settings also come as variables.
    chosen = os.environ.get("SACCADE_TRANSPORT", "loopback")
    peers = os.environ.get("SACCADE_PEERS", "").replace(",", " ").split()
    nodes: list[AgentNode] = []
    try:
        with transport.ros_started(
            chosen,
            sys.argv,
            shared_memory=shared_memory,
            large_messages=large_messages,
            peers=peers,
        ):
            executor = _executor()
            try:
                code = _final_code(_spin(executor, classes, nodes, heartbeat, notices), nodes)
                heartbeat.finish(code)
                return code
            finally:
                executor.shutdown()
                for node in nodes:
                    node.ros.destroy_node()
    except BadInput as error:
        print(f"saccade: {error}", file=sys.stderr)
        # What stands in a successor's way, such as an unplugged camera, may pass.
        code = CRASHED if any(node_state.restarted for node_state in AgentNode.node_states) else 2
    except Exception:
        traceback.print_exc()
        code = CRASHED
    return _final_code(code, nodes)


def _final_code(code: int, nodes: list[AgentNode]) -> int:
    """A crash before any work ends the run, as a restart would only repeat it."""
    if code != CRASHED:
        return code
    for node_state in AgentNode.node_states:
        node_state.keep("crashed", True)
    has_worked = any(node_state.restarted for node_state in AgentNode.node_states) or any(
        node.phase is not Phase.STARTING for node in nodes
    )
    return CRASHED if has_worked else 1


def _executor() -> Any:
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError:  # early releases of Jazzy lack it
        return SingleThreadedExecutor()
    return EventsExecutor()


def _spin(
    executor: Any,
    classes: Sequence[type[AgentNode]],
    nodes: list[AgentNode],
    heartbeat: Heartbeat,
    notices: int | None,
) -> int:
    signalled: list[int] = []
    try:
        for node_class in classes:
            nodes.append(node_class(executor))
            if len(nodes) == 1:  # from here on there is something to put in order
                transport.prepare_for_a_kill()
                _wake_on_signals(nodes[0])
                for number in STOP_SIGNALS:
                    signal.signal(number, lambda received, _: signalled.append(received))
        logging.getLogger().addHandler(_Announcer(nodes[0]))
        for node in nodes:
            node.start()
            if node.name == EVERY_HOST and notices is not None:
                node.spawn(_relay_notices, node, notices)
        if back := [node for node in nodes if node.node_state.restarted]:
            nodes[0].spawn(_announce_return, back)
        data_port = transport.segments.DataPort()
        return_free_memory()
        gc.freeze()  # a full collection of all that is imported would stall a reflex
        while not signalled and not any(node.leaving for node in nodes):
            heartbeat.beat()
            now = time.monotonic()
            if data_port.is_lost(now):
                nodes[0].fail(f"{nodes[0].name} has lost its port in shared memory", CRASHED)
            due = min(_poll(node, now) for node in nodes)
            executor.spin_once(max(0.0, due - time.monotonic()))
    finally:
        heartbeat.end()
        AgentNode.interrupted = signal.SIGINT in signalled
        # The recorder waits for the last words of the others, those of this process among them.
        _shut_down([node for node in nodes if node.name != EVERY_HOST])
        _shut_down([node for node in nodes if node.name == EVERY_HOST])
        if signal.SIGINT in signalled or any(node.phase is Phase.ENDED for node in nodes):
            _wait_for_recorder(nodes)
    terminated = signalled[:1] == [signal.SIGTERM]
    return max(node.exit_code for node in nodes) or (TERMINATED if terminated else 0)


def _relay_notices(recorder: AgentNode, notices: int) -> None:
    """Puts the supervisor's warnings into the event log and the bag."""
    with os.fdopen(notices) as lines:
        for line in lines:
            recorder.warn(line.rstrip(), repeat_after_s=0)


def _announce_return(back: list[AgentNode]) -> None:
    """Once DDS has connected them. Another node may be dead too, so there is a limit."""
    deadline = time.monotonic() + CONNECT_WITHIN_S
    while time.monotonic() < deadline:
        with back[0].endpoints.turn:
            still_open = [it.endpoints for it in back if it.endpoints.open]
            if all(it.connected() and it.is_matched() for it in still_open):
                break
        time.sleep(DISCOVERY_POLL_S)
    names = [node.endpoints.name for node in back]
    back[0].warn(f"{listed(names)} died, and {'are' if names[1:] else 'is'} back")


def _shut_down(nodes: list[AgentNode]) -> None:
    """All let go of what they hold before any waits for its messages to arrive."""
    for node in nodes:
        with node.endpoints.turn:
            node.close()
    for node in nodes:
        with node.endpoints.turn:
            node.leave()


def _wait_for_recorder(nodes: list[AgentNode]) -> None:
    """What it has not taken yet would go with this process."""
    deadline = time.monotonic() + RECORDER_FINISH_WITHIN_S
    for node in nodes:
        mark = unfinished.mark_path(node.settings)
        while unfinished.is_held(mark) and time.monotonic() < deadline:
            if node.endpoints.delivered(WATCHFUL_S):
                break


def _poll(node: AgentNode, now: float) -> float:
    with node.endpoints.turn:
        awaited = node.phase is not Phase.RUNNING or node.settings.lockstep
        return min(node.poll(now), now + WATCHFUL_S if awaited else math.inf)


def _wake_on_signals(node: AgentNode) -> None:
    """Python sees a signal only between two spins."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)

    def relay() -> None:
        while os.read(reader, 64):
            node.post(bool)

    node.spawn(relay)
