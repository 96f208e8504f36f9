"""The text of one region, kept up to date by reading only the rows that change."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from saccade_core.observations import Region
from saccade_drivers.perceivers.ocr_models import OcrEngine
from saccade_drivers.perceivers.ocr_numbers import read_number
from saccade_drivers.perceivers.ocr_outlines import find_outlines
from saccade_drivers.perceivers.ocr_strips import StripReader
from saccade_drivers.perceivers.text_lines import Line, in_reading_order
from saccade_drivers.sensors import Pixels

CONTEXT_PX = 32  # of unchanged rows, shown to the detector above and below a change

Rows = NDArray[np.bool_]  # one flag for each row of pixels


class RegionText:
    """Bands span the whole width, since a cut through a row would make "OK" out of "OKAY"."""

    def __init__(self, engine: OcrEngine, strips: StripReader, region: Region) -> None:
        self._engine = engine
        self._strips = strips
        self._region = region
        self._pixels: Pixels | None = None
        self._pieces: list[Line] = []
        self._number: tuple[float, Region | None] | None = None

    def update(self, pixels: Pixels) -> list[Line]:
        pixels = pixels.copy()  # the sensor may reuse its buffer
        changed = self._changed_rows(pixels)
        kept = [piece for piece in self._pieces if not changed[self._rows(piece)].any()]
        unread = changed.copy()
        for piece in self._pieces:
            if changed[self._rows(piece)].any():
                unread[self._rows(piece)] = True
        pieces = list(kept)
        for top, bottom in _bands(unread):
            for outline in find_outlines(self._engine, pixels[top:bottom]):
                outline[:, 1] += top
                x, y = outline.mean(axis=0).astype(int).tolist()
                centre = Region(self._region.x + x, self._region.y + y, 1, 1)
                if unread[y] and not any(piece.box.overlaps(centre) for piece in kept):
                    pieces += self._strips.read(pixels, outline, self._region)
        self._pixels, self._pieces = pixels, pieces
        if changed.any():
            self._number = None
        return in_reading_order(pieces)

    def number(self) -> tuple[float, Region | None]:
        """The first one in the last picture, and its box."""
        if self._number is None and self._pixels is not None:
            self._number = read_number(self._pixels, self._region, in_reading_order(self._pieces))
        return self._number or (math.nan, None)

    def _rows(self, piece: Line) -> slice:
        top = piece.box.y - self._region.y
        return slice(top, top + piece.box.height)

    def _changed_rows(self, pixels: Pixels) -> Rows:
        if self._pixels is None:
            return np.ones(len(pixels), np.bool_)
        return np.asarray((pixels != self._pixels).any(axis=(1, 2)))


def _bands(rows: Rows) -> Iterator[tuple[int, int]]:
    """The runs of flagged rows with their context, joined where they meet."""
    flagged = np.flatnonzero(rows)
    for run in np.split(flagged, np.flatnonzero(np.diff(flagged) > 2 * CONTEXT_PX) + 1):
        if run.size:
            yield max(int(run[0]) - CONTEXT_PX, 0), min(int(run[-1]) + 1 + CONTEXT_PX, len(rows))
