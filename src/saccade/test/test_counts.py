"""A count gauge in an agent, and the detections that it publishes."""

from importlib.util import find_spec
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from saccade.capture.feed import Feed
from saccade.capture.recogniser import RETRY_S, Recogniser
from saccade.cli.doctor import config_checks
from saccade.cli.doctor.findings import CheckStatus
from saccade.graph.messages import Crop, Crops
from saccade.settings import Settings
from saccade_core.errors import Unavailable
from saccade_core.observations import PICTURE_KINDS, Header, Kind, Probe, Region, Source
from saccade_drivers import registry
from saccade_drivers.perceivers import objects
from saccade_drivers.sensors import Picture

RULES = """\
[gauge.by_the_table]
count = "people"
polygon = [[300, 300], [600, 300], [600, 432], [300, 432]]
[gauge.left]
count = "person"
region = [0, 0, 250, 432]

[[rule]]
trigger = { by_the_table = "==1", left = "==0", object = "person" }
action = "k a"

[[rule]]
trigger = { by_the_table = "==0" }
action = "k b"
"""
VISITED, EMPTY = 12, 2  # seconds of the video
WHOLE = Region(0, 0, 64, 48)
COUNT = Probe(Kind.COUNT, region=Region(1, 2, 3, 4), text="person")


def stills(shared_data, folder, times):
    """A sensor that shows the room at those seconds, one after the other."""
    video = cv2.VideoCapture(str(shared_data / "video/visitors.mp4"))
    pictures = {}
    for t in set(times):
        video.set(cv2.CAP_PROP_POS_MSEC, 1000 * t)
        pictures[t] = cv2.imencode(".jpg", video.read()[1])[1].tobytes()
    folder.mkdir()
    for number, t in enumerate(times):
        (folder / f"{number:03}.jpg").write_bytes(pictures[t])
    return "--sensor", f"file:{folder}"


def test_a_visitor_is_counted_and_gone(saccade, shared_data, tmp_path):
    """The room stands still once it is empty, so the count must settle with no new picture."""
    sensor = stills(shared_data, tmp_path / "frames", (VISITED, EMPTY, EMPTY, EMPTY))
    options = "--rules", saccade.rules(RULES), "--glance", "off", "--lockstep"
    run = saccade("run", *sensor, *options).finish()
    assert run.texts("command") == ["k a", "k b"]
    saccade.replays(run)


def test_a_visitor_is_published(saccade, ros, shared_data, tmp_path):
    """The visit recurs, as the agent may not have discovered this reader at first."""
    sensor = stills(shared_data, tmp_path / "frames", (VISITED, EMPTY) * 120)
    if standard := bool(find_spec("vision_msgs")):
        from vision_msgs.msg import Detection2DArray as Detections
    else:
        from saccade_msgs.msg import Detections
    heard = []
    ros.create_subscription(Detections, f"/{saccade.namespace}/detections", heard.append, 10)
    run = saccade("run", *sensor, "--rules", saccade.rules(RULES), "--glance", "off").ready()

    def people():
        return [
            (message.header, it)
            for message in heard
            for it in message.detections
            if (it.results[0].hypothesis.class_id if standard else it.name) == "person"
        ]

    header, person = run.until(people)[0]
    assert header.frame_id == "file" and header.stamp.sec
    middle = person.bbox.center.position.x if standard else person.box.x + person.box.width / 2
    assert middle == pytest.approx(450, abs=20)


def test_a_count_is_shown_the_whole_picture_until_it_has_settled():
    sent = []
    source = Source("file", "file:a", tuple(PICTURE_KINDS), 64, 48)
    feed = Feed(source, False, Settings(), lambda *it: sent.append(it), print, lambda t: 5)
    feed.plan([COUNT], 0)
    feed.accept(Picture.of(np.zeros((48, 64, 3), np.uint8)), 0)
    for t, again in enumerate([True, False, False]):
        feed.send_views(t)
        feed.view_answered(WHOLE, again=again)
        feed.send_frame()
    views = [(it.t, it.crops[0].region, it.header) for topic, it in sent if topic == "views"]
    assert views == [(t, WHOLE, Header(5, "file")) for t in (0, 1)]


def test_a_frozen_cameras_count_is_unknown_until_its_picture_changes():
    sent = []
    source = Source("webcam", "webcam", tuple(PICTURE_KINDS), 64, 48)
    feed = Feed(source, True, Settings(), lambda *it: sent.append(it), print, lambda t: 5)
    feed.plan([COUNT], 0)
    one, other = np.random.default_rng(0).integers(0, 256, (2, 48, 64, 3), np.uint8)
    for t, pixels in enumerate([one] * 14 + [other] * 2):
        feed.accept(Picture.of(pixels), t)
        if t == 12:
            feed.forget_sent({"recognition"})
        feed.send_frame()
        feed.send_views(t)
        feed.view_answered(WHOLE)
    (unknown,) = [it for topic, it in sent if topic == "readings"]
    assert unknown.t == 10 and np.isnan(unknown.readings[0].value)
    assert [it.t for topic, it in sent if topic == "views"] == [0, 14]


def test_a_mask_does_not_pass_for_the_scene_behind_a_covered_lens(monkeypatch):
    nothing = SimpleNamespace(names={0: "person"}, find=lambda *_: np.zeros((0, 6)))
    monkeypatch.setattr(objects, "DetrModel", lambda settings: nothing)
    settings = Settings(sensor=["webcam"], masks=["100 100 200 150"])
    pixels = np.full((480, 640, 3), 120, np.uint8)
    pixels[100:250, 100:300] = 0
    crop = Crop(Region(0, 0, 640, 480), (COUNT,), pixels)
    found = Recogniser(Kind.COUNT, settings, print).read(Crops(0, "webcam", ()), crop, [COUNT])
    assert np.isnan(found.readings[0].value)


def test_a_download_is_announced_and_tried_again_and_a_failed_reading_is_unknown(monkeypatch):
    class Detector:
        outcomes = iter([Unavailable("no network"), None])
        to_fetch = staticmethod(lambda settings: "the detector")
        prepare = staticmethod(lambda probe: None)

        def __init__(self, settings):
            if error := next(self.outcomes):
                raise error

        def read_at(self, *_):
            raise MemoryError("no room")

    monkeypatch.setattr(registry, "load", lambda *_: Detector)
    warnings = []
    recogniser = Recogniser(Kind.COUNT, Settings(), warnings.append)
    crop = Crop(WHOLE, (COUNT,), None)
    early, late = (recogniser.read(Crops(t, "file", ()), crop, [COUNT]) for t in (0, 1))
    assert early == late == ([], True, None) and recogniser.failure == "no network"
    assert len(warnings) == 1 and "the detector is being fetched" in warnings[0]
    (reading,) = recogniser.read(Crops(1 + RETRY_S, "file", ()), crop, [COUNT]).readings
    assert np.isnan(reading.value) and "no room" in warnings[-1] and not recogniser.failure


def test_a_black_picture_counts_as_unknown_and_one_that_waited_is_not_read(monkeypatch):
    nothing = SimpleNamespace(names={0: "person"}, find=lambda *_: np.zeros((0, 6)))
    monkeypatch.setattr(objects, "DetrModel", lambda settings: nothing)
    recogniser = Recogniser(Kind.COUNT, Settings(), print)

    def count(source, came_at=np.inf):
        crop = Crop(WHOLE, (COUNT,), np.zeros((48, 64, 3), np.uint8))
        found = recogniser.read(Crops(0, source, ()), crop, [COUNT], came_at)
        return [it.value for it in found.readings], found.again

    assert count("screen", came_at=-np.inf) == ([], True)
    assert count("screen") == ([0], False)
    assert np.isnan(count("webcam")[0]).tolist() == [True]


def test_doctor_names_a_misspelt_class_and_a_detector_yet_to_come(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (rules := tmp_path / "rules.toml").write_text(RULES.replace("people", "persno"))
    wrong, due = config_checks._rules(Settings(home=str(tmp_path), rules=str(rules)), ())
    assert wrong.status is CheckStatus.FAIL and due.status is CheckStatus.WARN
    assert "rules.toml:1" in wrong.found and 'did you mean "person"' in wrong.found + wrong.fix
    assert "detr-resnet-50" in due.found
