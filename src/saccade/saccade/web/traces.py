"""The course of each gauge, thinned so that a flash of one frame still shows."""

import math
from dataclasses import dataclass

from saccade.web import plots
from saccade.web.routing import Json
from saccade_core.observations import Observation, ProbeKey, Reading
from saccade_core.rules import Table
from saccade_core.rules.definitions import Gauge
from saccade_core.rules.gauge_values import GaugeValues

MAX_POINTS = 600
STEP_S = 0.2
MAX_PLOTS = 24
MAX_FOLLOWED = 64  # so that a rule far down a long table can still have its plots


@dataclass(slots=True)
class Point:
    """The readings of one step. NaN is unknown."""

    t: float
    low: float
    high: float
    last: float
    revision: int

    def join(self, later: "Point") -> None:
        known = [it for it in (self.low, self.high, later.low, later.high) if not math.isnan(it)]
        self.low, self.high = min(known, default=math.nan), max(known, default=math.nan)
        self.last, self.revision = later.last, later.revision


class Trace:
    """When it is full, one that is to stay `whole` takes longer steps; any other forgets."""

    def __init__(self, *, whole: bool) -> None:
        self.points: list[Point] = []
        self._whole, self._step_s = whole, STEP_S

    def add(self, t: float, value: float, revision: int) -> None:
        value = value if math.isfinite(value) else math.nan
        last = self.points[-1].last if self.points else math.nan
        if value == last or (math.isnan(value) and math.isnan(last)):
            return
        self._append(Point(t, value, value, value, revision))
        if not self._whole:
            del self.points[:-MAX_POINTS]
        while len(self.points) > MAX_POINTS:
            self._step_s *= 2
            points, self.points = self.points, []
            for point in points:
                self._append(point)

    def since(self, revision: int) -> list[list[float | None]]:
        """As `[t, low, high, last]`."""
        return [
            [round(it.t, 3), *map(number, (it.low, it.high, it.last))]
            for it in self.points
            if it.revision > revision
        ]

    def _append(self, point: Point) -> None:
        if self.points and point.t < self.points[-1].t + self._step_s:
            self.points[-1].join(point)
        else:
            self.points.append(point)


class Traces:
    """Those of a rule table. Expressions are computed again here, from the readings."""

    def __init__(self, *, whole: bool) -> None:
        self.readings: dict[ProbeKey, Reading] = {}
        self._whole, self._table = whole, Table()
        self._values = GaugeValues()
        self._plots: list[plots.Plot] = []
        self._traces: dict[str, Trace] = {}
        self._followed: list[tuple[Gauge, Trace]] = []
        self._observed = False  # since the last tick

    def follow(self, table: Table, t: float, revision: int = 1, rule: str = "") -> None:
        """`rule` is sure to have its gauges followed, however long the table is."""
        self._table, self._plots = table, plots.plots_of(table)
        followed = sorted(self._plots, key=lambda it: rule not in it.rules)[:MAX_FOLLOWED]
        self._traces = {
            it.key: self._traces.get(it.key) or Trace(whole=self._whole) for it in followed
        }
        self._followed = [(it.gauge, self._traces[it.key]) for it in followed]
        self._values.follow(it.gauge for it in followed)
        keys = {probe.key for probe in table.probes}
        self.readings = {key: it for key, it in self.readings.items() if key.of_device("") in keys}
        if self.readings:  # one may have overtaken its table
            self.observe(Observation(t, tuple(self.readings.values())), revision)

    def observe(self, seen: Observation, revision: int = 1) -> None:
        self._observed = True
        self.readings.update((it.probe, it) for it in seen.readings)
        self._values.observe(Observation(max(seen.t, self._values.t), seen.readings))
        self.add(self._values.t, self._values, revision)

    def tick(self, t: float, revision: int) -> None:
        """An age or a window moves on while no reading comes."""
        if self.readings and not self._observed:
            self.observe(Observation(t), revision)
        self._observed = False

    def add(self, t: float, values: GaugeValues | None, revision: int = 1) -> None:
        """For values that are computed elsewhere. With None, all are unknown."""
        for gauge, trace in self._followed:
            trace.add(t, values.of(gauge) if values else math.nan, revision)

    def forget(self) -> None:
        """For when observations have not been followed."""
        self.readings, self._traces, self._values = {}, {}, GaugeValues()
        self.follow(self._table, 0.0)

    def plots(self, since: int = 0, rule: str = "") -> Json:
        """Those of `rule` first, then the user's own, and the tripwires' last."""
        followed = (it for it in self._plots if it.key in self._traces)
        shown = sorted(followed, key=lambda it: rule not in it.rules)[:MAX_PLOTS]
        return {
            "shown": [it.told() | {"points": self._traces[it.key].since(since)} for it in shown],
            "more": len(self._plots) - len(shown),
        }


def number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(f"{value:.7g}") if math.isfinite(value) else None
