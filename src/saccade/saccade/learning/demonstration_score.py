"""Runs rules on a demonstration's footage, and tests their firings against the person's presses."""

import math
from array import array
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from saccade_core.observations import Observation, Probe, Reading, Region
from saccade_core.rules import Reflexes, RuleFile, RuleTable
from saccade_drivers.learners.cue_timing import LEAST_LAG_S, Times
from saccade_drivers.learners.footage import Footage
from saccade_drivers.perceivers.pixels import PixelGauges

TICK_S = 0.5  # a live run's, at which a `change` gauge on a still picture falls back
DRAWS = 9_999


@dataclass(frozen=True)
class GaugeSeries:
    t: Times
    values: Mapping[Probe, Times]

    def until(self, end_t: float) -> "GaugeSeries":
        count = np.searchsorted(self.t, end_t, "right")
        return GaugeSeries(self.t[:count], {probe: it[:count] for probe, it in self.values.items()})


def read(footage: Footage, probes: Collection[Probe], start_t: float, end_t: float) -> GaugeSeries:
    """As a run would have measured them."""
    ticks = np.arange(start_t, end_t, TICK_S)
    t = np.union1d(footage.t[(start_t < footage.t) & (footage.t < end_t)], ticks)
    gauges, values = PixelGauges(), {probe: array("d") for probe in probes}
    for at, pixels in zip(t, footage.shown(t), strict=True):
        for probe, series in values.items():
            x, y, width, height = probe.region or Region(0, 0, footage.width, footage.height)
            series.append(gauges.read(at, "", pixels[y : y + height, x : x + width], probe).value)
    return GaugeSeries(t, {probe: np.array(series) for probe, series in values.items()})


def firings(rule: str, readings: GaugeSeries) -> Times:
    """The times at which the reflexes fire a rule, given as a rule file."""
    reflexes = Reflexes()
    reflexes.step(RuleTable(1, (RuleFile("the learned rule", rule),)))
    commands = []
    for index, t in enumerate(readings.t.tolist()):
        while (due := reflexes.due) is not None and due < t:
            commands += reflexes.step(Observation(due))
        now = (Reading(it.key, float(readings.values[it][index])) for it in reflexes.probes)
        commands += reflexes.step(Observation(t, tuple(now)))
    return np.array([command.t for command in commands])


@dataclass(frozen=True)
class PressWindow:
    """How long after a firing a press counts as its answer."""

    least_s: float
    most_s: float

    @classmethod
    def around(cls, lag_s: float, spread_s: float) -> "PressWindow":
        return cls(max(LEAST_LAG_S, lag_s - 3 * spread_s), lag_s + 3 * spread_s)

    def leads(self, fired: Times, presses: Times) -> Times:
        """For each press, how far ahead of it the rule fired; NaN if it did not.

        The last axis of `presses` is in order. A firing explains one press at most.
        """
        fired = np.append(-np.inf, fired)
        latest = np.searchsorted(fired, presses - self.least_s, "right") - 1
        leads_s = presses - fired[latest]
        first = np.diff(latest, prepend=-1) > 0
        return np.where(first & (leads_s <= self.most_s), leads_s, np.nan)


@dataclass(frozen=True)
class DemonstrationScore:
    presses: int
    firings: int
    matched: int
    lead_s: float  # the median, of the matched

    @classmethod
    def of(cls, fired: Times, presses: Times, window: PressWindow) -> "DemonstrationScore":
        leads_s = window.leads(fired, presses)
        leads_s = leads_s[~np.isnan(leads_s)]
        lead_s = float(np.median(leads_s)) if len(leads_s) else math.nan
        return cls(len(presses), len(fired), len(leads_s), lead_s)

    @property
    def agreement(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.matched / (self.presses + self.firings)


def moved(presses: Times, start_t: float, end_t: float, ways: int) -> Times:
    """That many rows of presses that answer nothing. Seeded, so that a bag has one verdict.

    Each moves by itself, as one shift of all would leave a regular game in step with them, and by
    no more than a usual gap, so that a busy spell in both does not pass for a cause.
    """
    reach_s = float(np.clip(np.median(np.diff(presses)), 1.0, 5.0))
    earliest, latest = np.maximum(presses - reach_s, start_t), np.minimum(presses + reach_s, end_t)
    return np.sort(np.random.default_rng(0).uniform(earliest, latest, (ways, len(presses))))


def chance(
    fired: Times, presses: Times, window: PressWindow, start_t: float, end_t: float
) -> float:
    """How often the firings explain as many presses, when each press is moved at random."""
    matched = np.isfinite(window.leads(fired, moved(presses, start_t, end_t, DRAWS))).sum(1)
    as_good = int((matched >= DemonstrationScore.of(fired, presses, window).matched).sum())
    return (as_good + 1) / (DRAWS + 1)
