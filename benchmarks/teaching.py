"""The CPU time that a taught watch takes for a frame, beside the stock embedded model's."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.report import Report, Target, Timing
from saccade.home.examples import Example, Examples, id_of
from saccade.models.pictures import jpeg
from saccade.settings import Settings
from saccade.teaching.judge import ExampleJudge
from saccade_drivers.backends.local import hub_model
from saccade_drivers.backends.smolvlm_prompt import Prompt
from saccade_drivers.networks.hub import download
from saccade_drivers.sensors.stub import draw, lamp_is_on

WATCH = "the lamp is red"
SIZE = 1280, 720
TAUGHT_AT_S = 0, 1, 2, 3, 4, 5, 6, 6.5, 8, 9
FRAMES_PER_ROUND = 5  # of the taught watch, for each of the stock model
TARGET_RATIO = 30


def run(rounds: int = 10) -> Report:
    with TemporaryDirectory() as home:
        images = {t: _frame(t) for t in TAUGHT_AT_S}
        Examples(Path(home), WATCH).add(
            (Example(id=id_of(it, None), met=lamp_is_on(t)), it) for t, it in images.items()
        )
        judge = ExampleJudge(Settings(home=home), print)
        judge.fetch()
        fit_ms = _cpu_ms(judge.fit, WATCH)
        ask_stock = _stock()
        ask_stock(_frame(0))
        taught, stock = Timing("taught by ten examples", []), Timing("stock, float32", [])
        for at in range(rounds * FRAMES_PER_ROUND):
            frame = _frame(10 + at)
            taught.samples_ms.append(_cpu_ms(judge.judge, WATCH, frame))
            if at % FRAMES_PER_ROUND == 0:
                stock.samples_ms.append(_cpu_ms(ask_stock, frame))
    ratio = stock.median_ms / taught.median_ms
    claim = f"1/{ratio:.0f} of the stock model's CPU time (target: 1/{TARGET_RATIO})"
    return Report(
        "CPU time from a 720p JPEG to a verdict, on one thread",
        [taught, stock],
        [Target(claim, ratio >= TARGET_RATIO)],
        [f"loading the encoder and fitting ten examples took {fit_ms / 1000:.1f} CPU seconds"],
    )


def _frame(t: float) -> bytes:
    """Each has noise of its own, so that no cache can serve it."""
    pixels = cv2.resize(draw(t), SIZE)
    noise = np.random.default_rng(round(10 * t)).integers(0, 8, pixels.shape, np.uint8)
    return jpeg(cv2.add(pixels, noise), 80)


def _cpu_ms(call: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    call(*arguments)
    return (time.process_time() - started) * 1000


def _stock() -> Callable[[bytes], object]:
    """One pass over one tile and one question, which is the least that transformers can do."""
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    import torch
    from transformers import Idefics3ForConditionalGeneration

    torch.set_num_threads(1)
    folder = download(hub_model(""))
    model = Idefics3ForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
    prompt = Prompt(folder)
    tile = [model.config.image_token_id] * model.model.image_seq_len
    ids = torch.tensor([prompt.before_image + tile + prompt.after_image + prompt.question(WATCH)])

    def ask(image: bytes) -> object:
        with torch.inference_mode():
            pixels = torch.from_numpy(prompt.pixels(image))[None]
            return model(input_ids=ids, pixel_values=pixels, logits_to_keep=1)

    return ask
