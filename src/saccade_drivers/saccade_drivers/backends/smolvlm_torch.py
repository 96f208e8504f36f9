"""A SmolVLM model on a GPU, in PyTorch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Idefics3ForConditionalGeneration
from transformers.utils import logging as transformers_logging

from saccade_drivers.backends.smolvlm_prompt import Prompt

DEVICE = "cuda"


class OnGpu:
    def __init__(self, folder: Path, prompt: Prompt, give_way: Callable[[], None]) -> None:
        transformers_logging.set_verbosity_error()
        transformers_logging.disable_progress_bar()
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        self._dtype = torch.bfloat16 if native else torch.float32
        model = Idefics3ForConditionalGeneration.from_pretrained(folder, dtype=self._dtype)
        for layer in model.model.vision_model.encoder.layers:
            layer.register_forward_pre_hook(lambda *_: give_way())
        self._model, self._prompt = model.to(DEVICE).eval(), prompt
        image = [model.config.image_token_id] * model.model.image_seq_len
        self._image_ids = prompt.before_image + image + prompt.after_image

    def log_odds(
        self, pixels: NDArray[np.float32], questions: Sequence[list[int]]
    ) -> tuple[list[float], int]:
        log_odds = []
        with torch.inference_mode():
            placed = torch.from_numpy(pixels)[None].to(DEVICE, self._dtype)
            cache = self._run(self._image_ids, pixel_values=placed).cache
            for ids in questions:
                logits = self._run(ids, cache=cache).logits[0, -1].float()
                cache.crop(-len(ids))
                log_odds.append(float(logits[self._prompt.yes] - logits[self._prompt.no]))
        return log_odds, len(self._image_ids)

    def _run(self, ids: list[int], **inputs: Any) -> Any:
        input_ids = torch.tensor([ids], device=DEVICE)
        return self._model(input_ids=input_ids, use_cache=True, logits_to_keep=1, **inputs)
