"""The recipe that converts the image-text model. Only the converting child imports it."""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import SiglipTextModel, SiglipVisionModel

from saccade_drivers.networks import mixing
from saccade_drivers.networks.export import save_network
from saccade_drivers.networks.fused_attention import FUSED
from saccade_drivers.perceivers.image_text import EMBEDDINGS, FEATURES, SIDE_PX, TOKENIZER, TOKENS

# These layers' inputs have a few huge values, beside which 8 bits leave little of the rest: their
# error is 11% to 49%, where the others' is mostly under 4%.
EXACT = (*(f"/layers.{it}/mlp/fc2/" for it in (5, 9, 10)), "/head/")


class _Image(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Any) -> Any:
        return self.model(pixel_values=pixels).pooler_output


class _Text(torch.nn.Module):  # type: ignore[misc]
    """It takes the tokens' embeddings, so that their table need not be in memory."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.positions, self.encoder = model.embeddings.position_embedding, model.encoder
        self.end = torch.nn.Sequential(model.final_layer_norm, model.head)

    def forward(self, tokens: Any) -> Any:
        hidden = self.encoder(inputs_embeds=tokens + self.positions.weight).last_hidden_state
        return self.end(hidden[:, -1])


def export(source: Path, target: Path) -> None:
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    for half, save in (("image", _save_image_half), ("text", _save_text_half)):
        print(f"saccade:   its {half} half", file=sys.stderr)
        save(source, target)


def _save_image_half(source: Path, target: Path) -> None:
    model = SiglipVisionModel.from_pretrained(source, attn_implementation=FUSED)
    mixing.mix_channels(model.encoder)  # PyTorch's own attention, in the head, takes no such layer
    example = {"pixels": torch.zeros(1, 3, SIDE_PX, SIDE_PX)}
    save_network(_Image(model), example, target / "image", int8=True, exact=[*EXACT, mixing.NAME])


def _save_text_half(source: Path, target: Path) -> None:
    """In 32 bits: it runs once for a search."""
    model = SiglipTextModel.from_pretrained(source, attn_implementation=FUSED)
    np.save(target / EMBEDDINGS, model.embeddings.token_embedding.weight.detach().half().numpy())
    save_network(_Text(model), {"tokens": torch.zeros(1, TOKENS, FEATURES)}, target / "text")
