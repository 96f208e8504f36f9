"""The PaddleOCR models, run by RapidOCR."""

import logging
from itertools import chain
from typing import Any

import numpy as np

from saccade_drivers.networks.onnx_sessions import open_session
from saccade_drivers.perceivers import ocr_models
from saccade_drivers.perceivers.ocr_models import Corners, OcrResult, model_file
from saccade_drivers.sensors import Pixels


class RapidEngine:
    """Calls RapidOCR's two stages apart, so that each can be skipped."""

    def __init__(self, threads: int) -> None:
        detector = open_session(model_file("det"), threads)
        recogniser = open_session(model_file("rec"), threads)
        self.alphabet = ocr_models.alphabet_of(recogniser)
        from omegaconf import OmegaConf
        from rapidocr import EngineType
        from rapidocr.ch_ppocr_det import TextDetector
        from rapidocr.ch_ppocr_rec import TextRecInput, TextRecognizer

        logging.getLogger("RapidOCR").setLevel(logging.ERROR)

        def config(**values: Any) -> Any:
            values["engine_type"] = EngineType.ONNXRUNTIME
            return OmegaConf.create(values, flags={"allow_objects": True})

        self._detect = TextDetector(
            config(
                session=detector,
                limit_type="max",
                limit_side_len=ocr_models.LONGEST_SIDE_PX,
                **ocr_models.DETECTION,
            )
        )
        self._recognise = TextRecognizer(
            config(
                session=recogniser,
                lang_type="ch",
                font_path=None,
                rec_batch_num=1,
                # The stock width pads every strip to 320 pixels, and then reads the padding.
                rec_img_shape=[3, ocr_models.STRIP_HEIGHT_PX, ocr_models.STRIP_HEIGHT_PX],
            )
        )
        self._request = TextRecInput

    def locate(self, pixels: Pixels) -> list[Corners]:
        found = self._detect(pixels).boxes
        return [] if found is None else list(np.asarray(found, np.float32))

    def transcribe(self, strip: Pixels) -> OcrResult:
        result = self._recognise(self._request(img=strip, return_word_box=True))
        columns = tuple(chain.from_iterable(result.word_results[0].word_cols))
        return OcrResult(result.txts[0], columns, float(result.scores[0]))
