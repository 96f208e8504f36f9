"""For recipes: prepares a transformer's linear layers for 8 bits, without changing their results.

A few channels of a layer's input are far larger than the rest, and set the scale for all. Turning
each group of channels by a Hadamard matrix spreads those values over the group. The weights are
turned likewise, which undoes it.
"""

from collections import OrderedDict
from typing import Any

import torch
from torch import nn

GROUP = 32
NAME = "mixing"  # in the names of these products, which must stay in 32 bits


class _Mixing(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.matrix = torch.ones(1, 1)
        while len(self.matrix) < GROUP:
            self.matrix = torch.kron(self.matrix, torch.tensor([[1, 1], [1, -1]]) / 2**0.5)
        self._last: tuple[Any, Any] = (None, None)

    def forward(self, values: Any) -> Any:
        if values is not self._last[0]:  # queries, keys and values are made of the same input
            self._last = values, (values.reshape(-1, GROUP) @ self.matrix).reshape(values.shape)
        return self._last[1]


def mix_channels(module: Any) -> None:
    for parent in list(module.modules()):
        mixing = _Mixing()
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.Linear) and layer.in_features % GROUP == 0:
                layer.weight = nn.Parameter(mixing(layer.weight.detach()))
                setattr(parent, name, nn.Sequential(OrderedDict({NAME: mixing, "linear": layer})))
