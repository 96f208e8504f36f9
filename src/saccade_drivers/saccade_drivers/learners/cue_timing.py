"""How well the moments at which a gauge crosses a threshold explain a person's presses.

The person answers most firings, a steady time later, and now and then presses for no reason.
A fit's merit is the logarithm of how much likelier that makes the presses.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]

LEAST_LAG_S = 0.08  # nobody reacts faster: what comes later is an effect of the press
ANSWERED = 0.85  # of the firings
STRAY = 0.15  # of the presses
# An obstacle at a steady speed predicts a press equally well from anywhere on its path. The place
# that is this far ahead of the press is at, or just past, the one that the person went by.
USUAL_LEAD_S = 0.17
HOLD_COST = 2.0

_LAGS_S = np.arange(0.11, 0.81, 0.02)
_SPREADS_S = np.array([0.04, 0.07, 0.12])
_BIN_S = 0.005
_BINS = 240  # the last stands for a press that follows no firing
_OFF = (np.arange(_BINS)[:, None, None] * _BIN_S - _LAGS_S[:, None]) / _SPREADS_S
_DENSITY = 0.38 / _SPREADS_S * (1 + _OFF**2 / 6) ** -3.5  # Student's t: a few answers are late
_DENSITY[-1] = 0
_UNUSUAL = 0.3 * np.log1p(((_LAGS_S[:, None] - USUAL_LEAD_S) / 0.08) ** 2)  # for each press


@dataclass(frozen=True)
class Fit:
    merit: float = -math.inf
    threshold: float = 0.0
    lag_s: float = 0.0  # from the crossing to the press
    spread_s: float = 0.0
    swing: float = 0.0  # of the gauge, around a usual press


def earliness_cost(lag_s: float | Times) -> Times:
    """A cost for choosing among ways to read one cue: the earliest may act before its time."""
    return np.asarray(np.interp(lag_s, (USUAL_LEAD_S, USUAL_LEAD_S + 0.06), (0, 3)))


def _risk_of_misses(peaks: Times, thresholds: Times) -> Times:
    """Cues that vary in size will bring a smaller one than any that was shown."""
    sizes = np.log(peaks[peaks > 0.1])
    spreads = (np.median(sizes) - np.log(thresholds)) / max(0.08, float(sizes.std()))
    return np.asarray(np.minimum(80 / (1 + np.exp(np.minimum(1.9 * spreads, 50))), 4))


class CueTiming:
    """Judges gauges that were all read at the times `t`."""

    def __init__(self, t: Times, presses: Times, cooldown_s: float) -> None:
        self._t, self._presses, self._cooldown_s = t, presses, cooldown_s
        self._span_s = float(max(t[-1], presses[-1]) - min(t[0], presses[0])) + 1
        stray_per_s = STRAY * len(presses) / self._span_s
        gains = np.log1p(ANSWERED / (1 - ANSWERED) * _DENSITY / stray_per_s) - _UNUSUAL
        self._gains = gains.reshape(_BINS, -1).astype(np.float32)
        first = np.maximum(np.searchsorted(t, presses - 1.0) - 1, 0)
        last = np.maximum(np.searchsorted(t, presses + 0.2) - 1, first)
        self._around = np.minimum(
            first[:, None] + np.arange((last - first).max() + 1), last[:, None]
        )

    def fit(self, values: Times, rises: bool, hold_s: float = 0.0, levels: int = 16) -> Fit:
        """The best threshold. Of equal ones, it is that with the most room on both sides."""
        signed = values if rises else -values
        around, fifth = signed[self._around], len(self._presses) // 5
        low, high = np.sort(around.min(1))[fifth], np.sort(around.max(1))[-1 - fifth]
        if high <= low:
            return Fit()
        places = (np.arange(levels) + 0.5) / levels
        thresholds = low + (high - low) * places
        beyond = signed > thresholds[:, None]
        merits = self._merits(beyond, hold_s)
        own = merits.max(1)
        nearby = np.exp(-0.5 * ((places[:, None] - places) / 0.2) ** 2)
        room = nearby @ np.maximum(own, 0) / nearby.sum(1).max()
        # A rule that is true most of the time waits for the end of a cue, not for its start.
        merit = 0.75 * own + 0.25 * room - 4 * beyond.mean(1) - HOLD_COST * bool(hold_s)
        merit -= _risk_of_misses((around.max(1) - low) / (high - low), places)
        lags, spreads = np.divmod(merits.argmax(1), len(_SPREADS_S))
        best = int((merit - earliness_cost(_LAGS_S[lags])).argmax())
        threshold = float(thresholds[best] if rises else -thresholds[best])
        lag_s, spread_s = float(_LAGS_S[lags[best]]), float(_SPREADS_S[spreads[best]])
        return Fit(float(merit[best]), threshold, lag_s, spread_s, float(high - low))

    def _merits(self, beyond: NDArray[np.bool_], hold_s: float) -> Times:
        """By threshold, then by lag and spread. The thresholds lie end to end on one time line."""
        levels, count = beyond.shape
        padded = np.zeros((levels, count + 2), np.bool_)
        padded[:, 1:-1] = beyond
        level, index = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), count + 1)
        offsets = np.arange(levels) * (self._span_s + 10)
        edges = np.append(self._t, self._t[-1] + 1)[index] + offsets[level]
        lasting = edges[1::2] - edges[::2] >= hold_s
        onsets, level = edges[::2][lasting], level[::2][lasting]
        fired = np.diff(onsets, prepend=-np.inf) >= self._cooldown_s
        # A gauge that flickers on and on fires once in each cooldown.
        firings = np.bincount(level, np.where(fired, 1.0, 0.25), levels)
        onsets = np.append(-np.inf, onsets[fired])

        presses = self._presses + offsets[:, None]
        answered = np.searchsorted(onsets, presses - LEAST_LAG_S - hold_s) - 1
        bins = np.minimum((presses - onsets[answered]) / _BIN_S, _BINS - 1).astype(np.intp)
        bins[:, 1:][answered[:, 1:] == answered[:, :-1]] = _BINS - 1  # one answer to a firing
        gains = self._gains[bins].sum(1)
        return np.asarray(gains + (firings * math.log(1 - ANSWERED))[:, None])
