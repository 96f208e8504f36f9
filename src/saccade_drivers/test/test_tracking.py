"""Counts over time. The model is replaced by one that finds the boxes which a test has drawn."""

import numpy as np
import pytest

from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers import objects
from saccade_drivers.settings.vision import VisionSettings

WHOLE = Region(0, 0, 640, 360)
RED, BLUE = (20, 20, 220), (220, 20, 20)


class Camera:
    def __init__(self):
        self.names, self.rows, self.inferences = {0: "person", 1: "car", 2: "truck"}, [], 0
        self.noise = np.random.default_rng(0)

    def find(self, pixels, confidence):
        self.inferences += 1
        return np.array([it for it in self.rows if it[4] >= confidence]).reshape(-1, 6)

    def picture(self, *things, kind=0):
        """A thing is its x, colour and confidence. With no colour, it is a false detection."""
        pixels = self.noise.integers(110, 120, (360, 640, 3), np.uint8)
        self.rows = [(x / 640, 1 / 3, (x + 40) / 640, 2 / 3, sure, kind) for x, _, sure in things]
        for x, colour, _ in things:
            if colour:
                pixels[120:240, x : x + 40] = colour
        return pixels

    def ids(self, t, *things, kind=0, name="person"):
        sight = self.detector.look(t, "camera", self.picture(*things, kind=kind), WHOLE)
        return [it.id for it in sorted(sight.count(name), key=lambda it: it.box.x)]


@pytest.fixture
def camera(monkeypatch):
    camera = Camera()
    monkeypatch.setattr(objects, "DetrModel", lambda settings: camera)
    camera.detector = objects.ObjectDetector(VisionSettings())
    return camera


@pytest.mark.parametrize("period_s", [0.2, 1, 15])
def test_one_miss_or_a_weak_spell_changes_nothing(camera, period_s):
    scores = 0.9, 0.9, 0, 0.9, 0.6, 0.6, 0.9
    seen = [camera.ids(n * period_s, (300, RED, sure)) for n, sure in enumerate(scores)]
    assert len(seen[0]) == 1 and seen == [seen[0]] * len(scores)


@pytest.mark.parametrize(("period_s", "sure"), [(0.2, 0.99), (1, 0.9)])
def test_one_false_detection_is_not_counted(camera, period_s, sure):
    pictures = [], [(300, None, sure)], [], []
    assert not any(camera.ids(n * period_s, *it) for n, it in enumerate(pictures))


def test_walkers_who_cross_keep_their_ids_though_no_boxes_overlap(camera):
    seen = [
        camera.ids(t, (40 + 110 * t, RED, 0.99), (560 - 110 * t, BLUE, 0.99 * (t != 1)))
        for t in range(5)
    ]
    red, blue = seen[0]
    assert seen == [[red, blue]] * 3 + [[blue, red]] * 2


def test_one_who_has_gone_is_soon_not_counted(camera):
    def counts(*moments):
        camera.detector.forget()
        return [len(camera.ids(t, *[(x, RED, 0.99)] * bool(x))) for t, x in moments]

    assert counts((0, 300), (1, 0), (2, 0)) == [1, 1, 0]
    assert counts((0, 440), (1, 550), (2, 0)) == [1, 1, 0]  # by the edge
    assert counts((0, 300), (15, 0)) == [1, 0]  # during a rest


def test_one_who_was_hidden_is_the_same_and_a_stranger_is_not(camera):
    first = camera.ids(0, (300, RED, 0.99))
    assert [camera.ids(t) for t in (1, 2, 3)][-1] == []
    assert camera.ids(4, (330, RED, 0.99)) == first
    assert [camera.ids(t) for t in (5, 6)][-1] == []
    assert camera.ids(7, (330, BLUE, 0.99)) not in ([], first)


def test_a_car_that_is_once_taken_for_a_truck_stays_a_car(camera):
    seen = [camera.ids(t, (300, RED, 0.9), kind=it, name="cars") for t, it in enumerate((1, 1, 2))]
    assert seen[0] and seen == [seen[0]] * 3


def test_a_models_own_class_goes_before_a_group_of_its_name(camera):
    assert camera.ids(0, (300, RED, 0.9), kind=1, name="vehicle")
    camera.names[3] = "vehicle"
    camera.detector = objects.ObjectDetector(VisionSettings())
    assert not camera.ids(0, (300, RED, 0.9), kind=1, name="vehicle")
    probe = Probe(Kind.OBJECT, text="vehicle")
    pictures = (camera.picture((300, RED, 0.9), kind=it) for it in (1, 3))
    assert [camera.detector.read(it, WHOLE, [probe])[0].value for it in pictures] == [0, 1]


def test_a_count_settles_on_a_still_picture_without_the_model(camera):
    probes = [Probe(Kind.COUNT, text="person"), Probe(Kind.OBJECT, text="person")]

    def read(t, pixels):
        readings, sight = camera.detector.read_at(t, "camera", pixels, WHOLE, probes)
        return [it.value for it in readings], sight and sight.is_settled("person")

    assert read(0, camera.picture()) == ([0, 0], True)
    pixels = camera.picture((300, RED, 0.9))
    assert read(0.1, pixels) == ([], None)  # sooner than detector_fps
    assert [read(t, pixels) for t in (1, 2)] == [([0, 1], False), ([1, 1], True)]
    assert camera.inferences == 2
