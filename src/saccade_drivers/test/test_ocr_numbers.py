import math
import random
from dataclasses import replace

import pytest
from PIL import ImageDraw

from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers.ocr_numbers import read_number
from saccade_drivers.perceivers.text import TextReader
from saccade_drivers.perceivers.text_lines import Line
from saccade_drivers.settings.vision import VisionSettings
from testbed.displays import COLOURS, Build, filmed, pixels_of, printed, segment_display

LED = Build()
LCD = Build(slant=0.12, unlit=0.1, colours=COLOURS[2], bezel=True)
BLOCKS = Build(pointed=False, slit=0, round_point=False, colours=COLOURS[4])


@pytest.fixture(scope="module")
def reader():
    return TextReader(VisionSettings())


def read(reader, image):
    region = Region(30, 70, *image.size)
    [reading] = reader.read(pixels_of(image), region, [Probe(Kind.NUMBER)])
    assert reading.box.overlaps(region) if reading.box else math.isnan(reading.value)
    return reading.value


def checked(image, text, from_x=0.0):
    """What becomes of a misreading: `text`, as if the model had found it from there on."""
    left = round(from_x * image.width)
    step = (image.width - left) // max(len(text), 1)
    boxes = tuple(Region(left + step * n, 12, step, image.height - 24) for n in range(len(text)))
    lines = [Line(text, 1.0, boxes)] if text else []
    return read_number(pixels_of(image), Region(0, 0, *image.size), lines)[0]


@pytest.mark.parametrize("build", [LED, LCD, BLOCKS], ids=["led", "lcd", "blocks"])
@pytest.mark.parametrize(
    ("shown", "misread", "from_x"),
    [
        ("-41.7", "-417", 0),
        ("- 2.06", "2.06", 0.45),
        ("925.3", "9 2 5.3", 0),
        ("7.84", "1.84", 0),
        ("-4", "88", 0),
        ("62.5", "", 0),
    ],
)
def test_the_bars_put_a_misreading_right(build, shown, misread, from_x):
    assert checked(segment_display(shown, build), misread, from_x) == float(shown.replace(" ", ""))


@pytest.mark.parametrize(
    ("shown", "misread"), [("0L", "01"), ("H1", "41"), ("0FF", "0"), ("E-02", "2"), ("----", "")]
)
def test_a_word_on_a_display_is_no_number(shown, misread):
    assert math.isnan(checked(segment_display(shown, LED), misread))


@pytest.mark.parametrize("shown", ["8.6", "0.9", "3.1", "1.5"])
def test_a_point_that_has_run_into_its_digits_is_not_lost(shown):
    value = checked(segment_display(shown, replace(BLOCKS, spacing=0.12)), shown.replace(".", ""))
    assert math.isnan(value) or value == float(shown)


def test_a_lone_8_is_not_taken_for_a_dotted_0():
    assert checked(segment_display("8", BLOCKS), "日") != 0


def test_a_covered_digit_leaves_no_number():
    image = segment_display("452.9", LED)
    ImageDraw.Draw(image).ellipse((60, 25, 90, 65), LED.colours[0])
    assert math.isnan(checked(image, "42.9"))


@pytest.mark.parametrize(
    ("shown", "misread", "from_x"), [("47.2", "472", 0), ("-   47", "47", 0.5)]
)
def test_print_with_a_mark_that_was_not_read_is_unknown(shown, misread, from_x):
    assert math.isnan(checked(printed(shown, "DejaVuSans.ttf", 32), misread, from_x))


@pytest.mark.integration
def test_displays_through_the_model(reader):
    dice = random.Random(3)
    for shown in ("-17.1", "0.048", "1.11", "-36.5", "2190"):
        value = float(shown.replace(" ", ""))
        for build in (LED, replace(LCD, unit="kg")):
            image = segment_display(shown, build)
            assert read(reader, image) == value
            seen = read(reader, filmed(image, dice))
            assert seen == value or math.isnan(seen)


@pytest.mark.integration
def test_printed_forms_through_the_model(reader):
    forms = {"- 0.86 kg": -0.86, "3.9E-8 Torr": 3.9e-8, "48 000 Hz": 48000, "9.876,5": 9876.5}
    forms |= {"NO2 41 ppb": 41, "8,800": 8800, "80 800": 80800, "6.1×10⁻⁴": 6.1e-4}
    assert {it: read(reader, printed(it, "DejaVuSans.ttf", 24)) for it in forms} == forms
