"""The actuator's ROS side: it drives the `Actuation` core, and passes on what comes out."""

import math
import statistics
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from saccade.graph import messages
from saccade.graph.messages import (
    Circumstances,
    Demand,
    Interruption,
    LiveNames,
    Meta,
    Phase,
    Speaking,
    Wake,
)
from saccade.graph.topics import Topic
from saccade.nodes.actuator.incidents import Incidents
from saccade.nodes.actuator.mqtt_state import MqttState
from saccade.nodes.actuator.outage_notices import OutageNotices
from saccade.nodes.actuator.performer import Performer
from saccade.nodes.actuator.private_rules import PrivateRules
from saccade.nodes.actuator.results import Results
from saccade.nodes.actuator.scripts import Scripts
from saccade.nodes.actuator.speakers import Speakers
from saccade.nodes.actuator.window_wait import WindowWait
from saccade.nodes.run_clock import RunClock
from saccade.ros import shortcut
from saccade.ros.node import AgentNode
from saccade.settings import Settings
from saccade_core import acting, clx
from saccade_core.attention.events import Tick, Utterance
from saccade_core.commands import Command, Holding, Origin, Result, Scan
from saccade_core.incidents import Incident
from saccade_core.observations import Observation, Reading, source_of
from saccade_core.rules import RuleTable
from saccade_core.senses.events import Steer

FINISH_WITHIN_S = 5.0  # what scripts get once the sensors have ended
BUSY_POLL_S = 0.01
AGES_KEPT = 100


def policy_of(settings: Settings) -> acting.Policy:
    return acting.Policy(
        model_input=settings.model_input,
        verbs=frozenset(settings.verbs) or None,
        outputs=frozenset(settings.outputs) or None,
        windows=tuple(settings.windows),
        max_age_s=settings.max_age_s,
        max_commands_per_s=settings.max_commands_per_s,
        pause_s=settings.pause_s,
        tap_s=settings.tap_s,
    )


class Actuator(AgentNode):
    name = "actuator"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._clock = RunClock.of(self.settings)
        self._performer = Performer(
            self, policy_of(self.settings), self._clock, self._pass_on, self._ask_for_needs
        )
        self._core, self._perform = self._performer.core, self._performer.perform
        live = not (self.settings.script or self.settings.lockstep)  # else it is no standing agent
        self._speakers = speakers = Speakers(
            self.ros,
            self.settings,
            self.warn,
            lambda text: self.send("speaking", Speaking(text)),
            (lambda then: self.post(self._stop_by_mqtt, then)) if live else None,
        )
        self._reporters: list[OutageNotices | MqttState] = []
        if live and speakers.any_remote:
            self._reporters.append(outages := OutageNotices(self, self._clock, speakers))
            if speakers.mqtt:
                self._reporters.append(MqttState(self, speakers.mqtt, self._core, outages.core))
        self._incidents = Incidents(self, self._clock, self._tell)
        self._results = Results()
        self._early: list[tuple[Command, Meta]] = []  # before the time, or the window, is known
        self._window_wait = WindowWait(needed=bool(self.settings.windows))
        self._has_ticked = False
        self._script = self.settings.script  # until it runs
        self._private_rules = PrivateRules()
        self._sent_demand, self._sent_wake = Demand(), -math.inf
        self._give_up_t = math.inf
        self._ages_s: deque[float] = deque(maxlen=AGES_KEPT)  # of the rules' commands
        self._scripts = Scripts(
            self, self._core, self._clock, self._results, self._submit, self._perform
        )

    def start(self) -> None:
        self._sent_demand = Demand(self._core.wanted)  # the first command must know its window
        if self._sent_demand.probes or self.node_state.late:
            self.send("demands", self._sent_demand)
        if self.node_state.late:  # in place of what a dead one was saying
            self.send("speaking", Speaking(""))
        self._performer.start()
        self.spawn(self._serve_shortcut)
        if outlets := self._performer.robot.outlets:
            self.send("live_names", LiveNames(tuple(it.target for it in outlets)))

    def _serve_shortcut(self) -> None:
        """Commands are performed on this thread too, so whatever touches the gate or a device
        must hold `endpoints.turn`."""
        executor_came = threading.Semaphore(0)
        for data in shortcut.received():
            if self.endpoints.take_from_shortcut(data):
                # It times the release or the lapse, and serves a stop. If it hangs, so must this.
                self.post(executor_came.release)
                executor_came.acquire()

    def wants_past(self, topic: Topic) -> bool:
        """An alert that came while it was dead is still to be spoken."""
        return super().wants_past(topic) or (
            topic.payload is Utterance and self.node_state.restarted
        )

    def busy(self) -> bool:
        finishing = self._core.running and self._clock.now() < self._give_up_t < math.inf
        telling = self._incidents.busy or self._speakers.busy
        return bool(finishing or self._performer.busy or telling)

    def health(self) -> dict[str, object]:
        core = self._core
        state: dict[str, object] = {
            "armed": core.armed,
            "stopped": core.stopped,
            "scripts running": core.running,
        }
        if self._ages_s and not self.settings.lockstep:
            state["reflex latency, ms"] = round(1000 * statistics.median(self._ages_s), 1)
        return state | self._performer.robot.health() | self._speakers.health()

    def errors(self) -> list[str]:
        return [f"the {device} output has failed" for device in self._performer.failed]

    def reconfigure(self) -> None:
        self._core.limit(policy_of(self.settings))

    def on_commands(self, command: Command, meta: Meta) -> None:
        if not self._clock.is_set or self._window_wait.holds_back(command):
            self._early.append((command, meta))
            return
        self._clock.reached(command.t)
        if command.origin is Origin.FOCUS:
            command = self._results.follow(command, self._report_to_focus)
            if self.settings.model_input:
                self._performer.open(*sorted(clx.devices(clx.parse(command.clx))))
            self._performer.controls.apply_stop()  # a reflex's is looked for before its effect
        now = self._clock.now()
        age_s = 0.0 if self.settings.lockstep else now - command.t
        self._perform(self._core.submit(command, now, age_s))
        if command.rule:
            self._ages_s.append(max(0.0, age_s))

    def _report_to_focus(self, result: Result) -> None:
        self.send("goal_results", result)
        self._scripts.publish(result)

    def on_holding(self, holding: Holding, meta: Meta) -> None:
        self._perform(self._core.hold(holding, self._clock.now()))

    def on_ticks(self, tick: Tick, meta: Meta) -> None:
        self._clock.tick(tick)
        self._has_ticked = True
        self._window_wait.tick(tick.t, self.sources)
        self._catch_up()
        if tick.last:
            self._clock.run_on()
            self._give_up_t = self._clock.now() + FINISH_WITHIN_S

    def _catch_up(self) -> None:
        early, self._early = self._early, []
        for command, meta in early:
            self.on_commands(command, meta)
        if self._script and self._has_ticked and self._window_wait.is_over:
            script, self._script = self._script, ""
            self._scripts.run(script, self._end_with_script)

    def on_awaited(self, seen: Observation, meta: Meta) -> None:
        self._clock.reached(seen.t)
        self._perform(self._core.observe(map(self._on_desktop, seen.readings), self._clock.now()))
        if self._window_wait.is_ended_by(seen.readings):
            self._catch_up()

    def _on_desktop(self, reading: Reading) -> Reading:
        """`m @last` needs a box in the desktop's pixels, where a sensor gives its monitor's."""
        wanted = (probe for probe in self._core.wanted if probe.key == reading.probe)
        source = next((source_of(probe, self.sources) for probe in wanted), None)
        if not (source and (box := reading.box)):
            return reading
        return replace(reading, box=box._replace(x=box.x + source.left, y=box.y + source.top))

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        if meta.node != self.name:
            self._performer.need(demand.devices)

    def on_utterances(self, utterance: Utterance, meta: Meta) -> None:
        if [meta.epoch, meta.number] > self.node_state.get(f"said {meta.node}", []):
            self._incidents.add(utterance, meta)

    def on_recording_clock(self, tick: Tick, meta: Meta) -> None:
        self._incidents.date_by(tick)

    def on_circumstances(self, found: Circumstances, meta: Meta) -> None:
        self._incidents.complete(found)

    def _tell(self, utterance: Utterance, meta: Meta, incident: Incident | None) -> None:
        self._speakers.say(utterance, incident)
        if incident:
            self.send("alerts", incident)
        if meta.node != self.name:  # last, so that a death in between loses no alert
            self.node_state.keep(f"said {meta.node}", [meta.epoch, meta.number])

    def on_rule_table(self, table: RuleTable, meta: Meta) -> None:
        self._private_rules.follow(table)

    def on_interruptions(self, interruption: Interruption, meta: Meta) -> None:
        self._speakers.interrupt()

    def _stop_by_mqtt(self, then: Callable[[], object]) -> None:
        self._performer.controls.stop("MQTT")
        then()

    def work(self, now: float) -> float:
        due = min(self._performer.work(now), self._incidents.work(now))
        for reporter in self._reporters:
            reporter.work(now)
        # The guardian and the speakers finish on other threads, and the graph may be waiting.
        awaited = self.phase is not Phase.RUNNING or self.settings.lockstep
        return min(due, now + BUSY_POLL_S) if awaited and self.busy() else due

    def close(self) -> None:
        self._performer.close()
        self._incidents.work(math.inf)
        self._speakers.close()

    def _submit(self, command: Command, devices: list[str]) -> None:
        self._performer.open(*devices)
        self._performer.controls.apply_stop()
        self._perform(self._core.submit(command, self._clock.now()))

    def _pass_on(self, output: acting.Output) -> None:
        match output:
            case acting.Outcome():
                self.send("outcomes", output)
                self._results.note(output)
            case acting.Finished():
                self._results.note(output)
            case acting.Look():
                self.send("looks", messages.Look(self._clock.now()))
            case acting.Say(text, Command() as command, after_s):
                private = self._private_rules.includes(command.rule, self.sources)
                self._incidents.add_statement(text, command, after_s, local_only=private)
            case Scan():
                self.send("scans", output)
            case acting.Notice(text):
                self.warn(text, repeat_after_s=0)
            case acting.Referred("S" | "?", statement, origin):
                self.send("steering", Steer(self._clock.now(), statement, origin))

    def _ask_for_needs(self) -> None:
        if self._core.wanted != self._sent_demand.probes:
            self._sent_demand = Demand(self._core.wanted)
            self.send("demands", self._sent_demand)
        due = self._core.due
        if self._clock.stepped and due is not None and due != self._sent_wake:
            self._sent_wake = due
            self.send("wakes", Wake(due))

    def _end_with_script(self, result: Result) -> None:
        self.exit_code = int(bool(result.error))
        self.send("wakes", Wake(self._clock.now(), end=True))


NODE = Actuator
