"""The recipe that converts a SmolVLM model into what `smolvlm_onnx` runs.

The model is saved in parts of a few layers. So only one part is in memory in 32 bits at a time,
and a call can give way to an urgent one between two parts.
"""

import shutil
import sys
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import DynamicCache, Idefics3ForConditionalGeneration

from saccade_drivers.backends.smolvlm_onnx import EMBEDDINGS, YES_OVER_NO, text_inputs
from saccade_drivers.backends.smolvlm_prompt import FILES, Prompt
from saccade_drivers.networks.export import save_network
from saccade_drivers.networks.fused_attention import FUSED

LAYERS_IN_A_PART = 4
# These layers' inputs have a few huge values, beside which 8 bits leave little of the rest: their
# error is 15% to 40%, where the others' is about 5%.
EXACT_VISION = ("/layer5/mlp/fc2/",)
EXACT_TEXT = ("/layers.0/",)


class VisionPart(nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, layers: range) -> None:
        super().__init__()
        vision = model.vision_model
        # The exporter mistranslates how the library picks positions. A whole square takes them all.
        self.embeddings = deepcopy(vision.embeddings) if layers.start == 0 else None
        self.layers = nn.ModuleDict(
            {f"layer{at}": deepcopy(vision.encoder.layers[at]) for at in layers}
        )
        last = layers.stop == len(vision.encoder.layers)
        self.end = nn.Sequential(*deepcopy([vision.post_layernorm, model.connector] * last))

    def forward(self, hidden: Any) -> Any:
        if self.embeddings is not None:
            patches = self.embeddings.patch_embedding(hidden).flatten(2).transpose(1, 2)
            hidden = patches + self.embeddings.position_embedding.weight
        for layer in self.layers.values():
            hidden = layer(hidden, None)
        return self.end(hidden)


class TextPart(nn.Module):  # type: ignore[misc]
    """`past` holds each layer's keys and values for the earlier tokens. It is returned extended."""

    def __init__(self, text: Any, layers: range) -> None:
        super().__init__()
        self.text = copy(text)
        self.text._modules = deepcopy({"rotary_emb": text.rotary_emb})
        self.text.layers = deepcopy(text.layers[layers.start : layers.stop])
        self.text.norm = deepcopy(text.norm) if layers.stop == len(text.layers) else nn.Identity()
        for at, layer in enumerate(self.text.layers):
            layer.self_attn.layer_idx = at

    def forward(self, hidden: Any, mask: Any, positions: Any, past: Any) -> tuple[Any, Any]:
        cache = DynamicCache()
        for at in range(len(self.text.layers)):
            cache.update(past[2 * at : 2 * at + 1], past[2 * at + 1 : 2 * at + 2], at)
        hidden = self.text(
            inputs_embeds=hidden, attention_mask=mask, position_ids=positions, cache=cache
        ).last_hidden_state
        return hidden, torch.cat(
            [it for layer in cache.layers for it in (layer.keys, layer.values)]
        )


@torch.no_grad()  # type: ignore[untyped-decorator]
def export(source: Path, target: Path) -> None:
    prompt = Prompt(source)
    for file in FILES:
        shutil.copyfile(source / file, target / file)
    whole = Idefics3ForConditionalGeneration.from_pretrained(
        source, dtype="auto", attn_implementation={"vision_config": FUSED}
    ).eval()
    vision, text = whole.model.vision_model, whole.model.text_model
    head = whole.lm_head.weight
    np.save(target / YES_OVER_NO, (head[prompt.yes].float() - head[prompt.no].float()).numpy())
    np.save(target / EMBEDDINGS, text.embed_tokens.weight.half().numpy())

    hidden = torch.zeros(1, 3, prompt.side_px, prompt.side_px)
    for at, layers in enumerate(_parts(vision.encoder.layers, "vision")):
        part = VisionPart(whole.model, layers).float()
        path = target / f"vision-{at:02}"
        save_network(part, {"hidden": hidden}, path, int8=True, exact=EXACT_VISION, mixed=True)
        hidden = torch.zeros(1, vision.embeddings.num_patches, vision.config.hidden_size)

    # The first token's values are huge, and would drown the others' in 8 bits. The tokens before
    # the image never change, so they are worked out here, in 32 bits.
    hidden = text.embed_tokens(torch.tensor([prompt.before_image])).float()
    heads, size = text.config.num_key_value_heads, text.layers[0].self_attn.head_dim
    for at, layers in enumerate(_parts(text.layers, "language")):
        part = TextPart(text, layers).float()
        nothing = torch.zeros(2 * len(layers), heads, 0, size)
        hidden, past = part(**_inputs(hidden, nothing))
        np.save(target / f"opening-{at:02}", past.numpy())
        save_network(
            part,
            _inputs(hidden, past),
            target / f"text-{at:02}",
            varying={"hidden": [1], "mask": [2, 3], "positions": [1], "past": [2]},
            int8=True,
            exact=EXACT_TEXT if at == 0 else (),
            mixed=True,
        )


def _parts(layers: Sequence[Any], name: str) -> Iterator[range]:
    for start in range(0, len(layers), LAYERS_IN_A_PART):
        stop = min(start + LAYERS_IN_A_PART, len(layers))
        print(f"saccade:   {name} layers {start + 1} to {stop} of {len(layers)}", file=sys.stderr)
        yield range(start, stop)


def _inputs(hidden: Any, past: Any) -> dict[str, Any]:
    arrays = text_inputs(hidden.numpy(), past.numpy())
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
