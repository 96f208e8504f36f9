"""An image-text model, which gives pictures and words vectors that are near if they match.

Its halves load apart, so that what only indexes pictures does without the larger one.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saccade_drivers.networks.hub import WEIGHTS, HubModel
from saccade_drivers.networks.network import Network
from saccade_drivers.networks.store import Recipe, converted, is_converted
from saccade_drivers.sensors import Pixels

TOKENIZER, EMBEDDINGS, COMMONPLACE = "tokenizer.json", "embeddings.npy", "commonplace.npy"
MODEL = HubModel(
    "google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files=("config.json", TOKENIZER, WEIGHTS),
    weights_sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
)
RECIPE = Recipe("saccade_drivers.perceivers.image_text_export", version=2)
SIDE_PX = 224  # every picture is squeezed into a square, as in training
TOKENS = 64  # every text is cut or padded to these, as in training
FEATURES = 768
# Some pictures are near to every caption. This much of a commonplace caption's vector is taken from
# a text's, which leaves what is particular to it.
COMMONPLACE_SHARE = 0.75

Vector = NDArray[np.float32]  # of length 1


def fetch() -> Path:
    """Downloads and converts the model, once. Raises `Unavailable`."""
    return converted(MODEL, RECIPE)


def is_fetched() -> bool:
    return is_converted(MODEL, RECIPE)


def unit(vector: NDArray[np.floating]) -> Vector:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def tokenizer_in(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS)
    return tokenizer


class ImageHalf:
    def __init__(self, threads: int = 0, *, gpu: bool = True) -> None:
        self._network = Network(fetch() / "image", threads, gpu=gpu)

    def __call__(self, pixels: Pixels) -> Vector:
        image = Image.fromarray(pixels).resize((SIDE_PX, SIDE_PX), Image.Resampling.BILINEAR)
        rgb = np.asarray(image, np.float32)[..., ::-1] / 127.5 - 1
        inputs = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None])
        return unit(self._network.run(pixels=inputs)[0][0])


class TextHalf:
    def __init__(self, threads: int = 0) -> None:
        folder = fetch()
        self._network = Network(folder / "text", threads, gpu=False)
        # Half of the model's weights are this table, of which a text needs a few rows.
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self._commonplace = np.load(folder / COMMONPLACE)
        self._tokenizer = tokenizer_in(folder)

    def __call__(self, text: str) -> Vector:
        ids = self._tokenizer.encode(text.lower()).ids  # it was trained on lower case alone
        [[vector]] = self._network.run(tokens=self._embeddings[ids][None].astype(np.float32))
        return unit(unit(vector) - COMMONPLACE_SHARE * self._commonplace)
