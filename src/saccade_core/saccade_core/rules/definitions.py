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
from saccade_core.observations import INPUT_KINDS, Kind, Probe

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1_000_000
MAX_RULES = 2_000
MAX_GAUGES = 2_000
MAX_NESTING = 8

DEFAULT_TOLERANCE = 40
DEFAULT_WITHIN_S = 2.0

BOX_KINDS = frozenset({Kind.TEXT, Kind.OBJECT, Kind.TEMPLATE})
BOX_PLACEHOLDERS = ("cx", "cy")

COMPARISONS: Mapping[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": lambda value, threshold: value < threshold or value > threshold,  # false for NaN
}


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

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self}: {cause}")


@dataclass(frozen=True, slots=True)
class Gauge:
    """A named measurement. An event is one too: it is named for its key, and reads 1 or 0."""

    name: str
    probe: Probe
    place: Place = field(compare=False)
    region_place: Place = field(compare=False)
    template: str = field(default="", compare=False)  # its path as written; the probe's is joined


@dataclass(frozen=True, slots=True)
class Condition:
    gauge: Gauge
    comparison: str  # a key of COMPARISONS
    threshold: float
    place: Place = field(compare=False)
    as_percentage: bool = field(default=False, compare=False)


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

    @classmethod
    def of(cls, script: clx.Script, place: Place) -> "Action":
        placeholders, probes = frozenset(clx.placeholders_in(script)), tuple(clx.probes(script))
        return cls(clx.render(script), script, place, placeholders, probes, clx.devices(script))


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

    @cached_property
    def identity(self) -> str:
        """Equal for a rule that has only moved, or has another note, confidence or expectation."""
        trigger = [(each.gauge.probe.key, each.comparison, each.threshold) for each in self.trigger]
        timing = self.hold_s, self.cooldown_s, self.repeat_s, self.priority
        return repr((self.id, trigger, self.action.text, timing, self.origin, self.state))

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
        return distinct(it.gauge.probe for rule in self.enabled_rules for it in rule.conditions)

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
