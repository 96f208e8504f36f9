"""Classes, places, and the gauge that counts the one in the other."""

import pytest

from saccade_core.errors import BadInput
from saccade_core.objects import COCO_CLASSES, Counted, class_named, is_inside, require_class
from saccade_core.observations import PICTURE_KINDS, Region, Source
from saccade_core.rules import check_sources, render_table
from testbed.rule_texts import parse

L_SHAPE = ((0, 100), (50, 100), (50, 200), (200, 200), (200, 250), (0, 250))
GAUGE = """\
version = 1

[gauge.queue]
source = "webcam"
count = "person"
polygon = [[0, 300], [200, 250], [200, 481]]
confidence = 0.7
"""


def test_a_class_is_known_by_its_everyday_words():
    words = {"People": "person", "buses": "bus", "cell_phone": "cell phone", "phones": "cell phone"}
    words |= {"vehicles": "vehicle", "wine glasses": "wine glass", "child": "", "forklift": ""}
    assert {word: class_named(word) for word in words} == words
    assert [class_named(name) for name in COCO_CLASSES] == list(COCO_CLASSES)


def test_a_model_s_own_names_come_first():
    classes = ["Phone", "hard_hat"]
    assert [class_named(it, classes) for it in ("phones", "hard hat", "vehicle")] == [*classes, ""]
    with pytest.raises(BadInput, match='no class "persno": did you mean "person"'):
        require_class("persno")


@pytest.mark.parametrize(
    ("box", "inside"),
    [
        (Region(100, 60, 40, 170), True),  # only its feet are
        (Region(100, 60, 40, 120), False),  # in the bend
        (Region(5, 110, 40, 170), False),  # it hides the place, standing in front of it
    ],
)
def test_a_polygon_holds_what_stands_on_it(box, inside):
    assert is_inside(box, polygon=L_SHAPE) == inside


def test_a_region_also_holds_what_is_mostly_in_it():
    door = Region(100, 0, 100, 200)
    boxes = Region(120, 20, 50, 200), Region(120, 120, 50, 200), Region(10, 20, 50, 150)
    assert [is_inside(box, door) for box in boxes] == [True, False, False]
    assert is_inside(Region(120, 150, 50, 50), door)  # on the picture's lower edge


def test_a_count_gauge_reads_back_and_must_fit_its_picture():
    table = parse(GAUGE)
    assert render_table(table) == GAUGE
    assert Counted.parse(table.gauges[0].probe.text).polygon[2] == (200, 481)
    webcam = Source("webcam", "webcam", tuple(PICTURE_KINDS), 640, 480)
    with pytest.raises(BadInput, match=r"r\.toml:6: .*\[200, 481\] is off the 640x480"):
        check_sources(table, (webcam,))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("polygon = [[0, 0], [9, 9]]", "needs from 3"),
        ("polygon = [0, 0, 9, 9, 0, 9]", "should be corners"),
        ("polygon = [[0.1, 0.2], [0.9, 0.2], [0.5, 0.9]]", "whole pixels"),
        ("polygon = [[0, 0], [9, 9], [9, 0], [0, 9]]", "crosses itself"),
        ("polygon = [[0, 0], [5, 5], [9, 9]]", "has no area"),
        ("polygon = [[0, 0], [9, 9], [0, 9]]\nregion = [0, 0, 9, 9]", "does not go with region"),
        ("confidence = 0", "would match anything"),
    ],
)
def test_a_mistake_in_a_count_gauge_is_located(line, cause):
    with pytest.raises(BadInput, match=rf"r\.toml:3: .*{cause}"):
        parse(f'[gauge.n]\ncount = "person"\n{line}\n')
