"""What a SmolVLM model is given: the picture, and the tokens before and after it."""

import json
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from saccade_core.errors import Unavailable

FILES = ("config.json", "tokenizer.json")
BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
AFTER_IMAGE = "<fake_token_around_image>"
QUESTION = "Is it true that {}? Answer yes or no."
BEFORE_ANSWER = "<end_of_utterance>\nAssistant:"
USUAL_SIDE_PX = 224  # transformers' default, which a saved configuration may leave out


class Prompt:
    """The image comes before the question, so that all watches share the work on it."""

    def __init__(self, folder: Path) -> None:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # the tokenizer raises nothing narrower
            raise Unavailable(f"a JSON file in {folder} is damaged: {error}") from error
        if (kind := config.get("model_type")) != "idefics3":
            raise Unavailable(f"the local backend runs SmolVLM models, not {kind}")
        self.side_px: int = config["vision_config"].get("image_size", USUAL_SIDE_PX)
        self.before_image, self.after_image = self._encode(BEFORE_IMAGE), self._encode(AFTER_IMAGE)
        self.yes, self.no = self._encode(" Yes")[0], self._encode(" No")[0]
        self._before_answer = self._encode(BEFORE_ANSWER)
        self._tokenizer.encode_special_tokens = True  # from here on, "<image>" in a watch is text

    def question(self, watch: str) -> list[int]:
        return self._encode(QUESTION.format(watch.rstrip(".?!"))) + self._before_answer

    def pixels(self, image: bytes) -> NDArray[np.float32]:
        """A batch of one square picture, with its channels first."""
        pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is None:
            raise ValueError("the frame is no image")
        method = cv2.INTER_AREA if min(pixels.shape[:2]) > self.side_px else cv2.INTER_CUBIC
        square = cv2.resize(pixels, (self.side_px, self.side_px), interpolation=method)
        scaled = np.ascontiguousarray(square.transpose(2, 0, 1)[None], np.float32)
        return scaled / np.float32(127.5) - np.float32(1)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
