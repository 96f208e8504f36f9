"""The PaddleOCR models, run by the `paddleocr` library, which is an extra."""

import json
import os
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.onnx_sessions import import_onnxruntime, open_session
from saccade_drivers.perceivers import ocr_models
from saccade_drivers.perceivers.ocr_models import Corners, OcrResult, model_file
from saccade_drivers.sensors import Pixels

INSTALL = (
    f"{extras.pip_command()} --no-deps --target ~/paddleocr -r {extras.pins('paddleocr')},"
    " then run with PYTHONPATH=~/paddleocr"
)


class PaddleEngine:
    def __init__(self, threads: int) -> None:
        os.environ.setdefault("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")
        import_onnxruntime()
        try:
            from paddleocr import TextDetection, TextRecognition
        except ImportError as error:
            raise Unavailable(f"ocr_engine paddleocr is an extra ({error}): {INSTALL}") from error

        self.alphabet = ocr_models.alphabet_of(open_session(model_file("rec"), 1))
        side_px = ocr_models.STRIP_HEIGHT_PX
        self._detector = _open_stage(
            TextDetection,
            "det",
            threads,
            steps={
                "DetResizeForTest": {"resize_long": ocr_models.LONGEST_SIDE_PX},
                "NormalizeImage": {"mean": [0.5] * 3, "std": [0.5] * 3},
                "ToCHWImage": {},
            },
            decoder={"name": "DBPostProcess", **ocr_models.DETECTION},
        )
        self._recogniser = _open_stage(
            TextRecognition,
            "rec",
            threads,
            steps={"RecResizeImg": {"image_shape": [3, side_px, side_px]}},
            decoder={"name": "CTCLabelDecode", "character_dict": self.alphabet},
        )

    def locate(self, pixels: Pixels) -> list[Corners]:
        (result,) = self._detector.predict(
            pixels, limit_type="max", limit_side_len=ocr_models.LONGEST_SIDE_PX
        )
        return list(np.asarray(result["dt_polys"], np.float32))

    def transcribe(self, strip: Pixels) -> OcrResult:
        (result,) = self._recogniser.predict(strip, return_word_box=True)
        text, (_, _, word_columns, _) = result["rec_text"]
        placed = zip(text, chain.from_iterable(word_columns), strict=True)
        columns = tuple(column for character, column in placed if not character.isspace())
        return OcrResult(text, columns, float(result["rec_score"]))


def _open_stage(
    stage: Any,
    task: Literal["det", "rec"],
    threads: int,
    steps: dict[str, object],
    decoder: dict[str, object],
) -> Any:
    """paddleocr loads a model from a folder that describes it, and downloads one if given none."""
    name = f"PP-OCRv6_small_{task}"
    steps = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}, **steps}
    description = {
        "Global": {"model_name": name},
        "PreProcess": {"transform_ops": [{step: options} for step, options in steps.items()]},
        "PostProcess": decoder,
    }
    with TemporaryDirectory() as folder:
        Path(folder, "inference.onnx").symlink_to(model_file(task))
        # JSON is YAML too, once no character is written as a pair of surrogates.
        text = json.dumps(description, ensure_ascii=False)
        Path(folder, "inference.yml").write_text(text, encoding="utf-8")
        return stage(
            model_name=name,
            model_dir=folder,
            device="cpu",
            engine="onnxruntime",
            engine_config={"intra_op_num_threads": threads, "inter_op_num_threads": 1},
        )
