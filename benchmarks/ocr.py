"""Reading a 200x60 region whose text changes every time, beside stock RapidOCR."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.report import Report, Target, time_in_turns
from saccade_core.observations import Region
from saccade_drivers.perceivers.text import TextReader
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

REGION = Region(800, 600, 200, 60)
LABELS = ("OK {}", "Retry {}", "HP {}/999", "Score {}", "Level {} done")
TARGET_SPEED_UP = 5


def _drawn(text: str, index: int) -> Pixels:
    paper, ink = ("#f6f5f4", "#2e3436") if index % 2 else ("#353535", "#eeeeec")
    image = Image.new("RGB", (REGION.width, REGION.height), paper)
    font = ImageFont.load_default(15 + index % 8)
    ImageDraw.Draw(image).text((10 + index % 30, 12 + index % 11), text, ink, font)
    return np.asarray(image)


def run(rounds: int = 40) -> Report:
    settings = VisionSettings()
    reader = TextReader(settings)
    from rapidocr import RapidOCR  # after the reader, which turns ONNX Runtime's telemetry off

    stock = RapidOCR(params={"Global.log_level": "error"})
    texts = [LABELS[index % len(LABELS)].format(100 + 7 * index) for index in range(rounds + 1)]
    pictures = [_drawn(text, index) for index, text in enumerate(texts)]
    our_texts: dict[int, str] = {}
    stock_texts: dict[int, str] = {}

    def read_ours(index: int) -> None:
        our_texts[index] = " ".join(line.text for line in reader.lines(pictures[index], REGION))

    def read_stock(index: int) -> None:
        stock_texts[index] = " ".join(stock(pictures[index]).txts or ())

    ours, baseline = time_in_turns({"saccade": read_ours, "stock RapidOCR": read_stock}, rounds)
    speed_up = baseline.median_ms / ours.median_ms
    our_score, stock_score = (
        sum(read[index] == texts[index] for index in range(rounds))
        for read in (our_texts, stock_texts)
    )
    same = sum(our_texts[index] == stock_texts[index] for index in range(rounds))
    return Report(
        f"OCR of a {REGION.width}x{REGION.height} region",
        [ours, baseline],
        [
            Target(
                f"{speed_up:.1f}x faster than stock (target: {TARGET_SPEED_UP}x)",
                speed_up >= TARGET_SPEED_UP,
            ),
            Target(
                f"{our_score} of {rounds} read exactly (target: stock's {stock_score})",
                our_score >= stock_score,
            ),
        ],
        [
            f"Both gave the same text for {same} of {rounds} pictures.",
            "Every picture shows new text, so no cache helps.",
            f"saccade runs on {settings.vision_threads} thread; stock takes every core.",
        ],
    )
