"""What of a rule table is plotted: its gauges, and the expressions that triggers compare."""

from dataclasses import dataclass, field

from saccade.web.routing import Json
from saccade_core.commands import Origin
from saccade_core.objects import Counted
from saccade_core.observations import Kind, Probe
from saccade_core.rules import Rule, Table
from saccade_core.rules.definitions import SHARE_KINDS, Gauge
from saccade_core.rules.expressions import Literal, Reference, parts
from saccade_core.rules.parsing.triggers import EVENTS
from saccade_core.rules.ranges import with_number

MAX_LIMITS = 4


@dataclass
class Plot:
    gauge: Gauge
    tripwire: str  # its watch, if only a tripwire reads it
    rules: set[str] = field(default_factory=set)
    limits: set[tuple[str, float]] = field(default_factory=set)
    as_percentage: bool = False

    @property
    def key(self) -> str:
        return f"{self.gauge.name} {self.gauge.probe.key}"

    def told(self) -> Json:
        gauge = self.gauge
        return {
            "key": self.key,
            "name": "tripwire" if self.tripwire else gauge.label,
            "measures": self.tripwire or (_measures(gauge.probe) if gauge.name else "in a trigger"),
            "share": self.as_percentage or gauge.probe.kind in SHARE_KINDS,
            "limits": sorted(self.limits)[:MAX_LIMITS],
            "tripwire": bool(self.tripwire),
        }


def guarded_by(rule: Rule) -> str:
    """The watch, if it is a tripwire that Reflect fitted."""
    return rule.guards[0] if rule.guards and rule.origin is Origin.LEARNED else ""


def plots_of(table: Table) -> list[Plot]:
    """Those of the user's own rules first, then those of learned ones, and tripwires' last."""
    found: dict[str, Plot] = {}

    def plot_of(gauge: Gauge, rule: Rule) -> Plot:
        plot = Plot(gauge, guarded_by(rule))
        if gauge.name not in EVENTS and not (plot.tripwire and gauge.probe.kind is Kind.WATCH):
            plot = found.setdefault(plot.key, plot)
        plot.rules.add(rule.name)
        return plot

    rules = sorted(table.enabled_rules, key=lambda it: it.origin is Origin.LEARNED)
    for rule in sorted(rules, key=lambda it: bool(guarded_by(it))):
        for condition in rule.trigger:
            for subject, sign, limit in filter(None, map(with_number, parts(condition.expression))):
                if not isinstance(subject, Literal):
                    own = Gauge.of(subject, condition.place)
                    plot = plot_of(subject.gauge if isinstance(subject, Reference) else own, rule)
                    plot.limits.add((sign, limit.value))
                    plot.as_percentage |= condition.as_percentage or limit.text.endswith("%")
        for gauge in rule.gauges:
            plot_of(gauge, rule)
    return list(found.values())


def _measures(probe: Probe) -> str:
    if probe.kind is Kind.COUNT:
        return f"count of {Counted.parse(probe.text)[0]}"
    change = "change since the last glance" if probe.text else f"change in {probe.level:g} s"
    return {
        Kind.COLOR: f"share near {probe.text}",
        Kind.DARK: f"share darker than {probe.level:g}",
        Kind.CHANGE: change,
        Kind.NUMBER: "number read",
        Kind.TAUGHT: f"by examples: {probe.text}",
        Kind.WATCH: f"the watch: {probe.text}",
        Kind.TOPIC: f"{probe.source} {probe.text}",
        Kind.EXPRESSION: probe.text,
    }.get(probe.kind, "from another node")
