"""The default detector: DETR with a ResNet-50, trained on COCO, under the Apache licence."""

import math

import cv2
import numpy as np

from saccade_core.objects import COCO_CLASSES, kin_of
from saccade_drivers.networks.hub import HubModel
from saccade_drivers.networks.network import Network
from saccade_drivers.networks.store import Recipe, converted
from saccade_drivers.perceivers.yolo_model import Tensor
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

DETR = HubModel(
    "facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    weights_sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    advice="set yolo_model to a detector of your own",
)
RECIPE = Recipe("saccade_drivers.perceivers.detr_export", version=2)
STRIDE_PX = 32
MOST_ENLARGED = 1.6  # more makes objects of a small picture's blurs
LONGEST = 4  # times `detector_size_px`, for a strip
SAME_OVERLAP = 0.6  # intersection over union, above which two boxes of a kin are one object
# It is surer than it should be of people, and of blots of a few pixels. Their odds are cut, so
# that one confidence suits all.
PERSON_ODDS = 0.18
CLEAR_PX = 32

_KIN = np.unique([kin_of(name) for name in COCO_CLASSES], return_inverse=True)[1]


class DetrModel:
    engine = "onnxruntime"

    def __init__(self, settings: VisionSettings) -> None:
        self.names = dict(enumerate(COCO_CLASSES))
        self._size_px = settings.detector_size_px
        self._network = Network(converted(DETR, RECIPE) / "detector", settings.vision_threads)

    def find(self, pixels: Pixels, confidence: float) -> Tensor:
        height, width = pixels.shape[:2]
        scale = min(
            self._size_px / math.sqrt(width * height),
            self._size_px * LONGEST / max(width, height),
            MOST_ENLARGED,
        )
        size = [max(round(side * scale / STRIDE_PX), 1) * STRIDE_PX for side in (width, height)]
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        scaled = cv2.resize(pixels, size, interpolation=how)
        tensor = np.asarray(cv2.dnn.blobFromImage(scaled, 1 / 255, swapRB=True))
        chances, boxes = self._network.run(pixels=tensor)
        return _objects(chances, boxes, (width, height), confidence)


def _objects(chances: Tensor, boxes: Tensor, size_px: tuple[int, int], least: float) -> Tensor:
    """A box is its centre, width and height, as shares of the picture."""
    classes = chances.argmax(axis=1)
    kin = _KIN[classes]
    # What is half a car and half a truck is surely one of them.
    chance = (chances * (kin[:, None] == _KIN)).sum(axis=1).clip(0, 1)
    origins, sizes = boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]
    weight = ((sizes * size_px).max(axis=1) / CLEAR_PX).clip(0.01, 1) ** 2
    weight[classes == COCO_CLASSES.index("person")] *= PERSON_ODDS
    scores = chance * weight / (chance * weight + 1 - chance)
    placed = np.hstack([origins, sizes]).tolist()
    kept = cv2.dnn.NMSBoxesBatched(placed, scores.tolist(), kin.tolist(), least, SAME_OVERLAP)
    rows = np.column_stack([origins, origins + sizes, scores, classes])
    return np.asarray(rows[np.asarray(kept, int)], np.float32)
