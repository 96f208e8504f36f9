"""For recipes: has transformers' attention exported as ONNX Runtime's own operator.

On a picture's thousand patches that is faster than the separate steps, and needs no table of every
patch against every other. Load a model with `attn_implementation=FUSED`. It takes no mask.
"""

from typing import Any

import torch
from transformers import AttentionInterface

FUSED = "onnxruntime"


class _Operator(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(_: Any, query: Any, key: Any, value: Any, heads: int, scale: float) -> Any:
        apart = (it.unflatten(2, (heads, -1)).transpose(1, 2) for it in (query, key, value))
        attended = torch.nn.functional.scaled_dot_product_attention(*apart, scale=scale)
        return attended.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int, scale: float) -> Any:
        name = "com.microsoft::MultiHeadAttention"
        attended = graph.op(name, query, key, value, num_heads_i=heads, scale_f=scale)
        return attended.setType(query.type())


def _attend(
    module: Any, query: Any, key: Any, value: Any, mask: Any, scaling: float, **_: Any
) -> tuple[Any, None]:
    if mask is not None or module.is_causal:
        raise ValueError("the fused attention takes no mask")
    joined = (it.transpose(1, 2).flatten(2) for it in (query, key, value))
    return _Operator.apply(*joined, int(query.shape[1]), scaling), None


AttentionInterface.register(FUSED, _attend)
