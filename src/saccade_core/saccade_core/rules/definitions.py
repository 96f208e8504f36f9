"""A rule table as text (`RuleTable`) and parsed (`Table`). Tables that mean the same are equal."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from saccade_core import clx
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.incidents import Severity
from saccade_core.observations import INPUT_KINDS, Kind, Probe
from saccade_core.rules.expressions import (
    RELATIONS,
    Expression,
    Literal,
    Operation,
    Reference,
    meaning,
    parts,
    text_of,
    timed_parts,
    window_s,
)

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1_000_000
MAX_RULES = 2_000
MAX_GAUGES = 2_000
MAX_NESTING = 8

DEFAULT_TOLERANCE = 40
DEFAULT_WITHIN_S = 2.0

BOX_KINDS = frozenset({Kind.TEXT, Kind.OBJECT, Kind.TEMPLATE})
BOX_PLACEHOLDERS = ("cx", "cy")
MENTION_PLACEHOLDERS = ("name", "message")
SHARE_KINDS = frozenset({Kind.COLOR, Kind.DARK, Kind.CHANGE})

COMPARISONS: Mapping[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": lambda value, threshold: value < threshold or value > threshold,  # false for NaN
}
_MIRRORED = str.maketrans("<>", "><")


class State(StrEnum):
    """Where a learned rule stands. A retired one has left the table."""

    SHADOW = "shadow"  # its firings are logged, and nothing more
    LIVE = "live"
    SUSPENDED = "suspended"


@dataclass(frozen=True, slots=True)
class RuleFile:
    path: str
    text: str


@dataclass(frozen=True, slots=True)
class RuleTable:
    """One version of the table, as the text that travels between nodes and into bags."""

    version: int
    files: tuple[RuleFile, ...]
    velocities: tuple[str, ...] = ()  # the ROS outputs that stop the robot when all values are 0
    keeps_digits: bool = True  # of a small number in text; bags of format 1 rounded it


class Place(NamedTuple):
    path: str
    line: int
    column: int = 0  # from 1, where it is known

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" + f":{self.column}" * bool(self.column)

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self}: {cause}")


@dataclass(frozen=True, slots=True)
class Gauge:
    """A named measurement. An event is one too: it is named for its key, and reads 1 or 0.

    The expression of a trigger or a placeholder is one without a name.
    """

    name: str
    probe: Probe
    place: Place = field(compare=False)
    region_place: Place = field(compare=False)
    template: str = field(default="", compare=False)  # its path as written; the probe's is joined
    expression: Expression | None = None

    @classmethod
    def of(cls, expression: Expression, place: Place, name: str = "") -> "Gauge":
        probe = Probe(Kind.EXPRESSION, text=text_of(expression))
        return cls(name, probe, place, place, expression=expression)

    @property
    def label(self) -> str:
        return self.name or self.probe.text


@dataclass(frozen=True, slots=True)
class Condition:
    gauge: Gauge
    comparison: str  # a key of COMPARISONS
    threshold: float
    place: Place = field(compare=False)
    as_percentage: bool = field(default=False, compare=False)

    @property
    def expression(self) -> Expression:
        """It gives 1, 0 or NaN."""
        if not self.gauge.name and isinstance(self.gauge.expression, Operation):
            return self.gauge.expression
        return Operation(self.comparison, (Reference(self.gauge), Literal(self.threshold)))

    @property
    def comparisons(self) -> list["Condition"]:
        """Each of a measured gauge with a number that it makes."""
        if not self.gauge.expression:
            return [self]
        found = []
        for part in parts(self.gauge.expression):
            match part:
                case Operation(name, (Reference(gauge), Literal(value, text))) if name in RELATIONS:
                    found.append(Condition(gauge, name, value, self.place, text.endswith("%")))
                case Operation(name, (Literal(value, text), Reference(gauge))) if name in RELATIONS:
                    name = name.translate(_MIRRORED)
                    found.append(Condition(gauge, name, value, self.place, text.endswith("%")))
        return [it for it in found if not it.gauge.expression]


@dataclass(frozen=True, slots=True)
class Expectation:
    """The outcome that counts as success. With no conditions, it is that the trigger clears."""

    conditions: tuple[Condition, ...]
    within_s: float = DEFAULT_WITHIN_S


@dataclass(frozen=True, slots=True)
class Action:
    text: str  # in normal form
    script: clx.Script = field(compare=False)
    place: Place = field(compare=False)
    placeholders: frozenset[str] = field(compare=False)
    probes: tuple[Probe, ...] = field(compare=False)  # for `wf` and `scan`, while they run
    devices: frozenset[str] = field(compare=False)
    spoken: frozenset[str] = field(compare=False)  # the placeholders that stand only in `v` text
    speaks: bool = field(compare=False)
    gauges: tuple[Gauge, ...] = ()  # each fills the placeholder that is its label
    doubts: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(
        cls,
        script: clx.Script,
        place: Place,
        gauges: tuple[Gauge, ...] = (),
        doubts: tuple[str, ...] = (),
    ) -> "Action":
        placeholders = clx.placeholders_in(script)
        return cls(
            clx.render(script),
            script,
            place,
            placeholders,
            clx.probes(script),
            clx.devices(script),
            placeholders and placeholders - clx.placeholders_in(script, in_speech=False),
            "v" in clx.verbs(script, into_scans=False),
            gauges,
            doubts,
        )


@dataclass(frozen=True)
class Rule:
    name: str  # in commands: its id, else its position from 1
    trigger: tuple[Condition, ...]
    action: Action
    id: str = ""
    hold_s: float = 0.0
    cooldown_s: float = 0.0
    repeat_s: float = 0.0  # 0: once per edge
    priority: int = 0
    enabled: bool = True
    origin: Origin = Origin.USER
    state: State = State.LIVE
    expect: Expectation | None = None
    confidence: float | None = None
    note: str = ""
    repeats_each_reading: bool = False
    severity: Severity = Severity.WARNING
    proposed_by: str = ""  # of a learned rule that only a person may make live

    @cached_property
    def acts_as(self) -> Origin:
        """What an assistant has proposed and a person has approved is that person's."""
        return Origin.USER if self.proposed_by and self.state is State.LIVE else self.origin

    @cached_property
    def identity(self) -> str:
        """Equal for one that has only moved, or has another note, severity or expectation."""
        trigger = [meaning(each.expression) for each in self.trigger]
        action = self.action.text, [meaning(Reference(it)) for it in self.action.gauges]
        timing = self.hold_s, self.cooldown_s, self.repeat_s, self.repeats_each_reading
        return repr((self.id, trigger, action, timing, self.priority, self.origin, self.state))

    @cached_property
    def by_input(self) -> bool:
        return any(each.gauge.probe.kind in INPUT_KINDS for each in self.trigger)

    @cached_property
    def guards(self) -> tuple[str, Probe] | None:
        """If it is a tripwire: its watch, and the change that makes it look."""
        probes = [each.gauge.probe for each in self.trigger]
        watches = [probe.text for probe in probes if probe.kind is Kind.WATCH]
        changes = [probe for probe in probes if probe.kind is Kind.CHANGE and probe.text]
        is_tripwire = len(probes) == 2 and watches and changes and self.action.text == "look"
        return (watches[0], changes[0]) if is_tripwire else None

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """Those of the trigger, then those of the expectation."""
        return self.trigger + (self.expect.conditions if self.expect else ())

    @cached_property
    def inputs(self) -> tuple[Gauge, ...]:
        """What its trigger compares and its placeholders hold."""
        return (*(it.gauge for it in self.trigger), *self.action.gauges)

    @cached_property
    def gauges(self) -> tuple[Gauge, ...]:
        """All with a name that it reads, for its expectation and within expressions too."""
        return named_in((*(it.gauge for it in self.conditions), *self.action.gauges))

    @property
    def measured(self) -> tuple[Gauge, ...]:
        return tuple(it for it in self.gauges if not it.expression)

    @property
    def window_s(self) -> float:
        """Its longest."""
        timed = (part for it in self.inputs for part in timed_parts(Reference(it)))
        return max(map(window_s, timed), default=0.0)


@dataclass(frozen=True)
class Table:
    gauges: tuple[Gauge, ...] = ()  # by name
    rules: tuple[Rule, ...] = ()  # as written, disabled ones too
    warnings: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def enabled_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.enabled and rule.state != State.SUSPENDED)

    @cached_property
    def probes(self) -> tuple[Probe, ...]:
        """What the enabled rules need measured all the time, for their triggers and outcomes."""
        return distinct(it.probe for rule in self.enabled_rules for it in rule.measured)

    @cached_property
    def action_probes(self) -> tuple[Probe, ...]:
        """What their `wf` and `scan` statements need, but only while they run."""
        return distinct(probe for rule in self.enabled_rules for probe in rule.action.probes)

    @cached_property
    def devices(self) -> frozenset[str]:
        live = (rule for rule in self.enabled_rules if rule.state is State.LIVE)
        return frozenset().union(*(rule.action.devices for rule in live))


def distinct(probes: Iterable[Probe]) -> tuple[Probe, ...]:
    return tuple({probe.key: probe for probe in probes}.values())


def named_in(gauges: Iterable[Gauge]) -> tuple[Gauge, ...]:
    """Of those and of all that their expressions read, the ones that have a name."""
    found = (
        it.gauge for own in gauges for it in parts(Reference(own)) if isinstance(it, Reference)
    )
    named = (it for it in found if it.name and it.name not in BOX_PLACEHOLDERS)
    return tuple({(it.name, it.probe.key): it for it in named}.values())


def measured_in(gauges: Iterable[Gauge]) -> tuple[Gauge, ...]:
    return tuple(it for it in named_in(gauges) if not it.expression)


def probes_of(gauges: Iterable[Gauge]) -> tuple[Probe, ...]:
    return distinct(it.probe for it in measured_in(gauges))


def box_probe(name: str) -> Probe:
    """`cx` and `cy` are read like gauges, whose values a rule sets as it fires."""
    return Probe(Kind.EXPRESSION, text=name)
