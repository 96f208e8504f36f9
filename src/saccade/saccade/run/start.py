"""All that comes before the nodes start, for `saccade run` and `agent.launch.py` alike.

Each likely mistake is found here, so that it is one message and not one from every node.
"""

import contextlib
import json
import logging
import os
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from saccade.bag.event_log import begin_event_log
from saccade.capture.sources import open_sensors
from saccade.graph.lifecycle import NODE_ENVIRONMENT, RULES_ONLY
from saccade.graph.processes import Process, processes_of
from saccade.graph.topics import TOPICS
from saccade.home import node_state
from saccade.home.folder import Home, rule_files, share_of
from saccade.models import briefing, roles
from saccade.models.signal_setup import setup_of
from saccade.nodes.actuator import speakers
from saccade.ros import reachability, transport
from saccade.ros.parameters import parameter_file
from saccade.ros.transport import discovery, profile, security
from saccade.run.workload import needs_perceivers
from saccade.settings import Settings, demonstration
from saccade.settings.nodes import guest_name, name_in_graph, nodes_of
from saccade.web import address
from saccade_core import clx
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.rules import check_sources, parse_table
from saccade_core.rules.definitions import Table
from saccade_core.senses.stream import SignalStream
from saccade_drivers import registry
from saccade_drivers.sensors import stub

log = logging.getLogger(__name__)

NOTHING_CONFIGURED = (
    "no sensor is configured, so this is the drawn `stub` scene{}. "
    "To watch something real, run `saccade setup`, or pass --sensor and --watch"
)

LEARNS_ELSEWHERE = (
    "reflect writes its rules into this home, and rule_executor runs elsewhere: unless the two "
    "hosts share the home, nothing learned takes effect. Run reflect beside rule_executor"
)


@dataclass(frozen=True)
class Start:
    settings: Settings
    locks: tuple[int, ...] = ()  # descriptors that must stay open for as long as the run lasts
    rules_only: bool = False  # no model or slow perceiver has work yet

    @property
    def processes(self) -> tuple[Process, ...]:
        return processes_of(self.settings, rules_only=self.rules_only)

    @property
    def bag(self) -> Path:
        return Home.of(self.settings).bag(share_of(self.settings))

    @property
    def parameter_file(self) -> Path:
        return Home.of(self.settings).parameter_file(share_of(self.settings))

    @property
    def own_files(self) -> tuple[Path, ...]:
        """Those that are removed when the run ends."""
        return self.parameter_file, self.parameter_file.with_suffix(".agent")

    def environment(self) -> dict[str, str]:
        chosen = {
            "SACCADE_TRANSPORT": self.settings.transport,
            "SACCADE_NICE": str(self.settings.nice),
            "SACCADE_PEERS": ",".join(self.settings.peers),
            RULES_ONLY: str(self.rules_only),
        }
        return NODE_ENVIRONMENT | dict(os.environ) | chosen

    def arguments(self, process: Process) -> list[str]:
        namespace = ("-r", f"__ns:=/{self.settings.namespace}")
        parameters = ("--params-file", str(self.parameter_file))
        names = ((node, name_in_graph(node, self.settings.nodes)) for node in process.nodes)
        renaming = (f"{node}:__node:={name}" for node, name in names if name != node)
        remapping = (word for rule in (*renaming, *self.settings.remap) for word in ("-r", rule))
        return [*process.nodes, "--ros-args", *namespace, *remapping, *parameters]


def with_defaults(settings: Settings, *, endless: bool) -> Settings:
    """With no sensor there is still something to see. Unless `endless`, it is played once."""
    settings = demonstration.with_keys(settings)
    changes: dict[str, object] = {}
    configured = settings.sensor or settings.rules or settings.goal or settings.script
    if not (configured or guest_name(settings.nodes)):
        changes["sensor"] = ["stub"]
        if not briefing.watches(settings):
            unset = {"glance_backend", "focus_backend"} - settings.model_fields_set
            changes |= dict.fromkeys(unset, "stub")
        for role in ("glance", "focus"):
            roles.for_role(role, settings)  # a misspelt backend is then the only message
        scripted = ", on the scripted `stub` backend" if "glance_backend" in changes else ""
        log.warning(NOTHING_CONFIGURED.format(scripted))
    once = ("sensor" in changes and not endless) or (
        settings.lockstep and "stub" in settings.sensor
    )
    if once and not settings.duration:
        changes["duration"] = stub.LENGTH_S
    return settings.model_copy(update=changes)


@contextlib.contextmanager
def prepared(settings: Settings) -> Iterator[Start]:
    """Raises `BadInput`. Within it, `Home.running_agent` finds this run.

    A host without capture waits here until there is a run to join.
    """
    home = Home.of(settings)
    _check_settings(settings)
    # A run for one script is no second agent.
    here = (node for process in processes_of(settings) for node in process.nodes)
    node_states = [] if settings.script else [name_in_graph(node, settings.nodes) for node in here]
    with contextlib.ExitStack() as held:
        if (home.path / "tmp").is_dir():  # before a device is tried that the other agent holds
            held.enter_context(node_state.reserved(home.path, node_states))
        settings, late, rules_only = _checked_run(settings)
        held.close()
        home.create()
        locks = held.enter_context(node_state.reserved(home.path, node_states))
        try:
            claim = held.enter_context(home.claim(settings, discovery.environment()))
            node_state.admit(home.path, node_states, settings.run_id, late=late)
            start = Start(settings, (*locks, claim), rules_only)
            start.parameter_file.write_text(parameter_file(settings), "utf-8")
        except OSError as error:
            raise BadInput(
                f"{home.path}: cannot be written: {error.strerror}. "
                "Make room there, or choose another --home"
            ) from None
        begin_event_log(settings.events)
        yield start


def _check_settings(settings: Settings) -> None:
    for name, value in settings.model_dump().items():
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeError:
            raise BadInput(f"{name} = {value!r}: is not UTF-8, which ROS needs") from None
    for rule in settings.remap:
        node, _, name = rule.partition(":=")[0].rpartition(":")
        if node and name.removeprefix("_") in TOPICS:
            for_all = rule.removeprefix(f"{node}:")
            raise BadInput(
                f"remap = {rule!r}: {name} joins the nodes, so remap it for all: {for_all}"
            )
    here = nodes_of(settings)
    _check_network(settings)
    for role in here.intersection(("glance", "focus")):
        roles.for_role(role, settings)


def _check_network(settings: Settings) -> None:
    if settings.peers and settings.transport == "system":
        raise BadInput("with transport = system, name peers in ROS_STATIC_PEERS and not in --peer")
    arms = settings.arm and "actuator" in nodes_of(settings)
    if arms and (refusal := reachability.refusal_to_arm(settings, started=False)):
        raise BadInput(refusal)
    for peer in settings.peers:
        profile.route_to(peer)
    if settings.transport == "loopback":
        found = discovery.read()
        found.check()
        for peer in found.peers:
            profile.route_to(peer)
        for note in found.notes(has_peers=bool(settings.peers)):
            log.warning("%s", note)
    if security.is_secured():
        transport.check_security(settings.transport)


def _checked_run(settings: Settings) -> tuple[Settings, bool, bool]:
    """The settings with their run, whether that is under way already, and if it is rules only."""
    here = nodes_of(settings)
    if "web" in here:
        address.check(Path(settings.home), settings.web)
    if settings.metrics_port and not settings.script:
        from saccade.integrations import prometheus

        prometheus.check_port(settings)
    if "actuator" in here:
        speakers.check(settings)
    table = parse_table(rule_files(settings).read()) if "rule_executor" in here else Table()
    if settings.ros_outputs or "ros" in table.devices:
        _check_outputs(settings, table)
    if guest_name(settings.nodes):
        from saccade.ros.joining import join

        roles.check(settings, (), has_rules=True)  # downloads, while no run waits for them
        settings, sources, late = join(settings)
    else:
        run_id = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        settings, late = settings.model_copy(update={"run_id": run_id}), False
        sources = _try_sensors(settings)
        demonstration.check_pictures(settings, sources)
    check_sources(table, sources)
    if "senses" in here:
        SignalStream(setup_of(settings, sources))
    devices = table.devices | clx.devices(clx.parse(settings.script))
    if settings.arm and "desktop" in devices and "actuator" in here:
        registry.load("effector", "desktop")(settings).close()
    asks = roles.check(settings, sources, has_rules=bool(table.rules or settings.nodes))
    if "reflect" in here and "rule_executor" not in here:
        log.warning(LEARNS_ELSEWHERE)
    is_whole_agent = not (settings.nodes or settings.script)
    rules_only = is_whole_agent and not (asks or needs_perceivers(settings, table, sources))
    return settings, late, rules_only


def _check_outputs(settings: Settings, table: Table) -> None:
    """An armed agent does not start with a rule that can never act. Others get a warning."""
    from saccade.robot import declarations

    declarations.declared(settings)
    declarations.check_no_feedback(table, settings)
    for rule, cause in declarations.misfits(table, settings):
        if settings.arm and rule.origin is Origin.USER:
            raise BadInput(cause)


def _try_sensors(settings: Settings) -> tuple[Source, ...]:
    logging.disable(logging.WARNING)  # capture opens them again, and its warnings are recorded
    try:
        sensors = open_sensors(settings)
        for sensor in sensors.values():
            sensor.close()
    finally:
        logging.disable(logging.NOTSET)
    return tuple(sensors)
