"""Scores yes-or-no questions about an image with a SmolVLM model, in one forward pass each."""

import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, Idefics3ForConditionalGeneration
from transformers.utils import logging as transformers_logging

from saccade_core.errors import Unavailable
from saccade_drivers.gpu import warn_of_fallback

IMAGE_PROMPT = "<|im_start|>User:<fake_token_around_image><global-img>{}<fake_token_around_image>"
QUESTION = "Is it true that {}? Answer yes or no."
ANSWER_PROMPT = "<end_of_utterance>\nAssistant:"
PATIENCE_S = 1.0  # how long, in all, a call gives way to urgent ones before it runs beside them
SCORES_KEPT = 64


@dataclass(frozen=True)
class YesScores:
    log_odds: list[float]  # of "yes" against "no", for each watch
    tokens: int


class Scorer:
    def __init__(self, folder: Path, threads: int) -> None:
        transformers_logging.set_verbosity_error()
        transformers_logging.disable_progress_bar()
        if threads:
            torch.set_num_threads(threads)
        config = AutoConfig.from_pretrained(folder)
        if config.model_type != "idefics3":
            raise Unavailable(f"the local backend runs SmolVLM models, not {config.model_type}")

        self._side = config.vision_config.image_size
        patches = self._side // config.vision_config.patch_size // config.scale_factor
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._image_ids = self._encode(IMAGE_PROMPT.format("<image>" * patches**2))
        self._answer_ids = self._encode(ANSWER_PROMPT)
        self._yes, self._no = self._encode(" Yes")[0], self._encode(" No")[0]
        self._tokenizer.encode_special_tokens = True  # from here on, "<image>" in a watch is text

        self._known: OrderedDict[tuple[bytes, str], float] = OrderedDict()
        self._no_urgent_call = threading.Event()
        self._no_urgent_call.set()
        self._caller = threading.local()

        self._folder, self._moving = folder, threading.Lock()
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._load(self._device)
        except Exception as error:  # CUDA's failures share no narrower base
            if self._device == "cpu":
                raise
            self._leave_gpu(error)
        # The first pass builds the kernels, which would otherwise delay the first glance.
        self.score(cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes(), ["it"], True)

    def _load(self, device: str) -> None:
        dtype = _dtype_for(device)
        model = Idefics3ForConditionalGeneration.from_pretrained(self._folder, dtype=dtype)
        for layer in model.model.vision_model.encoder.layers:
            layer.register_forward_pre_hook(self._yield_to_urgent_call)
        self._model, self._dtype, self._device = model.to(device).eval(), dtype, device

    def _leave_gpu(self, error: Exception) -> None:
        """The weights are read again, since a GPU that has failed may not give them back."""
        with self._moving:
            if self._device != "cpu":
                warn_of_fallback("the embedded model", error)
                self._load("cpu")

    def score(self, image: bytes, watches: Sequence[str], urgent: bool) -> YesScores:
        known = [self._known.get((image, watch)) for watch in watches]
        if None not in known:
            return YesScores([odds for odds in known if odds is not None], tokens=0)
        self._caller.patience_s = 0.0 if urgent else PATIENCE_S
        if urgent:
            self._no_urgent_call.clear()
        try:
            scores = self._forward_with_fallback(self._pixels(image), watches)
        finally:
            if urgent:
                self._no_urgent_call.set()
        for watch, odds in zip(watches, scores.log_odds, strict=True):
            self._known[image, watch] = odds
        while len(self._known) > SCORES_KEPT:
            self._known.popitem(last=False)
        return scores

    def _forward_with_fallback(self, pixels: Any, watches: Sequence[str]) -> YesScores:
        if self._device != "cpu":
            try:
                return self._forward(pixels, watches)
            except Exception as error:
                self._leave_gpu(error)
        return self._forward(pixels, watches)

    def _forward(self, pixels: Any, watches: Sequence[str]) -> YesScores:
        log_odds, tokens = [], len(self._image_ids)
        with torch.inference_mode():
            # The image comes first in the prompt, so all watches share the work on it.
            placed = pixels.to(self._device, self._dtype)
            cache = self._run(self._image_ids, pixel_values=placed).cache
            for watch in watches:
                ids = self._encode(QUESTION.format(watch.rstrip(".?!"))) + self._answer_ids
                logits = self._run(ids, cache=cache).logits[0, -1].float()
                cache.crop(-len(ids))
                log_odds.append(float(logits[self._yes] - logits[self._no]))
                tokens += len(ids)
        return YesScores(log_odds, tokens)

    def _run(self, ids: list[int], **inputs: Any) -> Any:
        input_ids = torch.tensor([ids], device=self._device)
        return self._model(input_ids=input_ids, use_cache=True, logits_to_keep=1, **inputs)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _pixels(self, image: bytes) -> Any:
        pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is None:
            raise ValueError("the frame is no image")
        method = cv2.INTER_AREA if min(pixels.shape[:2]) > self._side else cv2.INTER_CUBIC
        square = cv2.resize(pixels, (self._side, self._side), interpolation=method)
        scaled = torch.from_numpy(square).permute(2, 0, 1).float() / 127.5 - 1
        return scaled[None, None]

    def _yield_to_urgent_call(self, *_: object) -> None:
        if self._caller.patience_s > 0:
            started = time.monotonic()
            self._no_urgent_call.wait(self._caller.patience_s)
            self._caller.patience_s -= time.monotonic() - started


def _dtype_for(device: str) -> Any:
    """bfloat16 is the fastest where the processor has it, and by far the slowest where not."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = "bf16" in Path("/proc/cpuinfo").read_text()
    return torch.bfloat16 if native else torch.float32
