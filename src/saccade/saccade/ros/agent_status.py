"""Asks a running agent how it is: its diagnostics, and the topics that hold its state."""

import contextlib
import math
import time
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import GetParameters

from saccade.graph.processes import PROCESSES
from saccade.home.folder import Agent, Home
from saccade.home.stop_file import StopFile
from saccade.ros.remote_agent import FIND_WITHIN_S, RemoteAgent, remote
from saccade.settings import Settings
from saccade.settings.nodes import NODES
from saccade_core.attention.events import Role
from saccade_core.rules import parse_table

FORMAT_VERSION = 1
LOOK_FOR_S = 4.0  # for the first sign of an agent that this home does not know of
SETTLE_S = 0.2  # a topic's past comes oldest first, so the latest state is the one before a lull
STATES = ("run", "attention", "rule_table")

_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warning"}
_ALWAYS = {node for process in PROCESSES if not process.needs for node in process.nodes}
_SILENT: dict[str, Any] = {"level": "silent", "message": "it does not answer", "values": {}}


class _Listener:
    def __init__(self, link: RemoteAgent, agent: Agent) -> None:
        self.run_id, self.home = agent.run_id, agent.home
        self.nodes: dict[str, dict[str, Any]] = {}
        self._ros, self._namespace = link.node, f"/{agent.namespace}"
        self._heard = {topic: link.listen(topic) for topic in STATES}
        self._ros.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        self._recorder = self._ros.create_client(GetParameters, "recorder/get_parameters")
        self._asked: Any = None
        self._states_heard, self._lull_from = 0, time.monotonic()

    @property
    def expected(self) -> list[str]:
        seen = self._ros.get_node_names_and_namespaces()
        return [name for name in NODES if name in _ALWAYS or (name, self._namespace) in seen]

    def state(self, topic: str) -> Any:
        return next((it for run, it in reversed(self._heard[topic]) if run == self.run_id), None)

    def complete(self) -> bool:
        if not self.home and self._recorder.service_is_ready():
            self._asked = self._asked or self._recorder.call_async(
                GetParameters.Request(names=["home"])
            )
            if self._asked.done():
                self.home = "".join(value.string_value for value in self._asked.result().values)
        answered = self.nodes.keys() >= set(self.expected)
        return self._settled() and answered and bool(self.home) and all(map(self.state, STATES))

    def _settled(self) -> bool:
        if (count := sum(map(len, self._heard.values()))) != self._states_heard:
            self._states_heard, self._lull_from = count, time.monotonic()
        return time.monotonic() - self._lull_from > SETTLE_S

    def _on_diagnostics(self, array: Any) -> None:
        for status in array.status:
            namespace, _, name = status.name.rpartition("/")
            if namespace != self._namespace or name not in NODES:
                continue
            if status.hardware_id == self.run_id:
                self.nodes[name] = {
                    "level": _LEVELS.get(status.level, "error"),
                    "message": status.message,
                    "values": {pair.key: _typed(pair.value) for pair in status.values},
                }


def survey(agent: Agent, settings: Settings) -> dict[str, Any]:
    """As `saccade status --json` prints it. What a silent node would have told is None."""
    found = {"version": FORMAT_VERSION, "running": False, "namespace": f"/{agent.namespace}"}
    with remote(agent, settings) as link:
        if not link.choose(LOOK_FOR_S):
            return found
        heard, started = _Listener(link, link.agent), time.monotonic()
        while not heard.complete() and time.monotonic() - started < FIND_WITHIN_S:
            rclpy.spin_once(link.node, timeout_sec=0.05)
        account = _account(heard)
        if link.agent.has_actuator and StopFile(link.agent.home).is_set:
            account["stopped"] = True  # even if the actuator does not answer
        return found | account


def _account(heard: _Listener) -> dict[str, Any]:
    nodes = {name: heard.nodes.get(name, _SILENT) for name in heard.expected}

    def told(node: str, key: str) -> Any:
        return heard.nodes.get(node, _SILENT)["values"].get(key)

    def listed(key: str) -> list[str]:
        return [
            it for it in str(told("actuator", key) or "").split(", ") if it not in ("", "nothing")
        ]

    run, attention, table = map(heard.state, STATES)
    figures = {"backend": "backend", "calls": "calls", "failed_calls": "failed calls"}
    figures |= {"tokens_in": "tokens in", "tokens_out": "tokens out", "latency_s": "latest call, s"}
    return {
        "running": True,
        "run": heard.run_id,
        "phase": run.phase if run else "starting",
        "armed": told("actuator", "armed"),
        "stopped": told("actuator", "stopped"),
        "ros_outputs": listed("ros outputs"),
        "moving": listed("moving"),
        "sensors": [
            {"name": it.name, "spec": it.spec, "width": it.width, "height": it.height}
            | {"data_age_s": told("capture", f"{it.name} data age, s")}
            for it in (run.sources if run else ())
        ],
        "watches": [
            {"name": it.name, "snoozed": it.snoozed_until_unix_s > time.time()}
            for it in (attention.watches if attention else ())
        ],
        "rule_table_version": table.version if table else None,
        "rules": [
            {"name": it.name, "action": it.action.text, "origin": it.origin}
            | {"state": it.state if it.enabled else "disabled"}
            for it in (parse_table(table.files).rules if table else ())
        ],
        "models": {
            role: {name: told(role, key) for name, key in figures.items()}
            for role in Role
            if role in heard.nodes
        },
        "tokens_today": told("glance", "tokens today, all roles"),
        "daily_token_cap": told("glance", "daily token cap"),
        "reflex_latency_ms": told("actuator", "reflex latency, ms"),
        "drops": [
            {"node": name, "topic": key.removeprefix("dropped "), "count": count}
            for name, node in heard.nodes.items()
            for key, count in node["values"].items()
            if key.startswith("dropped ") and count
        ],
        "bag": {
            "path": str(Home(Path(heard.home)).bag(heard.run_id)) if heard.home else None,
            "recording": told("recorder", "recording"),
            "messages": told("recorder", "messages"),
        },
        "nodes": nodes,
    }


def _typed(text: str) -> object:
    """Diagnostics carry every figure as text."""
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return {"True": True, "False": False}.get(text, text)
