"""A frozen image encoder, which describes each small patch of a picture by a vector."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from saccade_drivers.networks.hub import HubModel
from saccade_drivers.networks.network import Network
from saccade_drivers.networks.store import Recipe, converted
from saccade_drivers.sensors import Pixels

MODEL = HubModel(
    "facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    weights_sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
RECIPE = Recipe("saccade_drivers.perceivers.encoder_export", version=2)
PATCH_PX = 14
ROWS, COLUMNS = 15, 20  # of patches: every picture is squeezed into these
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # red, green and blue, as in training


class Patches(NamedTuple):
    """Each has rows, columns and features. A patch's vector has length 1."""

    looks: NDArray[np.float32]  # of the middle layer: colour, texture and shape
    meanings: NDArray[np.float32]  # of the last: what the patch is a part of


def fetch() -> Path:
    """Downloads and converts the model, once. Raises `Unavailable`."""
    return converted(MODEL, RECIPE)


def shrunk(pixels: Pixels) -> Pixels:
    """As the encoder sees them."""
    size = COLUMNS * PATCH_PX, ROWS * PATCH_PX
    # Halving is several times as fast as averaging by any other factor.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


class Encoder:
    def __init__(self, threads: int = 1) -> None:
        self._network = Network(fetch() / "encoder", threads)

    def patches(self, pixels: Pixels) -> Patches:
        """Of pixels that have been `shrunk`."""
        rgb = ((pixels[..., ::-1] / 255 - MEAN) / SPREAD).astype(np.float32)
        layers = self._network.run(pixels=np.ascontiguousarray(rgb.transpose(2, 0, 1)[None]))
        grids = (layer.reshape(ROWS, COLUMNS, -1) for layer in layers)
        return Patches(*(it / np.linalg.norm(it, axis=-1, keepdims=True) for it in grids))
