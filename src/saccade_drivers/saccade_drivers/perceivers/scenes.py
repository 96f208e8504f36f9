"""What a screen or a camera tells the signal stream. See docs/reference/signals.md."""

import gc
import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np

from saccade_core.observations import Region
from saccade_core.senses.events import ItemKind, Report, SceneItem, Tuning
from saccade_core.senses.modes import DEFAULT_RES_PX, WHOLE_IMAGE_MODES, scaled
from saccade_drivers.perceivers.scene_changes import ShownPicture, crop
from saccade_drivers.perceivers.scene_items import ToldItems, placed, written
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

if TYPE_CHECKING:
    from saccade_drivers.perceivers.objects import ObjectDetector
    from saccade_drivers.perceivers.text import TextReader

JPEG_QUALITY = 80


@dataclass
class _Told:
    """What the readers know of one source, seen in one way."""

    view: tuple[Tuning, Region]
    pixels: Pixels | None = None
    image: bytes = b""
    picture: ShownPicture = field(default_factory=ShownPicture)
    text: ToldItems = field(default_factory=ToldItems)
    objects: ToldItems = field(default_factory=ToldItems)


@dataclass(frozen=True)
class _Scene:
    t: float
    tuning: Tuning
    pixels: Pixels
    region: Region
    asked: bool

    @property
    def res_px(self) -> int:
        return self.tuning.res_px or DEFAULT_RES_PX

    def line(self, kind: str, *notes: str) -> Report:
        source, sense = self.tuning.source, self.tuning.sense
        note = " ".join(filter(None, (source if source != "screen" else "", *notes)))
        tag = f"{sense.upper()} {kind}".rstrip()
        return Report(self.t, source, sense, tag, note=note, asked=self.asked)


class SceneDescriber:
    def __init__(self, settings: VisionSettings) -> None:
        self._settings = settings
        self._told: dict[str, _Told] = {}

    def describe(
        self, t: float, tuning: Tuning, pixels: Pixels, region: Region, asked: bool
    ) -> list[Report]:
        """What is new in `pixels`, which show `region` of the source. All of it, if `asked`."""
        view = replace(tuning, rate_hz=0.0), region
        # Taken out, so that a failure half-way leaves no record of lines that never went out.
        told = None if asked else self._told.pop(tuning.source, None)
        if told is None or told.view != view:
            told = _Told(view)
        reports = []
        if told.pixels is None or not np.array_equal(told.pixels, pixels):
            told.pixels = pixels.copy()
            reports = self._news(_Scene(t, tuning, told.pixels, region, asked), told)
        if not asked:
            self._told[tuning.source] = told
        return reports

    def rest(self) -> None:
        """Lets go of its models until they are needed again."""
        for name in ("_reader", "_detector"):
            vars(self).pop(name, None)
        gc.collect()

    def _news(self, scene: _Scene, told: _Told) -> list[Report]:
        mode, reports = scene.tuning.mode, []
        if mode in WHOLE_IMAGE_MODES and (whole := _whole(scene)).image != told.image:
            told.image = whole.image
            reports.append(whole)
        if mode == "delta":
            reports += _crops(scene, told.picture.news(scene.pixels))
        if mode in ("ocr", "full"):
            lines = self._reader.lines(scene.pixels, scene.region)
            items = [SceneItem(ItemKind.TEXT, line.text, line.box) for line in lines]
            reports += _listed(scene, "OCR", told.text, items)
        if mode == "yolo" or (mode == "full" and self._settings.yolo_model):
            found = self._detector.detect(scene.pixels, scene.region)
            items = [
                SceneItem(ItemKind.OBJECT, re.sub(r"[^\w-]+", "_", it.name), it.box) for it in found
            ]
            reports += _listed(scene, "YOLO", told.objects, items)
        return reports

    @cached_property
    def _reader(self) -> "TextReader":
        from saccade_drivers.perceivers.text import TextReader

        return TextReader(self._settings)

    @cached_property
    def _detector(self) -> "ObjectDetector":
        from saccade_drivers.perceivers.objects import ObjectDetector

        return ObjectDetector(self._settings)


def _listed(scene: _Scene, kind: str, told: ToldItems, items: list[SceneItem]) -> list[Report]:
    if (news := told.news(items)) is None:
        return []
    line = scene.line(kind, "changes" if news.only_changes else "")
    return [replace(line, body="; ".join(map(written, news.items)) or "none", listing=news)]


def _whole(scene: _Scene) -> Report:
    size = scaled(scene.pixels.shape[1], scene.pixels.shape[0], scene.res_px)
    return _image(scene, "", scene.pixels, size, scene.region if scene.tuning.region else None)


def _crops(scene: _Scene, boxes: list[Region]) -> list[Report]:
    """As sharp as they can be without having more pixels between them than a whole image."""
    height, width = scene.pixels.shape[:2]
    if boxes == [(0, 0, width, height)]:
        return [_whole(scene)]
    area = sum(box.width * box.height for box in boxes)
    reports = []
    for box in boxes:
        scale = math.sqrt(math.prod(scaled(width, height, scene.res_px)) / area)
        side_px = min(math.ceil(max(box.width, box.height) * scale), scene.res_px)
        size = scaled(box.width, box.height, side_px)
        place = box._replace(x=scene.region.x + box.x, y=scene.region.y + box.y)
        reports.append(_image(scene, "DELTA", crop(scene.pixels, box), size, place))
    return reports


def _image(
    scene: _Scene, kind: str, pixels: Pixels, size: tuple[int, int], place: Region | None
) -> Report:
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
    width, height = size
    line = scene.line(kind, f"{width}x{height} jpeg", f"at {placed(place)}" if place else "")
    return replace(line, width=width, height=height, image=jpeg)
