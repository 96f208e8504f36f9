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
from saccade_drivers.perceivers.image_text import (
    COMMONPLACE,
    EMBEDDINGS,
    SIDE_PX,
    TOKENIZER,
    tokenizer_in,
)

# These layers' inputs have a few huge values, beside which 8 bits leave little of the rest: their
# error is 11% to 49%, where the others' is mostly under 4%.
EXACT = (*(f"/layers.{it}/mlp/fc2/" for it in (5, 9, 10)), "/head/")
CAPTIONS = (
    *("a photo", "a camera view", "a screen", "an indoor scene", "a room", "a wall", "a street"),
    *("an empty place", "an object", "something on the floor", "a machine", "a vehicle"),
    *("an animal", "people", "a person", "a man", "a woman"),
    *("a person standing", "a person sitting", "a person walking"),
)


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
    table, text = model.embeddings.token_embedding.weight.detach(), _Text(model)
    np.save(target / EMBEDDINGS, table.half().numpy())
    tokens = table[torch.tensor([it.ids for it in tokenizer_in(source).encode_batch(CAPTIONS)])]
    with torch.no_grad():
        np.save(target / COMMONPLACE, torch.nn.functional.normalize(text(tokens)).mean(0).numpy())
    save_network(text, {"tokens": tokens[:1]}, target / "text")
