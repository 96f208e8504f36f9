"""What is known of a run, from its messages. The page feeds it live, and the report from a bag."""

import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from saccade.graph.messages import Phase, Run, Safety
from saccade.web import sightings
from saccade.web.activity import Activity, Lane, Row
from saccade.web.frame_buffer import FrameBuffer
from saccade.web.plots import guarded_by
from saccade.web.traces import Traces
from saccade_core.acting import Outcome
from saccade_core.attention import events
from saccade_core.learning.events import Review
from saccade_core.observations import Observation, Source
from saccade_core.rules import Rule, RuleTable, Table, parse_table
from saccade_core.senses.events import SensePlan, Signal

REFLEX_REPEAT_S = 2.0
CHATTER_S = 60.0  # within which the agent's own housekeeping shares a row
LATENCIES_KEPT = 100
MAX_RULE_NAMES = 10_000  # each `scan` brings one of its own


@dataclass
class RuleCounts:
    fired: int = 0
    performed: int = 0
    last_t: float = 0.0


@dataclass
class ModelCalls:
    backend: str = ""
    calls: int = 0
    failed: int = 0
    tokens: int = 0
    error: str = ""  # of the latest
    latencies_s: deque[float] = field(default_factory=lambda: deque(maxlen=LATENCIES_KEPT))


class RunState:
    """All that it holds is bounded. With `whole`, each gauge's plot spans the run."""

    def __init__(self, rows_per_lane: int, *, whole: bool) -> None:
        self.revision = 0  # counts the messages, so that a reader can ask for what is new
        self.now = 0.0
        self.run = Run(Phase.STARTING)
        self.safety = Safety(armed=False, stopped=False)
        self.attention = events.Attention()
        self.today: events.Today | None = None
        self.table = Table()
        self.table_version = self.reviews = 0
        self.percept: events.Percept | None = None
        self.activity = Activity(rows_per_lane)
        self.frame_buffer = FrameBuffer()
        self.sightings = sightings.Sightings()
        self.traces = Traces(whole=whole)
        self.firings: dict[str, RuleCounts] = defaultdict(RuleCounts)
        self.calls: dict[str, ModelCalls] = defaultdict(ModelCalls)
        self.alerts: Counter[str] = Counter()  # by watch
        self._rules: dict[str, Rule] = {}

    def take(self, message: object) -> None:
        self.revision += 1
        match message:
            case events.Tick(t):
                self.now = max(self.now, t)
                self.traces.tick(t, self.revision)
            case events.Frame():
                self.frame_buffer.add(message)
            case Observation():
                self.traces.observe(message, self.revision)
            case Outcome():
                self._fired(message)
            case events.Percept():
                self._glanced(message)
            case events.Utterance():
                self._spoke(message)
            case events.ModelReply():
                self._replied(message)
            case Signal():
                self._read(message)
            case SensePlan():
                self.sightings.follow(message)
            case RuleTable():
                self._adopt(message)
            case Run():
                self.run = message
            case events.Attention():
                self.attention = message
            case events.Today():
                self.today = message
            case Safety():
                self._made_safe(message)
            case Review(t, subject, accepted, text):
                self.reviews += 1
                row = Row(Lane.SYSTEM, t, "Learning", subject, text, "good" * accepted)
                self.activity.add(row, "fitted" if subject == "tripwire" else None, CHATTER_S)

    def forget_gauges(self) -> None:
        """For when observations have not been followed."""
        self.traces.forget()

    def source(self, name: str) -> Source | None:
        return next((it for it in self.run.sources if it.name == name), None)

    def _fired(self, outcome: Outcome) -> None:
        command = outcome.command
        if command.rule in self.firings or len(self.firings) < MAX_RULE_NAMES:
            firings = self.firings[command.rule]
            firings.fired += 1
            firings.performed += outcome.executed
            firings.last_t = command.t
        if (rule := self._rules.get(command.rule)) and (watch := guarded_by(rule)):
            # These fire whenever something moves, and would bury the user's own rules.
            row = Row(Lane.SIGNAL, command.t, "Tripwire", f"Woke Glance for \u201c{watch}\u201d")
            self.activity.add(row, ("tripwire", watch), CHATTER_S)
            return
        who = f"rule {command.rule}" if command.rule else f"from {command.origin}"
        fate = "performed" if outcome.executed else f"not performed: {outcome.reason}"
        label, tone = "Reflex" if command.rule else "Command", "good" * outcome.executed
        row = Row(Lane.REFLEX, command.t, label, command.clx, f"{who} \u00b7 {fate}", tone)
        like = ("command", who if command.rule else command.clx, outcome.executed)
        self.activity.add(row, like, REFLEX_REPEAT_S)

    def _glanced(self, percept: events.Percept) -> None:
        before, self.percept = self.percept, percept
        if percept.escalate or (before and (before.escalate or before.watches != percept.watches)):
            self.activity.close("glance")
        notes = [f"met: {', '.join(percept.watches)}"] if percept.watches else []
        notes += [f"salience {percept.salience:.2f}", *["escalated"] * percept.escalate]
        row = Row(Lane.GLANCE, percept.t, "Glance", percept.summary, " \u00b7 ".join(notes))
        self.activity.add(row, "glance", math.inf)

    def _spoke(self, said: events.Utterance) -> None:
        self.alerts[said.watch] += 1
        if not said.severity:  # else it is an incident, which the history has
            row = Row(Lane.SYSTEM, said.t, "Said", said.text, said.reason)
            self.activity.add(row, ("said", said.text), REFLEX_REPEAT_S)

    def _replied(self, reply: events.ModelReply) -> None:
        calls = self.calls[reply.role]
        calls.backend, calls.error = reply.backend, reply.error
        calls.calls += 1
        calls.failed += bool(reply.error)
        calls.tokens += reply.answer.tokens_in + reply.answer.tokens_out
        if not reply.error:
            calls.latencies_s.append(reply.latency_s)

    def _read(self, signal: Signal) -> None:
        self.sightings.add(signal)
        if sightings.is_shown(signal):
            row = Row(Lane.SIGNAL, signal.t, signal.tag, sightings.in_words(signal), signal.source)
            self.activity.add(row)

    def _adopt(self, table: RuleTable) -> None:
        self.table, self.table_version = parse_table(table.files), table.version
        self._rules = {rule.name: rule for rule in self.table.rules}
        self.traces.follow(self.table, self.now, self.revision)
        if table.version > 1:
            title = f"The rule table was reloaded, as version {table.version}"
            self.activity.add(Row(Lane.SYSTEM, self.now, "Rules", title), "rules", CHATTER_S)

    def _made_safe(self, safety: Safety) -> None:
        self.safety = safety
        if safety.stopped:
            row = Row(Lane.SYSTEM, self.now, "Safety", "Stopped", "input is refused", "bad")
        elif safety.armed:
            row = Row(Lane.SYSTEM, self.now, "Safety", "Armed", "input is performed", "warn")
        else:
            row = Row(Lane.SYSTEM, self.now, "Safety", "Resumed", "still disarmed")
        self.activity.add(row)
