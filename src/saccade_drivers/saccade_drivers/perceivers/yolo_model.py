"""A YOLO detection model as ultralytics exports it, on OpenVINO or ONNX Runtime."""

import ast
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region
from saccade_drivers import extras
from saccade_drivers.networks.onnx_sessions import open_session
from saccade_drivers.perceivers.yolo_export import exported
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

Tensor = NDArray[np.float32]

GET_A_MODEL = (
    "set yolo_model to an .onnx file, such as the one that "
    "`yolo export model=yolo11n.pt format=onnx dynamic=True` makes where ultralytics is installed"
)
COMPILED_SHAPES = 8
PADDING_LEVEL = 114  # the grey that the models were trained with
FINAL_ROW = 6  # left, top, right, bottom, confidence and class
MOST_CANDIDATES = 3000


@dataclass(frozen=True)
class YoloModel:
    engine: str
    names: dict[int, str]
    stride_px: int
    fixed_size_px: tuple[int, int] | None  # height and width; None if it takes any
    infer: Callable[[Tensor], Tensor]
    settings: VisionSettings

    def find(self, pixels: Pixels, confidence: float) -> Tensor:
        boxed, placed = self._letterbox(pixels)
        tensor = cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)
        (output,) = self.infer(np.asarray(tensor, np.float32))
        if output.shape[1] == FINAL_ROW:  # exported with NMS, or a model that needs none
            rows = np.asarray(output[output[:, 4] >= confidence])
        else:
            rows = _suppress(output, confidence, self.settings.yolo_overlap)
        rows[:, :4] = (rows[:, :4] - placed[:2] * 2) / (placed[2:] * 2)
        return rows

    def _letterbox(self, pixels: Pixels) -> tuple[Pixels, Region]:
        """The picture scaled and centred in the model's input, and where it lies there."""
        rows, columns = self.fixed_size_px or (self.settings.yolo_size_px,) * 2
        scale = min(rows / pixels.shape[0], columns / pixels.shape[1])
        height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
        if not self.fixed_size_px:
            rows, columns = (side + -side % self.stride_px for side in (height, width))
        top, left = (rows - height) // 2, (columns - width) // 2
        boxed = np.full((rows, columns, 3), PADDING_LEVEL, np.uint8)
        boxed[top : top + height, left : left + width] = cv2.resize(pixels, (width, height))
        return boxed, Region(left, top, width, height)


def _suppress(output: Tensor, confidence: float, overlap: float) -> Tensor:
    """One final row for each object among the candidates.

    A candidate is a column: centre x and y, width, height, and a confidence for each class.
    """
    best = output[4:].max(axis=0)
    chosen = np.flatnonzero(best >= confidence)
    chosen = chosen[np.argsort(-best[chosen], kind="stable")[:MOST_CANDIDATES]]
    sizes, classes = output[2:4, chosen].T, output[4:, chosen].argmax(axis=0)
    origins = output[:2, chosen].T - sizes / 2
    boxes = np.hstack([origins, sizes]).tolist()
    kept = cv2.dnn.NMSBoxesBatched(boxes, best[chosen].tolist(), classes.tolist(), 0.0, overlap)
    rows = np.column_stack([origins, origins + sizes, best[chosen], classes])
    return np.asarray(rows[np.asarray(kept, int)], np.float32)


def open_model(settings: VisionSettings) -> YoloModel:
    name, path = settings.yolo_model, _onnx_file(settings)
    try:
        session = open_session(path, settings.vision_threads)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise BadInput(f"{name} is not a whole ONNX model: {GET_A_MODEL}") from error
    metadata = session.get_modelmeta().custom_metadata_map
    if (task := metadata.get("task", "detect")) != "detect":
        raise BadInput(f"{name} is a model for the task {task}, not detect: {GET_A_MODEL}")
    try:
        names = {int(n): str(label) for n, label in ast.literal_eval(metadata["names"]).items()}
        stride_px = int(metadata["stride"])
        (image,) = session.get_inputs()
        batch, channels, height, width = image.shape
    except (KeyError, ValueError, SyntaxError, AttributeError) as error:
        raise BadInput(
            f"{name} lacks the metadata that ultralytics writes: {GET_A_MODEL}"
        ) from error
    one_picture = batch == 1 or not isinstance(batch, int)
    if not one_picture or channels != 3 or image.type != "tensor(float)":
        raise BadInput(f"{name} must take one colour picture of 32-bit floats: {GET_A_MODEL}")
    if metadata.get("head") == "RTDETRDecoder":
        raise BadInput(f"{name} is an RT-DETR model, not a YOLO: {GET_A_MODEL}")

    def on_onnxruntime(tensor: Tensor) -> Tensor:
        return np.asarray(session.run(None, {image.name: tensor})[0])

    openvino = _import_openvino(settings.yolo_engine)
    return YoloModel(
        engine="openvino" if openvino else "onnxruntime",
        names=names,
        stride_px=stride_px,
        fixed_size_px=(height, width) if isinstance(height, int) else None,
        infer=_on_openvino(openvino, path, settings) if openvino else on_onnxruntime,
        settings=settings,
    )


def _onnx_file(settings: VisionSettings) -> Path:
    path = Path(settings.yolo_model).expanduser()
    try:
        if not path.is_file():
            raise Unavailable(f"the YOLO model {path} is not a file: {GET_A_MODEL}")
        return exported(path, settings.yolo_python) if path.suffix.lower() == ".pt" else path
    except OSError as error:
        raise BadInput(f"cannot load the YOLO model {path}: {error}") from error


def _import_openvino(engine: str) -> Any:
    """None if ONNX Runtime is to run the model."""
    if engine == "onnxruntime":
        return None
    # OpenVINO reports its own import if it finds this client, and does without it otherwise.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    try:
        import openvino
    except ImportError as error:
        if engine == "auto":
            return None
        raise Unavailable(
            "yolo_engine openvino is an extra: "
            + extras.pip_command("--no-deps", *extras.requirements("openvino"))
        ) from error
    return openvino


def _on_openvino(openvino: Any, path: Path, settings: VisionSettings) -> Callable[[Tensor], Tensor]:
    core = openvino.Core()
    try:
        model = core.read_model(path)
    except RuntimeError as error:
        raise BadInput(
            f"OpenVINO cannot read {settings.yolo_model}: set yolo_engine to onnxruntime"
        ) from error
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": settings.vision_threads,
        "ENABLE_CPU_PINNING": False,
    }
    if settings.yolo_full_precision:
        options["INFERENCE_PRECISION_HINT"] = "f32"

    @lru_cache(COMPILED_SHAPES)
    def request(shape: tuple[int, ...]) -> Any:
        """Compiled for each shape, because a graph of known sizes runs faster."""
        model.reshape(list(shape))
        return core.compile_model(model, "CPU", options).create_infer_request()

    return lambda tensor: np.asarray(request(tensor.shape).infer(tensor, share_inputs=True)[0])
