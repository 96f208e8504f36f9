"""The recipe that converts the encoder. Only the converting child imports it."""

from pathlib import Path
from typing import Any

import torch
from transformers import Dinov2Model

from saccade_drivers.networks.export import save_network
from saccade_drivers.networks.fused_attention import FUSED
from saccade_drivers.perceivers.encoder import COLUMNS, PATCH_PX, ROWS


class _Patches(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Any) -> Any:
        layers = self.model(pixel_values=pixels, output_hidden_states=True).hidden_states
        chosen = layers[len(layers) // 2], layers[-1]
        return tuple(self.model.layernorm(it)[0, 1:] for it in chosen)  # less the class token


def export(source: Path, target: Path) -> None:
    model = Dinov2Model.from_pretrained(source, attn_implementation=FUSED)
    example = {"pixels": torch.zeros(1, 3, ROWS * PATCH_PX, COLUMNS * PATCH_PX)}
    save_network(_Patches(model), example, target / "encoder", int8=True)
