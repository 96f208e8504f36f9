"""A SmolVLM model on the processor, in ONNX Runtime, as `smolvlm_export` has converted it."""

import os
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saccade_drivers.backends.smolvlm_prompt import Prompt
from saccade_drivers.networks.network import Network

EMBEDDINGS, YES_OVER_NO = "embeddings.npy", "yes_over_no.npy"

Floats = NDArray[np.float32]


class OnProcessor:
    def __init__(
        self, folder: Path, prompt: Prompt, threads: int, give_way: Callable[[], None]
    ) -> None:
        def parts(name: str) -> list[Network]:
            files = sorted(folder.glob(f"{name}-*.onnx"))
            return [Network(file.with_suffix(""), threads, gpu=False) for file in files]

        self._prompt, self._give_way = prompt, give_way
        self._vision, self._text = parts("vision"), parts("text")
        self._opening = [np.load(file) for file in sorted(folder.glob("opening-*.npy"))]
        self._yes_over_no = np.load(folder / YES_OVER_NO)
        self._embeddings = _TableOnDisk(folder / EMBEDDINGS)

    def log_odds(self, pixels: Floats, questions: Sequence[list[int]]) -> tuple[list[float], int]:
        """Each question has a pass of its own: the scale of 8 bits is chosen for a whole pass, so
        one watch would otherwise move another's score."""
        hidden = pixels
        for part in self._vision:
            self._give_way()
            (hidden,) = part.run(hidden=hidden)
        image = np.concatenate([hidden, self._embedded(self._prompt.after_image)], axis=1)
        _, seen = self._read(image, self._opening)
        answers = (self._read(self._embedded(ids), seen)[0][0, -1] for ids in questions)
        return [float(it @ self._yes_over_no) for it in answers], seen[0].shape[2]

    def _read(self, hidden: Floats, pasts: Sequence[Floats]) -> tuple[Floats, list[Floats]]:
        extended = []
        for part, past in zip(self._text, pasts, strict=True):
            self._give_way()
            hidden, longer = part.run(**text_inputs(hidden, past))
            extended.append(longer)
        return hidden, extended

    def _embedded(self, ids: list[int]) -> Floats:
        return self._embeddings.rows(ids)[None]


class _TableOnDisk:
    """It is large, and few rows are ever read. It stays open, as a cache may be cleared."""

    def __init__(self, path: Path) -> None:
        table = np.load(path, mmap_mode="r")
        self._dtype, self._start, self._row_bytes = table.dtype, table.offset, table.strides[0]
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def rows(self, numbers: list[int]) -> Floats:
        size = self._row_bytes
        rows = (os.pread(self._file, size, self._start + it * size) for it in numbers)
        return np.array([np.frombuffer(row, self._dtype) for row in rows], np.float32)


def text_inputs(hidden: Floats, past: Floats) -> dict[str, NDArray[Any]]:
    """With the mask by which each new token sees those before it."""
    earlier, new = past.shape[2], hidden.shape[1]
    mask = np.triu(np.full((1, 1, new, earlier + new), -np.inf, np.float32), earlier + 1)
    positions = np.arange(earlier, earlier + new, dtype=np.int64)[None]
    return {"hidden": hidden, "mask": mask, "positions": positions, "past": past}
