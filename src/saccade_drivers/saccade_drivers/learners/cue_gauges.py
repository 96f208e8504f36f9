"""Turns a cue into gauges that a rule can have, and finds the best region for each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from saccade_core.observations import Kind, Probe, Region
from saccade_core.rules.definitions import DEFAULT_TOLERANCE
from saccade_drivers.learners.cue_timing import CueTiming, Fit, earliness_cost
from saccade_drivers.learners.cues import CELL_PX, Cue, Mask, colours_of, differing
from saccade_drivers.perceivers.pixels import CHANGED_BY, matching
from saccade_drivers.sensors import Pixels

CHANGE_S = 0.2
HOLDS_S = (0.0, 0.05, 0.1)
WORTH_A_MOVE = 1.5  # of merit: for less, a region would only follow the noise
COSTS = {Kind.COLOR: 0.0, Kind.DARK: 1.5, Kind.CHANGE: 4.0}  # of merit, too
AMPLE_PIXELS = 400
ROAMING = 0.15  # a cue that fills less of its region has no fixed place: the region gets a margin
_REACHES_PX = tuple(round(cells * CELL_PX) for cells in (0.5, 1, 2, 4, 8, 16))

Sides = tuple[int, int, int, int]  # left, right, top and bottom, as indices of a grid's lines


@dataclass(frozen=True)
class Guess:
    probe: Probe  # without its region
    region: Region
    rises: bool
    hold_s: float = 0.0
    merit: float = 0.0

    def worth(self, fit: Fit, pixels: float = 1.0) -> float:
        """The merit, less what makes a gauge frail. Its unit stands for so many working pixels.

        A few pixels can dodge every distraction by luck. A colour that arrives is surer than one
        that leaves, as anything that passes by can hide one.
        """
        size = 0.7 * math.log1p(min(fit.swing * pixels, AMPLE_PIXELS))
        return fit.merit + size - COSTS[self.probe.kind] - (0.0 if self.rises else 2.0)

    def is_like(self, other: "Guess") -> bool:
        mine, its = (list(bytes.fromhex(it.probe.text[1:])) for it in (self, other))
        return (
            (self.probe.kind, self.rises) == (other.probe.kind, other.rises)
            and np.allclose([self.probe.level, *mine], [other.probe.level, *its], 0, 6)
            and np.allclose(self.region, other.region, 0, CELL_PX / 2)
        )


def guesses(cue: Cue, pairs: Sequence[tuple[Pixels, Pixels]]) -> Iterator[Guess]:
    """`pairs` are the pictures before and after the cue, for some of the presses."""
    masks = [cue.pixels_that_changed(before, after) for before, after in pairs]
    shape = _shape(np.sum(masks, 0), cue.box)
    if not shape.any():
        return
    # With their neighbours: the cue may have been found by a fringe that compression gave it.
    near = (cv2.dilate((mask & shape).view(np.uint8), np.ones((5, 5))) > 0 for mask in masks)
    parts = [np.stack(pair)[:, it & differing(*pair)] for pair, it in zip(pairs, near, strict=True)]
    before, after = map(_usual_colour, np.concatenate(parts, 1))
    region = Region(*cv2.boundingRect(shape.astype(np.uint8)))
    apart = int(np.abs(after - before).max())
    tolerance = int(np.clip(apart // 2, 8, DEFAULT_TOLERANCE))
    yield Guess(_colour(after, tolerance), region, rises=True)
    yield Guess(_colour(before, tolerance), region, rises=False)
    if tolerance > 24:  # for a look-alike that the person ignores
        yield Guess(_colour(after, tolerance // 2), region, rises=True)
    was, now = (float(it @ (0.114, 0.587, 0.299)) for it in (before, after))
    if abs(now - was) > CHANGED_BY:
        # Near the background's: what comes into it may be of any brightness.
        level = was + np.sign(now - was) * min(abs(now - was) / 2, 40)
        yield Guess(Probe(Kind.DARK, level=4 * round(level / 4)), region, rises=now < was)
    yield Guess(Probe(Kind.CHANGE, level=CHANGE_S), region, rises=True)


def _shape(heat: NDArray[np.intp], box: Region) -> Mask:
    """The pixels that changed before many of the presses, in or joined to the box."""
    inside = np.s_[box.y : box.y + box.height, box.x : box.x + box.width]
    hot = heat >= max(1, heat[inside].max() / 2)
    _, parts = cv2.connectedComponents(hot.astype(np.uint8))
    return hot & np.isin(parts, parts[inside])


def _usual_colour(pixels: Pixels) -> NDArray[np.int64]:
    colours = colours_of(pixels[None])[0]
    return np.asarray(np.median(pixels[colours == np.bincount(colours).argmax()], 0), np.int64)


def _colour(bgr: NDArray[np.int64], tolerance: int) -> Probe:
    text = "#" + bytes(bgr[::-1].tolist()).hex()
    return Probe(Kind.COLOR, text=text, level=tolerance)


class Masks:
    """The pixels of one picture that each probe counts, as summed-area tables."""

    def __init__(self, pixels: Pixels, earlier: Pixels) -> None:
        self._pixels, self._earlier = pixels, earlier
        self._tables: dict[Probe, NDArray[np.int32]] = {}

    def table(self, probe: Probe) -> NDArray[np.int32]:
        if probe not in self._tables:
            if probe.kind is Kind.CHANGE:
                mask = differing(self._earlier, self._pixels, CHANGED_BY)
            else:
                mask = matching(self._pixels, probe) > 0
            self._tables[probe] = np.asarray(cv2.integral(mask.view(np.uint8)), np.int32)
        return self._tables[probe]


class RegionTrial:
    """Counts a guess's pixels on a grid around it, so that its region can be chosen afterwards."""

    def __init__(self, guess: Guess, box: Region, width: int, height: int, frames: int) -> None:
        self.guess = guess
        regions = guess.region, box
        self._xs = _lines([(it.x, it.x + it.width) for it in regions], width)
        self._ys = _lines([(it.y, it.y + it.height) for it in regions], height)
        self._nodes = np.ix_(self._ys, self._xs)
        self._starts = [self._sides(it) for it in regions]
        self._cells = np.zeros((frames, len(self._ys) - 1, len(self._xs) - 1), np.uint16)

    def add(self, index: int, masks: Masks) -> None:
        corners = masks.table(self.guess.probe)[self._nodes]
        strips = corners[1:] - corners[:-1]
        self._cells[index] = np.minimum(strips[:, 1:] - strips[:, :-1], 0xFFFF)

    def best(self, timing: CueTiming) -> Guess:
        """Moves one side at a time, for as long as that explains the presses better."""
        sums = np.zeros((len(self._ys), len(self._xs), len(self._cells)), np.int32)
        sums[1:, 1:] = self._cells.transpose(1, 2, 0)
        sums = sums.cumsum(0, np.int32).cumsum(1, np.int32)

        @cache
        def fit(sides: Sides, hold_s: float) -> Fit:
            left, right, top, bottom = sides
            count = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
            return timing.fit(count.astype(float), self.guess.rises, hold_s)

        def worth(choice: tuple[Sides, float]) -> float:
            return self.guess.worth(fit(*choice)) - float(earliness_cost(fit(*choice).lag_s))

        now = max(((it, hold_s) for it in self._starts for hold_s in HOLDS_S), key=worth)
        while worth(better := max(self._moves(*now), key=worth)) > worth(now) + WORTH_A_MOVE:
            now = better
        (sides, hold_s), merit = now, self.guess.worth(fit(*now))
        region = self._region(sides)
        if fit(*now).swing < ROAMING * region.width * region.height:
            for outwards in np.diag((-1, 1, -1, 1)):
                left, right, top, bottom = (outwards + sides).tolist()
                wider = left, right, top, bottom
                fits = min(wider) >= 0 and right < len(self._xs) and bottom < len(self._ys)
                if fits and worth((wider, hold_s)) > worth(now) - WORTH_A_MOVE:
                    sides = wider
        return replace(self.guess, region=self._region(sides), hold_s=hold_s, merit=merit)

    def _region(self, sides: Sides) -> Region:
        left, right, top, bottom = sides
        x, y = self._xs[left], self._ys[top]
        return Region(x, y, self._xs[right] - x, self._ys[bottom] - y)

    def _sides(self, region: Region) -> Sides:
        x, y, width, height = region
        xs, ys = self._xs, self._ys
        return xs.index(x), xs.index(x + width), ys.index(y), ys.index(y + height)

    def _moves(self, sides: Sides, hold_s: float) -> Iterator[tuple[Sides, float]]:
        left, right, top, bottom = sides
        for moved in _moved(left, right, len(self._xs)):
            yield (*moved, top, bottom), hold_s
        for moved in _moved(top, bottom, len(self._ys)):
            yield (left, right, *moved), hold_s
        for other_s in HOLDS_S:
            yield sides, other_s


def _moved(start: int, end: int, lines: int) -> list[tuple[int, int]]:
    """The least moves first, so that of equal regions the nearest wins."""
    steps = [sign * size for size in range(1, lines) for sign in (1, -1)]
    spans = [it for by in steps for it in ((start + by, end), (start, end + by))]
    spans += [it for by in steps[:6] for it in ((start + by, end + by), (start - by, end + by))]
    return [(first, last) for first, last in spans if 0 <= first < last < lines]


def _lines(spans: list[tuple[int, int]], size: int) -> list[int]:
    middle = sum(spans[0]) // 2
    around = (middle + sign * reach for reach in _REACHES_PX for sign in (1, -1))
    lines = {0, size, middle, *around, *(end for span in spans for end in span)}
    return sorted(line for line in lines if 0 <= line <= size)
