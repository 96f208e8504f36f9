"""Cuts a row of ink into upright glyphs, so that what the model read can be checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from saccade_core.observations import Region
from saccade_drivers.sensors import Pixels

Mask = NDArray[np.bool_]
Shades = NDArray[np.float32]

HEIGHT_PX = 72  # to which the box is scaled
WIDEST_PX = 1600
LEAST_CONTRAST = 16  # in levels of a channel
# Shares of the ink's full strength. A faint point shows only at the first, and at the last a
# blurred point comes free of its digit. A display's unlit segments should show at none.
CUTS = (0.32, 0.48, 0.62, 0.76)
TILTS = np.tan(np.radians([0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -8, 8]))
SLANTS = np.array([0, -0.04, -0.08, *np.arange(0.025, 0.31, 0.025)])


@dataclass(frozen=True)
class Glyph:
    mask: Mask  # as high as the row
    left: float  # in the picture's pixels
    right: float
    mark: str = ""  # a point or a comma


@dataclass(frozen=True)
class GlyphRow:
    glyphs: list[Glyph]  # from the left
    stroke_px: float  # in the masks
    height: float  # in the picture's pixels
    stubs: list[float]  # the columns of what may be points that have run into a digit


def rows_of(pixels: Pixels, box: Region, reach: float) -> list[GlyphRow]:
    """The row that `box` is part of, to `reach` of its heights on each side, at each of `CUTS`."""
    side, rim = round(reach * box.height), round(0.2 * box.height)
    left, top = max(box.x - side, 0), max(box.y - rim, 0)
    crop = pixels[top : box.y + box.height + rim, left : box.x + box.width + side]
    scale = min(HEIGHT_PX / box.height, WIDEST_PX / crop.shape[1])
    inner = Region(*(round(it * scale) for it in (box.x - left, box.y - top, *box[2:])))
    if min(inner.width, inner.height) < HEIGHT_PX / 8:
        return []
    if (ink := _ink(crop, scale, inner)) is None:
        return []
    cut_off = top > 0, top + len(crop) < len(pixels)
    ink[_clutter(ink > CUTS[0], inner, cut_off)] = 0
    if not (ink[:, inner.x : inner.x + inner.width] > CUTS[1]).any():
        return []
    ink, shift = _upright(ink, inner)
    columns = slice(max(inner.x + shift, 0), inner.x + inner.width + shift)
    rows = (_row(ink > cut, columns, left - shift / scale, scale) for cut in CUTS)
    return [row for row in rows if row]


def inked_columns(mask: Mask) -> Mask:
    return np.asarray(mask.any(axis=0))


def runs(flags: Mask) -> list[tuple[int, int]]:
    """The start and the end of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _ink(crop: Pixels, scale: float, inner: Region) -> Shades | None:
    """From 0 for the background, however it is lit, to about 1."""
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    scaled = cv2.resize(np.ascontiguousarray(crop), None, fx=scale, fy=scale, interpolation=how)
    colours = np.asarray(cv2.GaussianBlur(scaled, (3, 3), 0.6), np.float32)
    within = np.s_[inner.y : inner.y + inner.height, inner.x : inner.x + inner.width]
    # Along the direction in which the colours differ most: red on black is dim as a grey.
    samples = colours[within][::2, ::2].reshape(-1, 3)
    direction = np.linalg.eigh(np.cov(samples.T))[1][:, -1]
    shades = colours @ (direction / np.abs(direction).sum()).astype(np.float32)
    low, usual, high = np.percentile(shades[within][::2, ::2], (1, 50, 99))
    if high - usual < usual - low:
        shades = -shades
    kernel = np.ones((inner.height // 2 | 1,) * 2, np.uint8)
    ink = np.asarray(cv2.morphologyEx(shades, cv2.MORPH_TOPHAT, kernel), np.float32)
    floor, peak = np.percentile(ink[within][::2, ::2], (30, 99.5))
    if peak - floor < LEAST_CONTRAST:
        return None
    full = np.percentile(ink[within][ink[within] > (floor + peak) / 2], 75)
    return np.asarray((ink - floor) / (full - floor), np.float32)


def _parts(mask: Mask) -> tuple[NDArray[np.int32], Iterator[tuple[int, Region, int]]]:
    """A picture of labels, and each connected part's label, box and area."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    parts = ((n, Region(*it[:4]), it[4]) for n, it in enumerate(stats.tolist()) if n)
    return np.asarray(labels, np.int32), parts


def _clutter(mask: Mask, inner: Region, cut_off: tuple[bool, bool]) -> Mask:
    """Frames, rules, and what reaches in from the rows above and below."""
    labels, parts = _parts(mask)
    unwanted = [
        label
        for label, box, area in parts
        if (cut_off[0] and box.y == 0)
        or (cut_off[1] and box.y + box.height == len(mask))
        or not inner.y <= box.centre[1] < inner.y + inner.height
        or (box.width > 1.5 * inner.height and box.height < 0.15 * inner.height)
        or (box.height == len(mask) and box.width > 0.8 * box.height)
        or (box.width > 0.9 * inner.width > inner.height and area < 0.15 * box.width * box.height)
    ]
    if not unwanted:
        return np.zeros_like(mask)
    grown = cv2.dilate(np.isin(labels, unwanted).astype(np.uint8), np.ones((5, 5), np.uint8))
    return np.asarray(grown, np.bool_)


def _upright(ink: Shades, inner: Region) -> tuple[Shades, int]:
    """Without the camera's tilt and the digits' slant, and how far it has moved to the right."""
    ys, xs = np.nonzero(ink[:, inner.x : inner.x + inner.width] > CUTS[1])
    x, y = xs - xs.mean(), ys - ys.mean()
    tilt = _sharpest(y, x, TILTS) if np.ptp(xs) > np.ptp(ys) else 0.0
    slant = _sharpest(x, y - tilt * x, -SLANTS)
    matrix = np.array([[1 + slant * tilt, -slant], [-tilt, 1]])
    centre, shift = np.array([inner.x + xs.mean(), ys.mean()]), len(ink) // 4
    offset = centre - matrix @ centre + (shift, 0)
    size = ink.shape[1] + 2 * shift, len(ink)
    return np.asarray(
        cv2.warpAffine(ink, np.column_stack([matrix, offset]), size), np.float32
    ), shift


def _sharpest(
    across: NDArray[np.float64], along: NDArray[np.float64], slopes: NDArray[np.float64]
) -> float:
    """The slope at which the points pile up most, as those of straight strokes do."""

    def piling(slope: float) -> float:
        places = across - slope * along
        places -= places.min()
        whole, size = places.astype(np.intp), int(places.max()) + 2
        part = places - whole
        counts = np.bincount(whole, 1 - part, size) + np.bincount(whole + 1, part, size)
        return float(np.square(np.convolve(counts, (1, 2, 1))).sum())

    return float(max(slopes, key=piling))


def _row(mask: Mask, columns: slice, left: float, scale: float) -> GlyphRow | None:
    if not (band := _band(mask[:, columns])):
        return None
    top, bottom = band
    height = bottom - top
    heights = (top + round(share * height) for share in (0.25, 0.32, 0.68, 0.75))
    widths = [end - start for y in heights for start, end in runs(mask[y, columns])]
    if not widths:
        return None
    stroke = float(np.median(widths))
    points = _take_points(mask, top, height, stroke)
    if not (band := _band(mask[:, columns])):
        return None
    top, bottom = band
    height = bottom - top
    spans = [(*span, "") for span in _spans(inked_columns(mask[top:bottom]), 0.06 * height)]
    glyphs = [
        Glyph(mask[top:bottom, start:end], left + start / scale, left + end / scale, mark)
        for start, end, mark in sorted(spans + points, key=lambda it: it[0] + it[1])
    ]
    stubs = [left + it / scale for it in _stubs(mask[top:bottom], stroke)]
    return GlyphRow(glyphs, stroke, height / scale, stubs)


def _stubs(mask: Mask, stroke: float) -> Iterator[float]:
    """Ink on the baseline with none above it, other than the foot of a printed 1."""
    height = len(mask)
    foot = mask[round(0.76 * height) :]
    waist = inked_columns(mask[round(0.4 * height) : round(0.72 * height)])
    serifs = [
        (start, end)
        for start, end in runs(inked_columns(foot) & ~waist)
        if end - start > 0.05 * height
    ]
    on_a_stem: set[int] = set()
    for (start, end), (next_start, next_end) in pairwise(serifs):
        if next_start - end < 2 * stroke and waist[end:next_start].all() and not waist[start - 1]:
            on_a_stem.update(range(start, next_end))
    for start, end in runs(inked_columns(foot) & ~inked_columns(mask[: round(0.72 * height)])):
        is_thick = foot[:, start:end].sum(axis=0).max() > 0.6 * stroke
        is_wide = end - start > max(0.5 * stroke, 0.075 * height)  # the curl of a 5 is not
        if is_thick and is_wide and start not in on_a_stem:
            yield (start + end) / 2


def _band(mask: Mask) -> tuple[int, int] | None:
    inked = np.flatnonzero(mask.sum(axis=1) > 1)
    if not len(inked) or inked[-1] - inked[0] < HEIGHT_PX / 4:
        return None
    return int(inked[0]), int(inked[-1]) + 1


def _take_points(mask: Mask, top: int, height: int, stroke: float) -> list[tuple[int, int, str]]:
    """Clears the specks and the decimal points from `mask`, and gives the columns of the points."""
    labels, parts = _parts(mask)
    points = []
    foot = top + int(
        np.flatnonzero(mask[top : top + height].sum(axis=1) > 1.5 * stroke).max(initial=0)
    )
    for label, box, area in parts:
        low = 0.78 < (box.centre[1] - top) / height < 1.15
        small = box.width < 0.3 * height and box.height < 0.36 * height
        alone = not mask[top + height // 6 : box.y, box.centre[0]].any()
        if area < max(0.12 * stroke**2, 3):
            mask[labels == label] = False
        elif low and small and alone and box.width < 1.7 * box.height:
            mask[labels == label] = False
            has_tail = box.y + box.height > foot + 0.08 * height and box.height > 1.25 * box.width
            points.append((box.x, box.x + box.width, "," if has_tail else "."))
    return points


def _spans(inked: Mask, least_gap: float) -> list[tuple[int, int]]:
    """The runs of inked columns, joined across the slits between a digit's segments."""
    found = runs(inked)
    joined = found[:1]
    for (_, end), (start, next_end) in pairwise(found):
        if start - end < least_gap:
            joined[-1] = joined[-1][0], next_end
        else:
            joined.append((start, next_end))
    return joined
