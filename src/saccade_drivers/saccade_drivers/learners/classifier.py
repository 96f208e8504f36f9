"""Tells yes from no by a few examples: kernel ridge regression on an encoder's pooled features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from saccade_drivers.perceivers.encoder import Patches
from saccade_drivers.sensors import Pixels

Floats = NDArray[np.floating[Any]]

GRID = 3  # cells a side, in which looks are pooled
LAYOUT_SHARE = 1 / 3  # of the distance between two pictures; the rest is their content's
KERNEL_WIDTH = 1.5  # in mean squared distances between the examples
RIDGE = 0.03
BIAS = 3.0  # a constant in the kernel, which stands for an intercept
SHARPNESS = 4.0  # log-odds at the margin of an example
# The cosine distance of gists beyond which a picture is unlike an example. It grows from the first
# to the second with the examples' own variety.
UNLIKE = 0.3, 0.5
RELIT_GAINS = 0.65, 1.25  # of the copies that teach it to overlook light and noise
RELIT_NOISE = 3.0  # levels of 255
SAME_LOOKS = 0.2  # the cosine distance of the two patches that differ most
SAME_COLOUR = 64  # levels of 255, over any 5x5 pixels, once the light is evened out
SAME_LIGHT = 1.25  # the factor by which it may be


class Pooled(NamedTuple):
    """One row for a picture, or several for several."""

    content: Floats  # each feature's extremes: what is there, wherever it is, however small
    layout: Floats  # the same of the looks, for each cell of a grid
    gist: Floats  # the mean, of length 1: what kind of scene it is

    @classmethod
    def of(cls, patches: Patches) -> "Pooled":
        strips = np.array_split(patches.looks, GRID)
        cells = [cell for strip in strips for cell in np.array_split(strip, GRID, axis=1)]
        gist = patches.meanings.mean(axis=(0, 1))
        parts = _extremes([patches.meanings]), _extremes(cells), gist / np.linalg.norm(gist)
        return cls(*(part[None] for part in parts))

    @classmethod
    def joined(cls, each: Sequence["Pooled"]) -> "Pooled":
        return cls(*map(np.concatenate, zip(*each, strict=True)))


class Likeness(NamedTuple):
    """What is needed to tell that two pictures show the very same thing, however small."""

    looks: Floats
    pixels: Pixels  # as the encoder saw them

    def distance(self, other: "Likeness") -> float:
        """Below 1 they are very alike. Features overlook a lamp's colour, and pixels do not."""
        mine, theirs = self.pixels.astype(np.float32), other.pixels.astype(np.float32)
        gains = np.median((mine[::8, ::8] + 1) / (theirs[::8, ::8] + 1), axis=(0, 1))
        evened = np.minimum(theirs * np.clip(gains, 1 / SAME_LIGHT, SAME_LIGHT), 255)
        colour = float(np.abs(cv2.blur(mine - evened, (5, 5))).max()) / SAME_COLOUR
        if colour >= 1:
            return colour
        cosines = np.multiply(self.looks, other.looks, dtype=np.float32).sum(axis=-1)
        return max(colour, float(1 - np.sort(cosines, axis=None)[:2].mean()) / SAME_LOOKS)


class Classifier:
    """Each example is its picture's row, and then those of its relit copies."""

    def __init__(self, examples: Sequence[Pooled], met: Sequence[bool]) -> None:
        self._rows = rows = Pooled.joined(examples)
        self._met = np.array(met)
        self._owners = np.repeat(np.arange(len(met)), [len(it.gist) for it in examples])
        self._spaces = _Space(rows.content), _Space(rows.layout)
        self._targets = np.where(self._met[self._owners], 1.0, -1.0)
        self._inverse = np.linalg.inv(self._kernel(rows) + RIDGE * np.eye(len(self._owners)))
        self._weights = self._inverse @ self._targets
        self._firsts = np.searchsorted(self._owners, np.arange(len(met)))
        apart = 1 - rows.gist[self._firsts] @ rows.gist.T
        apart[np.arange(len(met))[:, None] == self._owners] = np.inf
        self._isolation = apart.min(axis=1)
        sides = (self._isolation[self._met == side] for side in (True, False))
        variety = max((np.median(it) for it in sides if len(it) > 2), default=0.0)
        self._unlike = float(np.clip(2 * variety, *UNLIKE))

    def score(self, picture: Pooled) -> float | None:
        """From 0 for no to 1 for yes; None if the picture is unlike any example."""
        if 1 - (self._rows.gist @ picture.gist[0]).max() > self._unlike:
            return None
        return _score(self._kernel(picture)[0] @ self._weights)

    def left_out(self) -> list[float | None]:
        """Each example's score by all the others."""
        scores: list[float | None] = []
        for at, first in enumerate(self._firsts):
            own = self._owners == at
            errors = np.linalg.solve(self._inverse[np.ix_(own, own)], self._weights[own])
            is_stray = self._isolation[at] > self._unlike
            scores.append(None if is_stray else _score(self._targets[first] - errors[0]))
        return scores

    def _kernel(self, pictures: Pooled) -> Floats:
        content, layout = self._spaces
        apart = (1 - LAYOUT_SHARE) * content.distances(pictures.content)
        apart += LAYOUT_SHARE * layout.distances(pictures.layout)
        return np.exp(-apart.astype(np.float64) / KERNEL_WIDTH) + BIAS


class _Space:
    """Measures squared distances to some points, in units of the mean of those between them."""

    def __init__(self, points: Floats) -> None:
        self._centre = points.mean(axis=0)
        self._points = points - self._centre
        self._squares = np.square(self._points).sum(axis=1)
        self._unit = max(2 * float(self._squares.mean()), 1e-6)

    def distances(self, others: Floats) -> Floats:
        others = others - self._centre
        squares = np.square(others).sum(axis=1, keepdims=True) + self._squares
        return np.asarray((squares - 2 * others @ self._points.T) / self._unit)


def relit(pixels: Pixels) -> list[Pixels]:
    """Darker and brighter, with a sensor's noise. They are the same each time."""
    noise = np.random.default_rng(0).normal(
        0, RELIT_NOISE, (len(RELIT_GAINS), *pixels.shape[:2], 1)
    )
    copies = (pixels * gain + it for gain, it in zip(RELIT_GAINS, noise, strict=True))
    return [np.clip(it, 0, 255).astype(np.uint8) for it in copies]


def _extremes(cells: Sequence[Floats]) -> Floats:
    return np.concatenate([end(cell, axis=(0, 1)) for cell in cells for end in (np.max, np.min)])


def _score(margin: float) -> float:
    return float(0.5 + 0.5 * np.tanh(SHARPNESS * margin / 2))
