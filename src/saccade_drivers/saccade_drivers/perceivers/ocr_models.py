"""The two PaddleOCR models, and what a library that runs them has to offer."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.sensors import Pixels

Corners = NDArray[np.float32]  # 4 x 2: x and y, clockwise from the top left

GRID_PX = 32  # the detector's input is a multiple of this on each side
LONGEST_SIDE_PX = 2560  # larger pictures are shrunk for the detector
STRIP_HEIGHT_PX = 48  # of the recogniser's input
LONGEST_STRIP_PX = 3200
COLUMN_PX = 8  # of a strip, for each step of the recogniser's output

# The detector's thresholds, as RapidOCR sets them for these models.
DETECTION = {"thresh": 0.3, "box_thresh": 0.5, "unclip_ratio": 1.6}


@dataclass(frozen=True, slots=True)
class OcrResult:
    text: str
    columns: tuple[int, ...]  # where each character but the spaces was read
    confidence: float


class OcrEngine(Protocol):
    alphabet: list[str]  # every character that it can read

    def locate(self, pixels: Pixels) -> list[Corners]:
        """The outline of each run of text, found without enlarging the picture."""

    def transcribe(self, strip: Pixels) -> OcrResult:
        """The text of one upright strip that is `STRIP_HEIGHT_PX` high."""


def alphabet_of(recogniser: Any) -> list[str]:
    """From the ONNX Runtime session of the `rec` model."""
    return str(recogniser.get_modelmeta().custom_metadata_map["character"]).splitlines()


def model_file(task: Literal["det", "rec"]) -> Path:
    """Both engines run the files that come with RapidOCR, so neither needs a network."""
    name = f"PP-OCRv6_{task}_small.onnx"
    extras.provide("vision")
    package = find_spec("rapidocr")
    if package and package.origin:
        path = Path(package.origin).parent / "models" / name
        if path.is_file():
            return path
    raise Unavailable(f"the OCR model {name} is missing: {extras.install_command('vision')}")
