"""Detects objects with a YOLO model."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from saccade_core.errors import BadInput, suggestion
from saccade_core.observations import Probe, Reading, Region
from saccade_drivers.perceivers.yolo_model import Tensor, open_model
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

PADDING_LEVEL = 114  # the grey that the models were trained with
FINAL_ROW = 6  # left, top, right, bottom, confidence and class
MOST_CANDIDATES = 3000
MOST_DETECTIONS = 300
NAMES_LISTED = 12


@dataclass(frozen=True, slots=True)
class Detection:
    name: str
    confidence: float
    box: Region  # in the source's pixels


class ObjectDetector:
    """Serves `Kind.OBJECT`."""

    def __init__(self, settings: VisionSettings) -> None:
        self._settings = settings
        self._model = open_model(settings)

    @property
    def engine(self) -> str:
        return self._model.engine

    def prepare(self, probe: Probe) -> None:
        names = [name.casefold() for name in self._model.names.values()]
        if probe.text.casefold() not in names:
            advice = suggestion(probe.text.casefold(), names)
            hint = f"{advice} It knows" if advice else "it knows"
            more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
            listed = ", ".join(names[:NAMES_LISTED]) + more
            raise BadInput(f'the YOLO model has no class "{probe.text}": {hint} {listed}')

    def read(self, pixels: Pixels, region: Region, probes: Sequence[Probe]) -> list[Reading]:
        """Each box is that of the surest object of the class."""
        levels = [probe.level or self._settings.yolo_confidence for probe in probes]
        detections = self.detect(pixels, region, min(levels, default=1.0))
        readings = []
        for probe, level in zip(probes, levels, strict=True):
            named = (
                found for found in detections if found.name.casefold() == probe.text.casefold()
            )
            box = next((found.box for found in named if found.confidence >= level), None)
            readings.append(Reading(probe.key, float(box is not None), box))
        return readings

    def detect(self, pixels: Pixels, region: Region, confidence: float = 0.0) -> list[Detection]:
        """All objects, the surest first. A confidence of 0 stands for `yolo_confidence`."""
        confidence = confidence or self._settings.yolo_confidence
        boxed, placed = self._letterbox(pixels)
        tensor = cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)
        (output,) = self._model.infer(np.asarray(tensor, np.float32))
        if output.shape[1] == FINAL_ROW:  # exported with NMS, or a model that needs none
            rows = output[output[:, 4] >= confidence]
        else:
            rows = _suppress(output, confidence, self._settings.yolo_overlap)
        rows = rows[np.argsort(-rows[:, 4], kind="stable")[:MOST_DETECTIONS]]
        size = np.array([region.width, region.height] * 2)
        corners = (rows[:, :4] - placed[:2] * 2) / (placed[2:] * 2) * size
        corners = corners.clip(0, size).round().astype(int)
        return [
            Detection(
                self._model.names[int(row[5])],
                float(row[4]),
                Region(region.x + left, region.y + top, right - left, bottom - top),
            )
            for row, (left, top, right, bottom) in zip(rows, corners.tolist(), strict=True)
            if left < right and top < bottom
        ]

    def _letterbox(self, pixels: Pixels) -> tuple[Pixels, Region]:
        """The picture scaled and centred in the model's input, and where it lies there."""
        rows, columns = self._model.fixed_size_px or (self._settings.yolo_size_px,) * 2
        scale = min(rows / pixels.shape[0], columns / pixels.shape[1])
        height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
        if not self._model.fixed_size_px:
            rows, columns = (side + -side % self._model.stride_px for side in (height, width))
        top, left = (rows - height) // 2, (columns - width) // 2
        boxed = np.full((rows, columns, 3), PADDING_LEVEL, np.uint8)
        boxed[top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
        return boxed, Region(left, top, width, height)


def _suppress(output: Tensor, confidence: float, overlap: float) -> Tensor:
    """One final row for each object among the candidates.

    A candidate is a column: centre x and y, width, height, and a confidence for each class.
    """
    best = output[4:].max(axis=0)
    chosen = np.flatnonzero(best >= confidence)
    chosen = chosen[np.argsort(-best[chosen], kind="stable")[:MOST_CANDIDATES]]
    sizes, classes = output[2:4, chosen].T, output[4:, chosen].argmax(axis=0)
    origins = output[:2, chosen].T - sizes / 2
    boxes = np.hstack([origins, sizes]).tolist()
    kept = cv2.dnn.NMSBoxesBatched(boxes, best[chosen].tolist(), classes.tolist(), 0.0, overlap)
    rows = np.column_stack([origins, origins + sizes, best[chosen], classes])
    return np.asarray(rows[np.asarray(kept, int)], np.float32)
