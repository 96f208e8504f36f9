"""What is known of a run, from its messages. The page feeds it live, and the report from a bag."""

import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from saccade.graph.messages import Fault, Phase, Run, Safety
from saccade.web import sightings
from saccade.web.frame_buffer import FrameBuffer
from saccade.web.timeline import Escalation, Lane, Row, Timeline
from saccade.web.traces import Trace
from saccade_core.acting import Outcome
from saccade_core.attention import events
from saccade_core.attention.cases import cases_of
from saccade_core.commands import Origin
from saccade_core.learning.events import Review
from saccade_core.observations import Observation, ProbeKey, Reading, Source, source_of
from saccade_core.rules import Rule, RuleTable, Table, parse_table
from saccade_core.senses.events import SensePlan, Signal

REFLEX_REPEAT_S = 2.0
WARNING_REPEAT_S = 600.0
CHATTER_S = 60.0  # within which the agent's own housekeeping shares a row
CONTEXT_S = 30.0  # the signal lines that bear on an escalation, as for Focus
CONTEXT_LINES = 8
WAITING_ESCALATIONS = 64
LATENCIES_KEPT = 100
MAX_RULE_NAMES = 10_000  # each `scan` brings one of its own


@dataclass
class Firings:
    fired: int = 0
    performed: int = 0
    last_t: float = 0.0


@dataclass
class Calls:
    backend: str = ""
    calls: int = 0
    failed: int = 0
    tokens: int = 0
    error: str = ""  # of the latest
    latencies_s: deque[float] = field(default_factory=lambda: deque(maxlen=LATENCIES_KEPT))


class RunState:
    """All that it holds is bounded. With `whole`, each gauge's plot spans the run."""

    def __init__(self, rows_per_lane: int, clip_bytes: int, *, whole: bool) -> None:
        self.revision = 0  # counts the messages, so that a reader can ask for what is new
        self.now = 0.0
        self.run = Run(Phase.STARTING)
        self.safety = Safety(armed=False, stopped=False)
        self.attention = events.Attention()
        self.today: events.Today | None = None
        self.table = Table()
        self.table_version = self.reviews = 0
        self.percept: events.Percept | None = None
        self.timeline = Timeline(rows_per_lane)
        self.frame_buffer = FrameBuffer(clip_bytes)
        self.sightings = sightings.Sightings()
        self.readings: dict[ProbeKey, Reading] = {}
        self.traces: dict[ProbeKey, Trace] = {}
        self.firings: dict[str, Firings] = defaultdict(Firings)
        self.calls: dict[str, Calls] = defaultdict(Calls)
        self.alerts: Counter[str] = Counter()  # by watch
        self._whole = whole
        self._rules: dict[str, Rule] = {}
        self._waiting: deque[Escalation] = deque(maxlen=WAITING_ESCALATIONS)

    def take(self, message: object) -> None:
        self.revision += 1
        match message:
            case events.Tick(t):
                self.now = max(self.now, t)
            case events.Frame():
                self.frame_buffer.add(message)
            case Observation(t, readings):
                for reading in readings:
                    self.readings[reading.probe] = reading
                    if trace := self.traces.get(reading.probe):
                        trace.add(t, reading.value, self.revision)
            case Outcome():
                self._fired(message)
            case events.Percept():
                self._glanced(message)
            case events.Decision(t, speak, text, reason, watch) if not (speak and text):
                title = f"Stayed quiet on \u201c{watch}\u201d" if watch else "Stayed quiet"
                self._judged(Row(Lane.DECISION, t, "Decision", title, reason, watch=watch), "")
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
                self._add(row, "fitted" if subject == "tripwire" else None, CHATTER_S)
            case Fault(text):
                row = Row(Lane.SYSTEM, self.now, "Warning", text, tone="warn")
                self._add(row, ("warning", text), WARNING_REPEAT_S)

    def touch(self, row: Row) -> None:
        """Readers are to get this row again."""
        row.revision = self.revision = self.revision + 1

    def forget_gauges(self) -> None:
        """For when observations have not been followed."""
        self.readings.clear()
        self.traces = {key: Trace(whole=self._whole) for key in self.traces}

    def source(self, name: str) -> Source | None:
        return next((it for it in self.run.sources if it.name == name), None)

    def _add(self, row: Row, like: object = None, within_s: float = 0.0) -> Row:
        return self.timeline.add(row, self.revision, like, within_s)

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
            self._add(row, ("tripwire", watch), CHATTER_S)
            return
        who = f"rule {command.rule}" if command.rule else f"from {command.origin}"
        fate = "performed" if outcome.executed else f"not performed: {outcome.reason}"
        label, tone = "Reflex" if command.rule else "Command", "good" * outcome.executed
        row = Row(Lane.REFLEX, command.t, label, command.clx, f"{who} \u00b7 {fate}", tone)
        like = ("command", who if command.rule else command.clx, outcome.executed)
        if self._add(row, like, REFLEX_REPEAT_S) is row and (source := self._seen_by(command.rule)):
            row.clip = self.frame_buffer.around(source, command.t)

    def _seen_by(self, rule_name: str) -> str:
        """The source whose picture best shows why a rule fired."""
        rule = self._rules.get(rule_name)
        served = (source_of(it.probe, self.run.sources) for it in (rule.measured if rule else ()))
        return next((it.name for it in (*served, *self.run.sources) if it and it.width), "")

    def _glanced(self, percept: events.Percept) -> None:
        before, self.percept = self.percept, percept
        if percept.escalate or (before and (before.escalate or before.watches != percept.watches)):
            self.timeline.close("glance")
        notes = [f"met: {', '.join(percept.watches)}"] if percept.watches else []
        notes += [f"salience {percept.salience:.2f}", *["escalated"] * percept.escalate]
        row = Row(Lane.GLANCE, percept.t, "Glance", percept.summary, " \u00b7 ".join(notes))
        row.local_only = percept.local_only
        self._add(row, "glance", math.inf)
        for escalation in self._escalations(percept) if percept.escalate else ():
            row.clip = row.clip or escalation.clip
            # Topics keep no order among themselves, so Focus's word may be here already.
            last = (it for lane in (Lane.ALERT, Lane.DECISION) for it in self._last_of(lane))
            if judged := next((it for it in last if _awaits(it, escalation)), None):
                self._link(judged, escalation)
            else:
                self._waiting.append(escalation)

    def _last_of(self, lane: Lane) -> list[Row]:
        return list(self.timeline.lanes[lane])[-WAITING_ESCALATIONS:]

    def _escalations(self, percept: events.Percept) -> list[Escalation]:
        lines = tuple(it for it in self.sightings.recent if it.t >= percept.t - CONTEXT_S)
        found = []
        for case in cases_of(percept):
            shot = case.shots[-1] if case.shots else None
            clip = self.frame_buffer.around(shot.source, percept.t, shot.t) if shot else None
            words = (case.question and case.question.text) or case.watch
            about = case.watch, words, case.score, shot.region if shot else None
            found.append(Escalation(percept, *about, lines[-CONTEXT_LINES:], clip))
        return found

    def _spoke(self, said: events.Utterance) -> None:
        row = Row(Lane.ALERT, said.t, "Alert", said.text, said.reason, watch=said.watch)
        row.local_only = said.local_only
        if said.unconfirmed:
            row.label, row.tone = "Unconfirmed", "warn"
        self.alerts[said.watch] += 1
        if said.watch or said.reason or said.snapshot:
            self._judged(row, events.digest_of(said.snapshot))
        else:
            row.label, row.detail = "Said", "a rule or a script asked for these words"
            if self._add(row, ("said", said.text), REFLEX_REPEAT_S) is row and self._seen_by(""):
                row.clip = self.frame_buffer.around(self._seen_by(""), said.t)

    def _judged(self, row: Row, digest: str) -> None:
        """Focus takes escalations in their order, and an alert's snapshot names its own."""
        self._add(row)
        fitting = [it for it in self._waiting if _awaits(row, it)]
        shown = [it for it in fitting if any(shot.digest == digest for shot in it.percept.shots)]
        if escalation := next(iter(shown or fitting), None):
            self._waiting.remove(escalation)
            self._link(row, escalation)

    def _link(self, row: Row, escalation: Escalation) -> None:
        row.escalation, row.clip, row.revision = escalation, escalation.clip, self.revision
        row.local_only |= escalation.percept.local_only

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
            row.local_only = signal.local_only
            self._add(row)

    def _adopt(self, table: RuleTable) -> None:
        self.table, self.table_version = parse_table(table.files), table.version
        self._rules = {rule.name: rule for rule in self.table.rules}
        keys = [probe.key for probe in self.table.probes]
        self.readings = {key: self.readings[key] for key in keys if key in self.readings}
        self.traces = {key: self.traces.get(key) or Trace(whole=self._whole) for key in keys}
        for key, reading in self.readings.items():  # one may have overtaken its table
            self.traces[key].add(self.now, reading.value, self.revision)
        if table.version > 1:
            title = f"The rule table was reloaded, as version {table.version}"
            self._add(Row(Lane.SYSTEM, self.now, "Rules", title), "rules", CHATTER_S)

    def _made_safe(self, safety: Safety) -> None:
        self.safety = safety
        if safety.stopped:
            row = Row(Lane.SYSTEM, self.now, "Safety", "Stopped", "input is refused", "bad")
        elif safety.armed:
            row = Row(Lane.SYSTEM, self.now, "Safety", "Armed", "input is performed", "warn")
        else:
            row = Row(Lane.SYSTEM, self.now, "Safety", "Resumed", "still disarmed")
        self._add(row)


def guarded_by(rule: Rule) -> str:
    """The watch, if it is a tripwire that Reflect fitted."""
    return rule.guards[0] if rule.guards and rule.origin is Origin.LEARNED else ""


def _awaits(row: Row, escalation: Escalation) -> bool:
    is_open = row.escalation is None and row.label != "Said"
    return is_open and row.watch == escalation.watch and row.t >= escalation.percept.t
