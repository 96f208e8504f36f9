"""For recipes: writes a PyTorch module as an ONNX file, with the libraries' own tools."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic

from saccade_drivers.networks import mixing

OPSET = 20


def save_network(
    module: Any,
    example: Mapping[str, Any],
    path: Path,
    *,
    varying: Mapping[str, Sequence[int]] | None = None,
    int8: bool = False,
    exact: Sequence[str] = (),
    mixed: bool = False,
) -> None:
    """`example` has the arguments of its `forward`, in order, and `varying` their axes of any size.

    With `int8`, the linear layers compute in 8 bits, but for those whose names hold one of `exact`.
    `mixed` about halves their error, for a tenth more time. It alters `module`: see `mixing`.
    """
    if mixed:
        mixing.mix_channels(module)
        exact = [*exact, mixing.NAME]
    exported = io.BytesIO()
    with torch.no_grad():
        # The tracing exporter takes a fraction of the newer one's time and memory.
        torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            exported,
            input_names=list(example),
            dynamic_axes={name: list(axes) for name, axes in (varying or {}).items()},
            opset_version=OPSET,
            dynamo=False,
        )
    file = Path(f"{path}.onnx")
    if not int8:
        file.write_bytes(exported.getbuffer())
        return
    graph = onnx.load_from_string(exported.getvalue())
    exported.close()
    quantize_dynamic(
        graph,
        file,
        op_types_to_quantize=["MatMul"],
        nodes_to_exclude=[it.name for it in graph.graph.node if any(n in it.name for n in exact)],
        per_channel=True,
        reduce_range=True,  # weights of 7 bits, whose sums cannot saturate on AVX2 without VNNI
    )
