"""Where rules fire: observations in, commands out. Time comes only from the observations."""

import math
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter, itemgetter

from saccade_core import clx
from saccade_core.carryover import Carryover
from saccade_core.commands import Command, RuleHold, Scan
from saccade_core.errors import BadInput
from saccade_core.observations import TALLY, Kind, Observation, Probe, ProbeKey, Reading, Source
from saccade_core.rules.definitions import (
    Action,
    Condition,
    Gauge,
    Place,
    Rule,
    RuleTable,
    State,
    Table,
)
from saccade_core.rules.describing import described
from saccade_core.rules.devices import MAX_DEVICES, device_of, for_each_device, status_probe
from saccade_core.rules.expressions import Reference, keys_read
from saccade_core.rules.filling import placeholder_values
from saccade_core.rules.gauge_values import GaugeValues, ProbeValue
from saccade_core.rules.histories import ROUNDING_S
from saccade_core.rules.parsing.rule import SCAN_PREFIX
from saccade_core.rules.parsing.table import parse_table
from saccade_core.rules.parsing.values import cause_of
from saccade_core.rules.rule_state import RuleState, final_zeroes
from saccade_core.rules.thinning import repeat_keys
from saccade_core.rules.warnings import no_share, taken_for_shares

MAX_SCANS = 64
HELD, COOL = "held ", "cool "  # before a rule's name, in a carryover
DEVICE_MARK = "\n"  # after it, and before the device whose copy of the rule is meant


class Reflexes:
    """Fires each rule once per rising edge of its trigger.

    An unknown trigger starts nothing. It ends a rule too, unless that holds a velocity at zero.
    """

    def __init__(self, sources: tuple[Source, ...] = (), *, describes_all: bool = False) -> None:
        """With `describes_all` each command has its values, and not only one that speaks."""
        self._describes_all = describes_all
        self.sources = sources  # for the place of each monitor; may be set at any time
        self.probes: tuple[Probe, ...] = ()  # what the table and the scans need measured
        self.devices: frozenset[str] = frozenset()  # the effectors that they use
        self.table = Table()
        self._velocities: tuple[str, ...] = ()
        self._keeps_digits = True
        self._holds: dict[RuleState, RuleHold] = {}  # what `holding` gives
        self._scans: dict[str, Rule] = {}
        self._faulty: dict[ProbeKey, list[str]] = {}  # devices that have met a `diagnostics` probe
        self._reflexes: list[RuleState] = []
        self._values = GaugeValues()
        self._shares: dict[ProbeKey, Condition] = {}  # until one has read over 1
        self._watches_statuses = False
        self._timers: dict[RuleState, float] = {}  # the end of a hold, or the next repeat
        self._checks: dict[RuleState, float] = {}  # when time alone may have changed a trigger
        self._unjudged: list[RuleState] = []  # new since the last observation, and perhaps true
        self._ended: list[RuleState] = []  # among those, the ones that have become false
        self._t = 0.0
        self._spent: dict[str, float] = {}  # what `carryover` gives
        self._warnings: dict[str, str] = {}  # by rule, so that they cannot pile up

    @property
    def due(self) -> float | None:
        """The next time at which an observation, if only a tick, is needed."""
        if self._unjudged:
            return self._t
        due = min(self._timers.values(), default=None)
        return min(self.next_check, math.inf if due is None else due) if self._checks else due

    @property
    def next_check(self) -> float:
        """When time alone may next change an expression. `due` takes it in."""
        return min(self._checks.values(), default=math.inf)

    @property
    def standing(self) -> Observation:
        """All readings, as of the last observation."""
        signals = self._values.signals.items()
        return Observation(self._values.t, tuple(Reading(key, it.value) for key, it in signals))

    @property
    def holding(self) -> tuple[RuleHold, ...]:
        """The rules with a `ros` statement that hold, are unknown, or fired in the last step."""
        holds = self._holds.values()
        if self._faulty:  # a rule holds if it does for any device
            return tuple({it.name: it for it in sorted(holds, key=attrgetter("holds"))}.values())
        return tuple(holds)

    def step(self, event: Observation | RuleTable | Scan | Carryover) -> list[Command]:
        """The commands that are due, highest priority first.

        A table that does not parse raises `BadInput` and changes nothing.
        """
        if isinstance(event, Observation):
            return self._observe(event)
        if isinstance(event, Carryover):
            self._resume(event.numbers())
            return []
        if isinstance(event, RuleTable):
            self.table, self._velocities = parse_table(event.files), event.velocities
            self._keeps_digits = event.keeps_digits
            self._shares = taken_for_shares(self.table.enabled_rules)
        else:
            self._scan(event)
        self._rebuild()
        return []

    def carryover(self) -> dict[str, float]:
        """Of each rule that has fired: its next repeat while it is held, and its cooldown's end."""
        return self._spent

    def _resume(self, spent: dict[str, float]) -> None:
        for name, _, device in (it.partition(DEVICE_MARK) for it in spent):
            for rule in self.table.enabled_rules if device else ():
                if name in (HELD + rule.name, COOL + rule.name) and (probe := status_probe(rule)):
                    self._add_device(probe.key, device)
        for reflex in self._reflexes:
            name = reflex.name
            reflex.cool_at = spent.get(COOL + name, -math.inf)
            reflex.resumes_at = spent.get(HELD + name)
            if reflex.resumes_at is not None:
                reflex.fired = True
                reflex.zeroes = final_zeroes(reflex.rule.action.script, self._velocities)
                if reflex.zeroes:  # a brake does not wait for its gauges
                    self._hold_again(reflex)
                self._note_hold(reflex)
        self._spent = spent

    def _hold_again(self, reflex: RuleState) -> None:
        if reflex.rule.repeat_s and reflex.resumes_at is not None and reflex.resumes_at < math.inf:
            self._timers[reflex] = reflex.resumes_at
        reflex.held, reflex.resumes_at = True, None

    def _note_hold(self, reflex: RuleState) -> None:
        if "ros" in reflex.rule.action.devices and reflex.rule.state is State.LIVE:
            if not (reflex.fired or reflex in self._holds or reflex.is_undecided()):
                return  # or the actuator would be told of it, ahead of another rule's command
            state = self._holds[reflex] = reflex.state()
            if not (state.holds or state.unknown):
                self._ended.append(reflex)

    def _forget_ended(self) -> None:
        """A step late, so that a rule that holds for an instant acts with its priority."""
        for reflex in self._ended:
            if (state := self._holds.get(reflex)) and not (state.holds or state.unknown):
                del self._holds[reflex]
        self._ended.clear()

    def take_warnings(self) -> list[str]:
        """The firings and scans that were dropped since the last call, and shares over 1."""
        warnings, self._warnings = self._warnings, {}
        return list(warnings.values())

    def _observe(self, seen: Observation) -> list[Command]:
        values = self._values
        self._t = values.t = seen.t
        self._forget_ended()
        readings = self._with_devices(seen.readings) if self._watches_statuses else seen.readings
        fired: list[tuple[int, Command]] = []
        touched, self._unjudged = self._unjudged, []
        if self._checks:
            touched += [it for it, due in self._checks.items() if due <= seen.t + ROUNDING_S]
        repeating: list[RuleState] = []
        changed: set[ProbeValue] = set()
        for reading in readings:
            signal = values.signals.get(reading.probe)
            if signal is None:
                continue
            if signal.value != reading.value:
                if signal in changed:  # a pulse within one observation is still an edge
                    fired += self._decide(touched, repeating)
                    touched, repeating, changed = [], [], set()
                changed.add(signal)
                if signal.repeaters and _is_news(reading, signal.value):
                    repeating += signal.repeaters
                signal.value = reading.value
                touched += signal.readers
                values.stale += signal.histories
                if self._shares and reading.value > 1:
                    self._warn_if_share(reading)
            signal.box = reading.box
            if reading.mention:
                signal.mention = reading.mention
        fired += self._decide(touched, repeating)
        fired.sort(key=itemgetter(0))
        return [command for _, command in fired]

    def _decide(
        self, touched: list[RuleState], repeating: list[RuleState]
    ) -> list[tuple[int, Command]]:
        if self._values.stale:
            self._values.settle()
        self._judge(dict.fromkeys(touched) if len(touched) > 1 else touched)
        for reflex in repeating:
            if reflex.held:
                self._timers.setdefault(reflex, self._t)  # unless its hold is still running
        return self._fire_due()

    def _warn_if_share(self, reading: Reading) -> None:
        if condition := self._shares.pop(reading.probe, None):
            self._warnings[f"gauge {condition.gauge.name}"] = no_share(condition, reading.value)

    def _with_devices(self, readings: tuple[Reading, ...]) -> tuple[Reading, ...]:
        """Takes up each new faulty device. If no status matches, that of no device does."""
        mended = []
        for reading in readings:
            if reading.probe.kind is not Kind.DIAGNOSTIC:
                continue
            key, device = reading.probe.of_device(""), reading.probe.device
            if device and reading.value == 1 and reading.probe not in self._values.signals:
                self._add_device(key, device)
            elif not device and reading.value == 0:
                mended += [Reading(key.of_device(it), 0.0) for it in self._faulty.get(key, ())]
        return (*readings, *mended)

    def _add_device(self, key: ProbeKey, device: str) -> None:
        if key not in self._values.signals or device in self._faulty.get(key, ()):
            return
        devices = self._faulty.setdefault(key, [])
        if len(devices) >= MAX_DEVICES:
            values = (
                self._values.signals.get(key.of_device(it), ProbeValue()).value for it in devices
            )
            if (mended := next((n for n, it in enumerate(values) if it != 1), None)) is None:
                return
            del devices[mended]
        devices.append(device)
        self._rebuild()

    def _judge(self, reflexes: Iterable[RuleState]) -> None:
        """A rising edge starts the rule's hold, however short, and a falling one ends its timer."""
        for reflex in reflexes:
            if reflex.computed:
                self._compute(reflex)
            if reflex.resumes_at is not None:
                if not reflex.is_known():
                    continue
                self._hold_again(reflex)
            if reflex.holds() != reflex.held and not (reflex.zeroes and reflex.is_undecided()):
                reflex.held = not reflex.held
                if reflex.held:
                    self._timers[reflex] = self._t + reflex.rule.hold_s
                else:
                    reflex.fired, reflex.zeroes = False, ()
                    self._timers.pop(reflex, None)
                    self._spent.pop(HELD + reflex.name, None)
            self._note_hold(reflex)

    def _compute(self, reflex: RuleState) -> None:
        reflex.compute(self._t)
        if reflex.forecast and (due := reflex.forecast.next_check(self._t)) < math.inf:
            self._checks[reflex] = due
        else:
            self._checks.pop(reflex, None)

    def _fire_due(self) -> list[tuple[int, Command]]:
        """Commands with their ranks."""
        fired = []
        now = self._t + ROUNDING_S
        for reflex in [reflex for reflex, due in self._timers.items() if due <= now]:
            due = self._timers.pop(reflex)
            if reflex.take_turn(self._t) and (command := self._fire(reflex)):
                fired.append((reflex.rank, command))
            if reflex.rule.repeat_s:
                self._timers[reflex] = reflex.next_repeat(due, self._t)
            self._spent[HELD + reflex.name] = self._timers.get(reflex, math.inf)
            if reflex.rule.cooldown_s:
                self._spent[COOL + reflex.name] = reflex.cool_at
        return fired

    def _fire(self, reflex: RuleState) -> Command | None:
        rule = reflex.rule
        script, text = rule.action.script, rule.action.text
        if reflex.zeroes and reflex.is_undecided():
            script = reflex.zeroes  # and nothing else of its action
            text = clx.render(script)
        elif rule.action.placeholders:
            try:
                if (found := placeholder_values(rule, self._values, self.sources)) is None:
                    return None
                script = clx.fill(script, found, keep_digits=self._keeps_digits)
            except BadInput as error:
                cause = f"rule {rule.name} did not act: {cause_of(error)}"
                self._warnings[rule.name] = f"{rule.action.place}: {cause}"
                return None
            text = clx.render(script)
        if "ros" in rule.action.devices:
            reflex.fired, reflex.zeroes = True, final_zeroes(script, self._velocities)
            self._note_hold(reflex)
        shadow = rule.state is State.SHADOW
        command = Command(self._t, text, rule.acts_as, rule.name, rule.by_input, shadow)
        if rule.action.speaks or self._describes_all:
            return described(command, rule, self._values, self.sources)
        return command

    def _scan(self, scan: Scan) -> None:
        if not scan.clx:
            if scan.id == "all":
                self._scans.clear()
            self._scans.pop(scan.id, None)
        elif scan.id in self._scans or len(self._scans) < MAX_SCANS:
            self._scans[scan.id] = _rule_of(scan)
        else:
            cause = f"{MAX_SCANS} are running already: end some with scan_stop"
            self._warnings[SCAN_PREFIX] = f"scan {scan.id} was refused, as {cause}"

    def _rebuild(self) -> None:
        """Index the rules by probe. A rule that was here before, and its signals, carry on."""
        running = Table(rules=(*self.table.enabled_rules, *self._scans.values()))
        self.probes, self.devices = running.probes, running.devices
        keys = [probe.key for probe in self.probes]
        self._watches_statuses = any(map(status_probe, running.rules))
        self._faulty = {key: it for key, it in self._faulty.items() if key in keys}
        keys += [key.of_device(it) for key, its in self._faulty.items() for it in its]
        rules = for_each_device(running.rules, self._faulty)
        keys += [key for rule in running.rules for key in repeat_keys(rule)]
        self._values.follow((it for rule in running.rules for it in rule.inputs), keys)
        signals = self._values.signals
        earlier: defaultdict[str, list[RuleState]] = defaultdict(list)  # twins have one identity
        for reflex in reversed(self._reflexes):
            earlier[reflex.rule.identity].append(reflex)
        self._reflexes = []
        for rank, rule in enumerate(sorted(rules, key=lambda rule: -rule.priority)):
            twins = earlier[rule.identity]
            reflex = twins.pop() if twins else RuleState(rule)
            reflex.bind(rule, self._values)
            reflex.rank = rank
            reflex.name = DEVICE_MARK.join(filter(None, (rule.name, device_of(rule))))
            self._reflexes.append(reflex)
            read = (key for it in rule.trigger for key in keys_read(Reference(it.gauge)))
            for key in dict.fromkeys(read):
                signals[key].readers.append(reflex)
            for key in repeat_keys(rule):
                signals[key].repeaters.append(reflex)
        self._checks = {}
        self._timers = {each: self._timers[each] for each in self._reflexes if each in self._timers}
        kept = {HELD + it.name for it in self._reflexes if it.held or it.resumes_at}
        kept |= {COOL + it.name for it in self._reflexes if it.cool_at > self._t}
        self._spent = {name: t for name, t in self._spent.items() if name in kept}
        self._holds = {}
        for reflex in self._reflexes:
            self._note_hold(reflex)
        self._unjudged = [
            it for it in self._reflexes if it.computed or (it.holds() and not it.held)
        ]


def _is_news(reading: Reading, before: float) -> bool:
    """A count's first value stands for no message, nor does its fall when capture restarts."""
    if reading.probe.device == TALLY:
        return reading.value > before
    return not math.isnan(reading.value)


def _rule_of(scan: Scan) -> Rule:
    statement = _statement_of(scan)
    name, place = SCAN_PREFIX + scan.id, Place(f"scan {scan.id}", 1)
    trigger = Condition(Gauge(name, statement.probe, place, place), ">", statement.more_than, place)
    action = Action.of(statement.body, place)
    return Rule(name, (trigger,), action, name, cooldown_s=statement.cooldown_s, origin=scan.origin)


def _statement_of(scan: Scan) -> clx.ScanStatement:
    match clx.parse(scan.clx):
        case [clx.ScanStatement() as statement]:
            return statement
    raise BadInput(f"scan {scan.id} should be one scan statement")
