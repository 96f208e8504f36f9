"""Reads the text inside one outline, and places each of its characters."""

import hashlib
from collections import OrderedDict
from itertools import pairwise

import cv2
import numpy as np

from saccade_core.observations import Region
from saccade_drivers.perceivers.ocr_models import (
    COLUMN_PX,
    LONGEST_STRIP_PX,
    STRIP_HEIGHT_PX,
    Corners,
    OcrEngine,
    OcrResult,
)
from saccade_drivers.perceivers.text_lines import Line
from saccade_drivers.sensors import Pixels

REMEMBERED_STRIPS = 4096
GAP_COLUMNS = 9  # characters further apart than one and a half line heights are not one text
USUAL_PITCH_COLUMNS = 3


class StripReader:
    """Recognises each distinct strip of pixels once, wherever it appears."""

    def __init__(self, engine: OcrEngine, confidence: float) -> None:
        self._engine = engine
        self._confidence = confidence
        self._known: OrderedDict[bytes, OcrResult] = OrderedDict()

    def read(self, pixels: Pixels, outline: Corners, region: Region) -> list[Line]:
        """`outline` is in `pixels`, which show `region`; the lines are in the source's pixels."""
        strip = _straighten(pixels, outline)
        transcript = self._transcribe(strip)
        if transcript.confidence < self._confidence or not transcript.columns:
            return []
        lines = []
        for text, columns in _split_at_gaps(transcript):
            edges = np.clip(_edges(columns) * COLUMN_PX / strip.shape[1], 0, 1)
            placed = iter(_part(outline, start, end, region) for start, end in pairwise(edges))
            boxes: list[Region] = []
            for character in text:
                boxes.append(boxes[-1] if character.isspace() else next(placed))
            lines.append(Line(text, transcript.confidence, tuple(boxes)))
        return lines

    def _transcribe(self, strip: Pixels) -> OcrResult:
        key = hashlib.blake2b(strip.data, digest_size=16).digest()
        if key not in self._known:
            self._known[key] = self._engine.transcribe(strip)
            if len(self._known) > REMEMBERED_STRIPS:
                self._known.popitem(last=False)
        self._known.move_to_end(key)
        return self._known[key]


def _straighten(pixels: Pixels, outline: Corners) -> Pixels:
    """The outlined text, upright and at the recogniser's height."""
    # Cut out first, so that the same text gives the same bytes at any position.
    x, y, width, height = cv2.boundingRect(outline)
    x, y = max(x, 0), max(y, 0)
    corners = outline[[0, 1, 3]] - np.array([x, y], np.float32)
    width_px, height_px = np.maximum(np.linalg.norm(corners[1:] - corners[0], axis=1).round(), 1)
    upright = np.array([(0, 0), (width_px, 0), (0, height_px)], np.float32)
    text = cv2.warpAffine(
        pixels[y : y + height, x : x + width],
        cv2.getAffineTransform(upright, corners),
        (int(width_px), int(height_px)),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    length_px = int(np.clip(width_px * STRIP_HEIGHT_PX / height_px, COLUMN_PX, LONGEST_STRIP_PX))
    return np.asarray(cv2.resize(text, (length_px, STRIP_HEIGHT_PX)), np.uint8)


def _split_at_gaps(transcript: OcrResult) -> list[tuple[str, list[int]]]:
    """The detector may outline neighbouring buttons as one, and no space is read between them."""
    texts: list[str] = []
    columns: list[list[int]] = []
    remaining = iter(transcript.columns)
    for character in transcript.text.strip():
        if not character.isspace():
            column = next(remaining)
            if not columns or column - columns[-1][-1] > GAP_COLUMNS:
                texts.append("")
                columns.append([])
            columns[-1].append(column)
        texts[-1] += character
    return [(text.rstrip(), placed) for text, placed in zip(texts, columns, strict=True)]


def _edges(columns: list[int]) -> Corners:
    """Where the characters meet, in columns: halfway between the places they were read at."""
    centres = np.array(columns, np.float32) + 0.5
    pitch = float(np.median(np.diff(centres))) if len(columns) > 1 else USUAL_PITCH_COLUMNS
    between = (centres[:-1] + centres[1:]) / 2
    return np.array([centres[0] - pitch / 2, *between, centres[-1] + pitch / 2], np.float32)


def _part(outline: Corners, start: float, end: float, region: Region) -> Region:
    """The box of the outline's part between two shares of its length, kept inside the region."""
    along = outline[1] - outline[0]
    corners = np.array([outline[side] + along * share for side in (0, 3) for share in (start, end)])
    size = np.array([region.width, region.height])
    left, top = np.clip(corners.min(axis=0).round(), 0, size - 1).astype(int).tolist()
    right, bottom = np.clip(corners.max(axis=0).round(), 0, size).astype(int).tolist()
    return Region(region.x + left, region.y + top, max(right - left, 1), max(bottom - top, 1))
