import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from saccade_core.observations import Region
from saccade_core.senses.events import ItemKind, SceneItem, Sense, Tuning
from saccade_drivers.perceivers.scene_items import CHANGES_IN_A_ROW, ToldItems
from saccade_drivers.perceivers.scenes import SceneDescriber
from saccade_drivers.settings.vision import VisionSettings
from testbed import extras
from testbed.shapes import SIZE_PX, scatter

pytestmark = pytest.mark.integration


@pytest.fixture
def describer():
    return SceneDescriber(VisionSettings())


def tell(describer, mode, pixels, source="screen", at=None, asked=False, rate_hz=1.0):
    region = Region(*(at or (0, 0)), pixels.shape[1], pixels.shape[0])
    sense = Sense.SCREEN if source == "screen" else Sense.CAMERA
    tuning = Tuning(source, sense, mode, rate_hz, 512, region if at else None)
    return describer.describe(1.0, tuning, pixels, region, asked)


def grey(width=1280, height=720):
    return np.full((height, width, 3), 120, np.uint8)


def page(*rows):
    image = Image.new("RGB", (320, 30 * len(rows) + 20), "white")
    font = ImageFont.truetype("DejaVuSans.ttf", 18)
    for index, row in enumerate(rows):
        ImageDraw.Draw(image).text((10, 10 + 30 * index), row, "black", font)
    return np.asarray(image)


def decoded(report):
    pixels = cv2.imdecode(np.frombuffer(report.image, np.uint8), cv2.IMREAD_COLOR)
    assert pixels.shape[:2] == (report.height, report.width)
    return pixels


@pytest.mark.parametrize("mode", ["image", "live"])
def test_an_image_is_scaled_and_told_when_it_changes(describer, mode):
    pixels = grey()
    (first,) = tell(describer, mode, pixels)
    assert (first.tag, first.note) == ("SCREEN", "512x288 jpeg")
    assert tell(describer, mode, pixels, rate_hz=0.3) == []
    pixels[:360] = (255, 0, 0)
    (second,) = tell(describer, mode, pixels)
    assert np.allclose(decoded(second)[10, 10], (255, 0, 0), atol=6)


def test_each_source_has_its_own_state_and_a_camera_is_named(describer):
    tell(describer, "image", grey(320, 240))
    (seen,) = tell(describer, "image", grey(320, 240), "webcam", at=(5, 6))
    assert (seen.tag, seen.note) == ("CAMERA", "webcam 320x240 jpeg at 5,6 320x240")
    assert tell(describer, "image", grey(320, 240)) == []


def test_a_query_gets_everything_and_leaves_the_stream_alone(describer):
    tell(describer, "delta", grey())
    (answer,) = tell(describer, "delta", grey(), asked=True)
    assert answer.asked and answer.note == "512x288 jpeg"
    tell(describer, "image", grey(64, 64), at=(1, 1), asked=True)
    assert tell(describer, "delta", grey()) == []


def test_delta_shows_the_changed_boxes_in_their_place(describer):
    pixels = grey(1270, 710)
    assert tell(describer, "delta", pixels, at=(100, 50))[0].tag == "SCREEN"
    pixels[70:90, 70:120] = 255
    pixels[690:, 1260:] = 0
    crops = tell(describer, "delta", pixels, at=(100, 50))
    assert [(crop.tag, crop.note) for crop in crops] == [
        ("SCREEN DELTA", "64x32 jpeg at 164,114 64x32"),
        ("SCREEN DELTA", "22x38 jpeg at 1348,722 22x38"),
    ]
    assert decoded(crops[0])[16, 30].min() > 240
    assert tell(describer, "delta", 255 - pixels // 4, at=(100, 50))[0].tag == "SCREEN"


def test_crops_never_cost_more_pixels_than_the_whole(describer):
    pixels = grey()
    tell(describer, "delta", pixels)
    pixels[:300, :500] = pixels[400:, 800:] = 0
    crops = tell(describer, "delta", pixels)
    assert len(crops) == 2
    assert sum(crop.width * crop.height for crop in crops) <= 512 * 288 * 1.02


def test_delta_ignores_noise_but_not_a_slow_drift(describer):
    random = np.random.default_rng(0)
    for index in range(4):
        noisy = (grey(320, 240) + random.normal(0, 4, (240, 320, 3))).astype(np.uint8)
        assert len(tell(describer, "delta", noisy, "webcam")) == (index == 0)
    told = [tell(describer, "delta", grey(320, 240) + step) for step in range(0, 24, 4)]
    assert [len(reports) for reports in told] == [1, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (33, 2001)])
def test_odd_sizes(describer, size):
    pixels = grey(*size)
    for level in (0, 255):
        pixels[0, 0] = level
        assert all(decoded(report).size for report in tell(describer, "delta", pixels))


def test_text_is_quoted_and_placed_in_the_sources_pixels(describer):
    (line,) = tell(describer, "ocr", page("Score: 10", "[KEY] ret"), at=(200, 100))
    found = re.fullmatch(r'txt "Score: 10" (\d+),(\d+) \d+x\d+; txt "\\u005bKEY.*', line.body)
    assert line.tag == "SCREEN OCR" and found
    assert abs(int(found[1]) - 210) < 8 and abs(int(found[2]) - 112) < 8
    cursor = page("Score: 10", "[KEY] ret").copy()
    cursor[0, 0] = 0
    assert tell(describer, "ocr", cursor, at=(200, 100)) == []
    assert tell(describer, "ocr", page("", ""), at=(200, 100))[0].body == "none"


def test_a_clock_on_a_full_page_costs_only_itself(describer):
    rows = [f"Chapter {number}" for number in range(11, 22)]
    assert tell(describer, "ocr", page(*rows, "12:45"))[0].body.count("txt") == 12
    (line,) = tell(describer, "ocr", page(*rows, "12:46"))
    assert line.note == "changes"
    assert re.fullmatch(r'gone "12:45" [\d,x ]+; txt "12:46" [\d,x ]+', line.body)
    assert [(it.label, it.gone) for it in line.listing.items] == [("12:45", True), ("12:46", False)]
    assert line.listing.only_changes


def test_changes_give_way_to_the_whole_list_now_and_then():
    told = ToldItems()
    still = [SceneItem(ItemKind.TEXT, str(row), Region(0, 20 * row, 50, 10)) for row in range(20)]
    moves = [SceneItem(ItemKind.OBJECT, "cup", Region(9 * step, 0, 20, 20)) for step in range(30)]
    wholes = [step for step, cup in enumerate(moves) if not told.news([*still, cup]).only_changes]
    assert wholes == list(range(0, 30, CHANGES_IN_A_ROW + 1))
    assert told.news([*still, SceneItem(ItemKind.OBJECT, "cup", Region(262, 1, 20, 19))]) is None


def test_full_lists_no_objects_without_a_yolo(describer):
    assert [it.tag for it in tell(describer, "full", page("Go"))] == ["SCREEN", "SCREEN OCR"]


@pytest.mark.timeout(1800)  # the first run installs ultralytics and trains a model
def test_objects_are_listed_with_their_boxes():
    model = extras.shapes_model() / "dynamic.onnx"
    describer = SceneDescriber(VisionSettings(yolo_model=str(model), yolo_size_px=SIZE_PX))
    pixels, shapes = scatter(np.random.default_rng(100), 640, 400)
    (line,) = tell(describer, "yolo", pixels, "webcam", at=(1000, 0))
    assert (line.tag, line.note) == ("CAMERA YOLO", "webcam")
    found = re.findall(r"obj (\w+) (\d+),(\d+) \d+x\d+", line.body)
    for name, (x, y, _, _) in shapes:
        assert any(
            it == name and abs(int(left) - 1000 - x) < 30 and abs(int(top) - y) < 30
            for it, left, top in found
        )
    tags = [report.tag for report in tell(describer, "full", pixels, "webcam")]
    assert tags == ["CAMERA", "CAMERA OCR", "CAMERA YOLO"]


def test_no_model_library_loads_before_its_mode_is_used():
    code = "import sys, saccade_drivers.perceivers.scenes; sys.exit('onnxruntime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
