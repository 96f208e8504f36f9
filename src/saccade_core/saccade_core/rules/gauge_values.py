"""The standing readings, and the values that expressions compute from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial, reduce
from math import isnan, nan
from typing import TYPE_CHECKING

from saccade_core.observations import Observation, ProbeKey, Region
from saccade_core.rules.definitions import COMPARISONS, Condition, Gauge, named_in
from saccade_core.rules.expressions import (
    ARRIVALS,
    TIMED,
    Expression,
    Literal,
    Operation,
    Reference,
    keys_read,
    meaning,
    resolved,
    timed_parts,
    window_s,
)
from saccade_core.rules.histories import WINDOW_OF, Age, GaugeHistory, Known, Value
from saccade_core.rules.operators import FOLDED, OPERATORS

if TYPE_CHECKING:
    from saccade_core.rules.rule_state import RuleState


@dataclass(slots=True, eq=False)
class ProbeValue:
    """The standing reading of one probe."""

    value: float = nan
    box: Region | None = None
    mention: str = ""
    histories: list[GaugeHistory] = field(default_factory=list)
    readers: list["RuleState"] = field(default_factory=list)  # whose triggers depend on it
    repeaters: list["RuleState"] = field(default_factory=list)  # which fire at each new reading


class GaugeValues:
    def __init__(self) -> None:
        self.t = 0.0  # of the last observation
        self.signals: dict[ProbeKey, ProbeValue] = {}
        self.stale: list[GaugeHistory] = []  # until `settle`
        self._histories: dict[object, GaugeHistory] = {}
        self._computed: dict[str, Value] = {}  # by label

    def follow(self, gauges: Iterable[Gauge], keys: Iterable[ProbeKey] = ()) -> None:
        """These from now on. The readings and windows that it had already carry on."""
        gauges = list(gauges)
        computed = {it.label: Reference(it) for it in gauges if it.expression}
        wanted = [it.probe.key for it in (*gauges, *named_in(gauges)) if not it.expression]
        wanted += [*keys, *(key for it in computed.values() for key in keys_read(it))]
        self.signals = {key: self.signals.get(key) or ProbeValue() for key in wanted}
        for signal in self.signals.values():
            signal.histories, signal.readers, signal.repeaters = [], [], []
        earlier, self._histories = self._histories, {}
        for part in (part for it in computed.values() for part in reversed(timed_parts(it))):
            if (key := meaning(part)) not in self._histories:
                history = self._histories[key] = earlier.get(key) or self._new_history(part)
                for read in keys_read(part):
                    self.signals[read].histories.append(history)
        self.stale = list(self._histories.values())
        self._computed = {}

    def observe(self, seen: Observation) -> None:
        self.t = seen.t
        for reading in seen.readings:
            if (signal := self.signals.get(reading.probe)) and signal.value != reading.value:
                signal.value = reading.value
                self.stale += signal.histories
        self.settle()

    def settle(self) -> None:
        """Once all readings of a moment are in, so that no window sees half of a message."""
        for history in self.stale:
            history.update(self.t)
        self.stale.clear()

    def of(self, gauge: Gauge) -> float:
        if not gauge.expression:
            return self.signals[gauge.probe.key].value
        if not (value := self._computed.get(gauge.label)):
            value = self._computed[gauge.label] = self.compiled(gauge.expression)
        return value(self.t)

    def meet(self, conditions: Iterable[Condition]) -> bool:
        return all(COMPARISONS[it.comparison](self.of(it.gauge), it.threshold) for it in conditions)

    def know(self, conditions: Iterable[Condition]) -> bool:
        return not any(isnan(self.of(it.gauge)) for it in conditions)

    def history_of(self, part: Operation) -> GaugeHistory:
        return self._histories[meaning(part)]

    def compiled(self, expression: Expression) -> Value:
        """Of any part of the gauges that it follows."""
        match resolved(expression):
            case Literal(number):
                return lambda t: number
            case Reference(gauge):
                return self._reader(gauge.probe.key)
            case Operation(name) as part if name in TIMED:
                return self.history_of(part).at
            case part:
                operands, apply = map(self.compiled, part.operands), OPERATORS[part.name]
                if part.name in FOLDED:
                    return reduce(partial(_applied, apply), operands)
                return _applied(apply, *operands)

    def _reader(self, key: ProbeKey) -> Value:
        signal = self.signals[key]
        return lambda t: signal.value

    def _new_history(self, part: Operation) -> GaugeHistory:
        readers = [self._reader(key) for key in keys_read(part)]
        source = readers[0] if part.name in ARRIVALS else self.compiled(part.operands[0])
        if part.name == "known":
            return Known(source, readers)
        return Age(source) if part.name == "age" else WINDOW_OF[part.name](source, window_s(part))


def _applied(apply: Callable[..., float], *operands: Value) -> Value:
    match operands:
        case (only,):
            return lambda t: apply(only(t))
        case (left, right):
            return lambda t: apply(left(t), right(t))
    return lambda t: apply(*[it(t) for it in operands])
