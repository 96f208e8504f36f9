"""Scores yes-or-no questions about an image with a SmolVLM model, in one forward pass each."""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from saccade_drivers.backends.smolvlm_onnx import Floats, OnProcessor
from saccade_drivers.backends.smolvlm_prompt import Prompt
from saccade_drivers.gpu import warn_of_fallback

if TYPE_CHECKING:
    from saccade_drivers.backends.smolvlm_torch import OnGpu

PATIENCE_S = 1.0  # how long, in all, a call gives way to urgent ones before it runs beside them
SCORES_KEPT = 64


@dataclass(frozen=True)
class YesScores:
    log_odds: list[float]  # of "yes" against "no", for each watch
    tokens: int


class Scorer:
    def __init__(self, converted: Path, threads: int, for_gpu: Path | None = None) -> None:
        """`for_gpu` is the folder of the model as it was downloaded, if a GPU is to run it."""
        self._converted, self._threads = converted, threads
        self._prompt = Prompt(converted)
        self._known: OrderedDict[tuple[bytes, str], float] = OrderedDict()
        self._no_urgent_call = threading.Event()
        self._no_urgent_call.set()
        self._caller = threading.local()
        self._moving = threading.Lock()
        self._model = (for_gpu and self._on_gpu(for_gpu)) or self._on_processor()

    def score(self, image: bytes, watches: Sequence[str], urgent: bool) -> YesScores:
        known = {watch: self._known.get((image, watch)) for watch in watches}
        scores = {watch: odds for watch, odds in known.items() if odds is not None}
        tokens = 0
        if new := [watch for watch in known if watch not in scores]:
            questions = [self._prompt.question(watch) for watch in new]
            log_odds, tokens = self._in_turn(self._prompt.pixels(image), questions, urgent)
            tokens += sum(map(len, questions))
            for watch, odds in zip(new, log_odds, strict=True):
                scores[watch] = self._known[image, watch] = odds
            while len(self._known) > SCORES_KEPT:
                self._known.popitem(last=False)
        return YesScores([scores[watch] for watch in watches], tokens)

    def _in_turn(
        self, pixels: Floats, questions: Sequence[list[int]], urgent: bool
    ) -> tuple[list[float], int]:
        self._caller.patience_s = 0.0 if urgent else PATIENCE_S
        if urgent:
            self._no_urgent_call.clear()
        try:
            if not isinstance(model := self._model, OnProcessor):
                try:
                    return model.log_odds(pixels, questions)
                except Exception as error:  # CUDA's failures share no narrower base
                    self._leave_gpu(error)
            return self._model.log_odds(pixels, questions)
        finally:
            if urgent:
                self._no_urgent_call.set()

    def _give_way(self) -> None:
        if getattr(self._caller, "patience_s", 0.0) > 0:
            started = time.monotonic()
            self._no_urgent_call.wait(self._caller.patience_s)
            self._caller.patience_s -= time.monotonic() - started

    def _on_processor(self) -> OnProcessor:
        return OnProcessor(self._converted, self._prompt, self._threads, self._give_way)

    def _on_gpu(self, folder: Path) -> "OnGpu | None":
        try:
            from saccade_drivers.backends.smolvlm_torch import OnGpu

            model = OnGpu(folder, self._prompt, self._give_way)
            # The first pass builds the kernels, which would otherwise delay the first glance.
            white = np.ones((1, 3, self._prompt.side_px, self._prompt.side_px), np.float32)
            model.log_odds(white, [self._prompt.question("it")])
        except Exception as error:
            warn_of_fallback("the embedded model", error)
            return None
        return model

    def _leave_gpu(self, error: Exception) -> None:
        with self._moving:
            if not isinstance(self._model, OnProcessor):
                warn_of_fallback("the embedded model", error)
                self._model = self._on_processor()
