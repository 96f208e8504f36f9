"""The node in which rules fire.

`CoreNode` feeds each observation to `saccade_core.rules.firing.Reflexes`, and publishes its
commands. This file loads and reloads the rules, and asks capture for what they measure.
"""

from dataclasses import astuple
from typing import Any

from saccade.graph.deciders import RunReflexes
from saccade.graph.messages import Demand, Meta, Wake
from saccade.home.folder import rule_files
from saccade.nodes.core_node import CoreNode
from saccade.nodes.gauge_plots import GaugePlots
from saccade_core.commands import Holding, RuleHold
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, Probe, Reading
from saccade_core.rules import RuleFile, RuleTable, check_sources, parse_table
from saccade_core.rules.definitions import distinct, probes_of
from saccade_core.rules.thinning import thresholds, thresholds_of

POLL_PERIOD_S = 0.025
STAYS = "the last good table stays in force"


class RuleExecutor(CoreNode):
    name = "rule_executor"
    core: RunReflexes
    keeps_before_sending = False

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._files = rule_files(self.settings)
        self._version = 0
        self._plots = GaugePlots(self, self._plots_changed)
        # A predecessor's demand must be replaced.
        self._demand = None if self.node_state.late else Demand()
        self._later: tuple[Probe, ...] = ()
        self._thresholds: tuple[Reading, ...] = ()
        self._wake: float | None = None
        self._holding: tuple[RuleHold, ...] | None = None if self.node_state.late else ()
        self._velocities: tuple[str, ...] = ()
        if self.settings.ros_outputs:
            from saccade.robot.declarations import declared

            outlets = (it.outlet for it in declared(self.settings).values())
            self._velocities = tuple(it.name for it in outlets if it.halts(()))

    def busy(self) -> bool:
        return not self._version

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        super().dispatch(topic, payload, meta)
        if topic == "run" and not self._version:
            # Regions can be checked only now that the sensors are open.
            self._load_first()
            self.spawn(self._watch_files)
        elif topic == "observations":
            self._plots.take(payload)
        else:
            self._ask_for_needs()
        for warning in self.core.take_warnings():
            self.warn(warning)
        if (due := self.core.due) != self._wake and not self._can_wait(due, payload):
            self._wake = due
            if due is not None:
                self.send("wakes", Wake(due))

    def _ask_for_needs(self) -> None:
        plotted = self._plots.plotted
        probes = distinct((*self.core.probes, *probes_of(plotted)))
        marks = self._thresholds + thresholds_of(plotted)
        demand = Demand(probes, tuple(sorted(self.core.devices)), self._later, marks)
        if demand != self._demand:
            self._demand = demand
            self.send("demands", demand)

    def _plots_changed(self) -> None:
        self._plots.take(self.core.standing)
        self._ask_for_needs()

    def _can_wait(self, due: float | None, payload: object) -> bool:
        """Each reading puts a window's check off a little. The wake is moved when it comes near."""
        if due is None or self._wake is None or not isinstance(payload, Observation):
            return False
        return (payload.t + due) / 2 < self._wake < due

    def stepped(self, payload: object) -> None:
        """Only on observations, by when a successor has taken over the zeros that were held."""
        if isinstance(payload, Observation) and self.core.holding != self._holding:
            self._holding = self.core.holding
            self.send("holding", Holding(payload.t, self.core.holding))

    def health(self) -> dict[str, object]:
        return {"rule table version": self._version}

    def close(self) -> None:
        self._plots.close()
        super().close()

    def _load_first(self) -> None:
        try:
            files = self._files.read()
            self._load(files, self._check(files))
        except BadInput as error:
            if (kept := self.node_state.get("rule files")) is None:
                raise
            self._load(tuple(RuleFile(*file) for file in kept), [f"{error} ({STAYS})"])

    def _check(self, files: tuple[RuleFile, ...]) -> list[str]:
        table = parse_table(files)
        warnings = [*table.warnings, *check_sources(table, self.sources)]
        if "ros" in table.devices:
            from saccade.robot.declarations import check_no_feedback, misfits

            check_no_feedback(table, self.settings)
            warnings += (cause for _, cause in misfits(table, self.settings))
        return warnings

    def _load(self, files: tuple[RuleFile, ...], warnings: list[str]) -> None:
        self._version = self.node_state.get("version", 0) + 1
        self.node_state.keep("version", self._version)
        self.node_state.keep("rule files", [astuple(file) for file in files])
        table = parse_table(files)
        self._later, self._thresholds = table.action_probes, thresholds(table)
        self.submit("rule_table", RuleTable(self._version, files, self._velocities))
        self._plots.offer(table)
        for warning in warnings:
            self.warn(warning)

    def _watch_files(self) -> None:
        """Parsing happens here, so that a large table does not hold up the reflexes."""
        while True:
            self._files.rest(POLL_PERIOD_S)
            try:
                if (files := self._files.poll()) is not None:
                    self.post(self._load, files, self._check(files))
            except BadInput as error:
                self.warn(f"{error} ({STAYS})", repeat_after_s=0)


NODE = RuleExecutor
