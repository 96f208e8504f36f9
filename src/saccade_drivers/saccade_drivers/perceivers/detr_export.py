"""Turns DETR's weights into a network that runs without PyTorch. Runs once, in a child process."""

import json
import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from saccade_core.objects import COCO_CLASSES
from saccade_drivers.networks.convolutions import quantise_convolutions
from saccade_drivers.networks.export import save_network

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of its training pictures, in RGB


class Detector(torch.nn.Module):  # type: ignore[misc]
    """From RGB values of 0 to 1, each candidate's chance of being each COCO class, and its box."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        # The published ResNet is timm's, which needs torchvision. transformers has the same one.
        labels = json.loads((source / "config.json").read_text())["id2label"]
        config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), id2label=labels)
        weights = load_file(source / "model.safetensors")
        renamed = {_renamed(name): it for name, it in weights.items() if "num_batches" not in name}
        self.detr, report = DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=renamed, output_loading_info=True
        )
        if missing := report["missing_keys"]:
            raise ValueError(f"its weights lack {min(missing)}")
        numbers = {name: int(number) for number, name in labels.items()}
        self.columns = torch.tensor([numbers[name] for name in COCO_CLASSES])
        self.mean, self.deviation = (torch.tensor(it).view(3, 1, 1) for it in (MEAN, DEVIATION))

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.detr((pixels - self.mean) / self.deviation)
        return found.logits[0].softmax(-1)[:, self.columns], found.pred_boxes[0]


def _renamed(name: str) -> str:
    """A weight's name in transformers' ResNet, from its name in timm's."""
    prefix = "model.backbone.conv_encoder.model."
    if not name.startswith(prefix):
        return name
    match = re.fullmatch(
        r"(?:layer(\d)\.(\d)\.)?(conv|bn|downsample\.)(\d)\.(\w+)", name[len(prefix) :]
    )
    assert match, name
    stage, block, kind, number, weight = match.groups()
    part = "convolution" if kind == "conv" or number == "0" else "normalization"
    place = "embedder.embedder"
    if stage:
        layer = "shortcut" if kind == "downsample." else f"layer.{int(number) - 1}"
        place = f"encoder.stages.{int(stage) - 1}.layers.{block}.{layer}"
    return f"{prefix}{place}.{part}.{weight}"


def export(source: Path, target: Path) -> None:
    example = {"pixels": torch.zeros(1, 3, 160, 224)}
    save_network(Detector(source).eval(), example, target / "detector", varying={"pixels": [2, 3]})
    quantise_convolutions(target / "detector", named="backbone/model/encoder")
