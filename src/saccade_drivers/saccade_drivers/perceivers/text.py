"""Reads words and numbers with the PaddleOCR models."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe, Reading, Region
from saccade_drivers.perceivers.ocr_models import OcrEngine
from saccade_drivers.perceivers.ocr_paddle import PaddleEngine
from saccade_drivers.perceivers.ocr_page import RegionText
from saccade_drivers.perceivers.ocr_rapid import RapidEngine
from saccade_drivers.perceivers.ocr_strips import StripReader
from saccade_drivers.perceivers.text_lines import Line, find_phrase, plain
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

ENGINES: dict[str, Callable[[int], OcrEngine]] = {
    "rapidocr": RapidEngine,
    "paddleocr": PaddleEngine,
}
REMEMBERED_REGIONS = 64


class TextReader:
    """Serves `Kind.TEXT` and `Kind.NUMBER`."""

    def __init__(self, settings: VisionSettings) -> None:
        engine = ENGINES[settings.ocr_engine](settings.vision_threads)
        strips = StripReader(engine, settings.ocr_confidence)
        self._legible = frozenset("".join(map(plain, engine.alphabet)))
        self._page = lru_cache(REMEMBERED_REGIONS)(partial(RegionText, engine, strips))

    def prepare(self, probe: Probe) -> None:
        if probe.kind is not Kind.TEXT:
            return
        characters = "".join(probe.text.split())
        if not characters:
            raise BadInput('there is no text to look for: name a word or a phrase, such as "OK"')
        for character in characters:
            if not self._legible.issuperset(plain(character)):
                raise BadInput(
                    f'the OCR model cannot read the "{character}" of "{probe.text}": it knows '
                    "Latin, Greek, Chinese and Japanese writing. Use a template instead"
                )

    def read(self, pixels: Pixels, region: Region, probes: Sequence[Probe]) -> list[Reading]:
        page = self._page(region)
        lines = page.update(pixels)
        return [_reading(probe, page, lines) for probe in probes]

    def lines(self, pixels: Pixels, region: Region) -> list[Line]:
        """All the text, in reading order, with boxes in the source's pixels."""
        return self._page(region).update(pixels)


def _reading(probe: Probe, page: RegionText, lines: list[Line]) -> Reading:
    if probe.kind is Kind.NUMBER:
        return Reading(probe.key, *page.number())
    sure = [line for line in lines if line.confidence >= probe.level]
    box = find_phrase(sure, probe.text)
    return Reading(probe.key, float(box is not None), box)
