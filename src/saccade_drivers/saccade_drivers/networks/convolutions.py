"""For recipes: makes the convolutions of a saved network compute in 8 bits."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import cv2
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_static

PICTURES, SHAPES = 6, 500
HEIGHT_PX, WIDTH_PX = 256, 320


def quantise_convolutions(path: Path, named: str) -> None:
    """Of the layers with `named` in their names. The input is `pixels`, with values of 0 to 1."""
    file = Path(f"{path}.onnx")
    with TemporaryDirectory() as folder:
        # Each normalisation is first folded into its convolution.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded = str(Path(folder, "folded.onnx"))
        onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
        inputs = ({"pixels": picture} for picture in _dead_leaves())
        quantize_static(
            folded,
            file,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            nodes_to_quantize=[it.name for it in onnx.load(folded).graph.node if named in it.name],
            op_types_to_quantize=["Conv", "Add", "Relu"],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # weights of 7 bits, whose sums cannot saturate on AVX2 without VNNI
        )


def _dead_leaves() -> Iterator[NDArray[np.float32]]:
    """Heaps of shapes, with the statistics of photographs, to find each layer's range of values."""
    random = np.random.default_rng(0)
    for _ in range(PICTURES):
        picture = np.full((HEIGHT_PX, WIDTH_PX, 3), 128, np.uint8)
        for size in np.sort(2 + random.pareto(1.2, SHAPES) * 5)[::-1].clip(max=120).astype(int):
            shade = random.uniform(0, 255) + random.normal(0, 35, 3)
            colour = shade.clip(0, 255).astype(int).tolist()
            x, y = int(random.integers(WIDTH_PX)), int(random.integers(HEIGHT_PX))
            if random.random() < 0.5:
                cv2.circle(picture, (x, y), int(size), colour, -1, cv2.LINE_AA)
            else:
                corner = x + int(size), y + int(size * random.uniform(0.2, 3))
                cv2.rectangle(picture, (x, y), corner, colour, -1)
        yield np.asarray(cv2.dnn.blobFromImage(picture, 1 / 255), np.float32)
