"""Settings of OCR, template matching and detection."""

from typing import Literal

from pydantic import Field

from saccade_drivers.settings import Section


class VisionSettings(Section):
    vision_threads: int = Field(
        default=1, ge=1, le=64, description="Threads of each OCR and detection model."
    )
    ocr_engine: Literal["rapidocr", "paddleocr"] = Field(
        default="rapidocr", description="The library that runs the PaddleOCR models."
    )
    ocr_confidence: float = Field(
        default=0.5, gt=0, le=1, description="Text read with less confidence is ignored."
    )
    template_score: float = Field(
        default=0.9, gt=0, le=1, description="The score at which a template matches; 1 is exact."
    )
    keep_unlabelled: bool = Field(
        default=True,
        description="Keep pictures that are unlike any example of a taught watch, for labelling.",
    )
    detector_size_px: int = Field(
        default=640,
        ge=128,
        le=1280,
        description="The default detector sees a picture scaled to the area of a square this wide.",
    )
    detector_confidence: float = Field(
        default=0.85,
        gt=0,
        le=1,
        description="The confidence at which the default detector takes an object to be there.",
    )
    detector_fps: float = Field(
        default=2.0,
        gt=0,
        le=1000,
        description="The most pictures a second that the default detector reads for a rule.",
    )
    yolo_model: str = Field(
        default="",
        description="A YOLO in place of the default detector: ultralytics' .onnx or .pt file.",
    )
    yolo_python: str = Field(
        default="", description="A Python that has ultralytics, to export .pt weights with."
    )
    yolo_engine: Literal["auto", "openvino", "onnxruntime"] = Field(
        default="auto", description="What runs the model. `auto` is OpenVINO if it is installed."
    )
    yolo_full_precision: bool = Field(
        default=False,
        description="Keep OpenVINO to 32-bit floats on a processor that is faster with 16.",
    )
    yolo_size_px: int = Field(
        default=320,
        ge=32,
        le=4096,
        multiple_of=32,
        description="The longer side of the model's input, unless its export fixed the size.",
    )
    yolo_confidence: float = Field(
        default=0.25, gt=0, le=1, description="An object found with less confidence is ignored."
    )
    yolo_overlap: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="Intersection over union above which two boxes of a class are one object.",
    )
