"""A still camera's bag: what it leaves out, and that each moment still has a true picture."""

import random
from itertools import groupby

import pytest

from saccade.bag import directory
from saccade.bag.gauge_backfill import measure
from saccade.bag.picture_choice import PictureChoice
from saccade.bag.reader import Bag
from saccade.bag.writer import BagWriter
from saccade.capture.feed import Feed
from saccade.graph.messages import Phase, Run
from saccade.graph.topics import TOPICS
from saccade.models.pictures import decoded, jpeg
from saccade.nodes.recorder.topic_storage import keep_thinned
from saccade.nodes.reflect import ReflectNode
from saccade.robot.bag_sensor import BagSensor
from saccade.ros import codec
from saccade.settings import Settings
from saccade_core.attention.events import Frame, ModelRequest, Percept, Role, Shot, Tick, digest_of
from saccade_core.incidents import Incident
from saccade_core.observations import PICTURE_KINDS, Kind, Probe, Region, Source
from saccade_core.senses.events import Sense
from saccade_drivers.sensors import Picture
from testbed.still_camera import StillCamera

WIDTH, HEIGHT = 192, 108
KINDS = tuple(sorted(PICTURE_KINDS))
CAMERA = Source("cam", "webcam", KINDS, WIDTH, HEIGHT, senses=(Sense.CAMERA,))
SCREEN = Source("cam", "screen", KINDS, WIDTH, HEIGHT, senses=(Sense.SCREEN,))


def frame_of(pixels, t, **fields):
    image, (height, width) = jpeg(pixels, 85), pixels.shape[:2]
    return Frame(t, "cam", Region(0, 0, width, height), digest_of(image), image, **fields)


def stored_t(frames, source=CAMERA):
    choice = PictureChoice(Settings())
    choice.take(Run(Phase.RUNNING, (source,)))
    return [it.t for it in frames if choice.stores(it)]


def request_for(frame):
    return ModelRequest(frame.t, Role.GLANCE, 1, (Shot.of(frame),), ())


class Recording:
    def __init__(self, home, **settings):
        self._settings = settings = Settings(run_id="run", **settings)
        self.folder, self.frames = home / "run", {}
        self._bag, self._choice = BagWriter(self.folder, settings, print), PictureChoice(settings)
        self.camera, self.t = StillCamera(WIDTH, HEIGHT), 0.0
        self.send("run", Run(Phase.RUNNING, (CAMERA,)))

    def send(self, topic, payload, again=False):
        keep_thinned(self._bag, self._choice, TOPICS[topic], codec.encode(payload), again=again)

    def restart(self):
        self._bag.close(60)
        self._bag = BagWriter(self.folder, self._settings, print)
        self._choice = PictureChoice(self._settings)
        self.send("run", Run(Phase.RUNNING, (CAMERA,)), again=True)

    def film(self, seconds, **scene):
        for _ in range(round(2 * seconds)):
            self.frames[self.t] = frame = frame_of(self.camera.picture(**scene), self.t)
            self.send("frames", frame)
            self.send("ticks", Tick(self.t))
            self._bag.flush()
            self.t += 0.5

    def end(self):
        self._bag.close(60)
        return Bag(self.folder)

    def exact_t(self, bag):
        frames = (entry.payload for entry in bag.entries({"frames"}))
        return {it.t for it in frames if it.image == self.frames[it.t].image}


@pytest.mark.parametrize("noise", [2, 8])
def test_at_720p_a_small_lamp_a_passer_by_and_a_switched_light_are_stored_and_noise_is_not(noise):
    camera = StillCamera(noise=noise, seed=noise)
    scenes = [{}, {}, {"lamp": True}, {"lamp": True}, {}, {"person_at": 0.2}, {"person_at": 0.7}]
    scenes += [{}, {}, {"light": 0.92}, {"light": 0.92}]
    frames = [frame_of(camera.picture(**it), t) for t, it in enumerate(scenes)]
    assert stored_t(frames) == [0, 2, 4, 5, 6, 7, 9]


def test_slow_relighting_is_stored_in_steps_of_a_tenth():
    camera = StillCamera(WIDTH, HEIGHT)
    times = stored_t(frame_of(camera.picture(1 - t / 400), t) for t in range(100))
    assert len(times) == 3 and 38 <= times[1] <= 43


def test_a_screen_a_camera_in_doubt_and_one_too_fast_to_compare_lose_no_picture():
    camera = StillCamera(WIDTH, HEIGHT)
    assert stored_t([frame_of(camera.picture(), t) for t in range(3)], SCREEN) == [0, 1, 2]
    doubts = ("", "", "frozen", "")
    frames = [frame_of(camera.picture(), t, doubt=it) for t, it in enumerate(doubts)]
    assert stored_t(frames) == [0, 2, 3]
    assert len(stored_t(frame_of(camera.picture(), t / 1e4) for t in range(3))) == 3


@pytest.mark.parametrize("split_mb", [256, 0.01])
def test_what_models_saw_and_each_incidents_clip_stay_exact_and_nothing_else(tmp_path, split_mb):
    run = Recording(tmp_path, bag_split_mb=split_mb)
    run.film(10)
    run.send("model_requests", request_for(run.frames[4.0]))
    run.film(109)
    run.send("percepts", Percept(60.0, "", 1.0, True, ("a",), ("a",), ()))  # of a slow model
    run.film(1)
    run.send("alerts", Incident("i", "agent", 119.5, 0, "by a rule"))
    run.film(20)
    bag = run.end()
    clips = {t for t in run.frames if 40 <= t <= 70 or 99.5 <= t <= 129.5}
    assert run.exact_t(bag) == {0.0, 4.0} | clips
    read = [entry.payload for entry in bag.entries({"frames"})]
    assert [(it.t, it.digest) for it in read] == [(t, it.digest) for t, it in run.frames.items()]
    alone = set().union(*(run.exact_t(bag.only([file])) for file in bag.files))
    assert alone == {0.0, 4.0} | clips


@pytest.mark.parametrize("requests_first", [True, False])
def test_a_restarted_recorder_stores_what_a_model_saw_meanwhile(tmp_path, requests_first):
    run = Recording(tmp_path)
    run.film(10)
    run.restart()
    requests = [("model_requests", request_for(run.frames[t])) for t in (5.0, 9.0)]
    repeated = [("frames", it, True) for t, it in run.frames.items() if t >= 5]
    for message in requests + repeated if requests_first else repeated + requests:
        run.send(*message)
    run.film(5)
    bag = run.end()
    assert run.exact_t(bag) == {0.0, 5.0, 9.0}
    assert [it.payload.t for it in bag.entries({"frames"})] == list(run.frames)


def test_a_request_may_come_before_its_frame_or_long_after_its_camera_stopped():
    camera, choice = StillCamera(WIDTH, HEIGHT), PictureChoice(Settings())
    first, early, last = (frame_of(camera.picture(), t) for t in range(3))
    choice.take(Run(Phase.RUNNING, (CAMERA,)))
    choice.take(request_for(early))
    assert [choice.stores(it) for it in (first, early, last)] == [True, True, False]
    assert choice.take(Frame(500.0, "other", first.region, "", b"")) == [last]


def test_every_moment_has_a_true_picture_in_each_reader_until_it_is_pruned(tmp_path):
    run, chance, lit = Recording(tmp_path, bag_split_mb=0.02), random.Random(0), []
    for lamp in (False, True) * 6:
        run.film(seconds := chance.choice((0.5, 2, 9)), lamp=lamp)
        lit += [lamp] * round(2 * seconds)
    run.send("model_requests", request_for(run.frames[run.t - 1]))
    bag, (x, y) = run.end(), run.camera.lamp_at
    assert len(run.exact_t(bag)) <= 13 and len(bag.files) > 2

    assert [
        decoded(it.payload.image)[y + 1, x + 1, 2] > 100 for it in bag.entries({"frames"})
    ] == lit
    gauge = Probe(Kind.DARK, "", Region(x, y, 4, 4), level=75)
    assert [it.readings[0].value < 0.5 for it in measure(bag, [gauge], bag.sources)] == lit
    sensor = BagSensor(str(run.folder), Settings())
    played = (it for it in sensor.stream() if isinstance(it, Picture))
    shown = [it.crop(Region(x + 1, y + 1, 1, 1))[0, 0, 2] > 100 for it in played]
    assert len(shown) == len(lit) + len(bag.files) - 1  # each file repeats the standing picture
    assert [on for on, _ in groupby(shown)] == [False, True] * 6
    sensor.close()

    first, *later = directory.parts_in(run.folder)
    directory.thin(first)
    left = [decoded(it.payload.image)[y + 1, x + 1, 2] > 100 for it in bag.entries({"frames"})]
    assert 0 < len(left) < len(lit) and left == lit[-len(left) :]
    for part in later:
        directory.thin(part)
    assert not any(bag.entries({"frames"}))
    assert not any(b"_late_frames" in file.read_bytes() for file in bag.files)


@pytest.mark.parametrize(("source", "expected"), [(CAMERA, [0, 2, 4]), (SCREEN, [0, 1, 2, 3, 4])])
def test_a_cameras_noise_makes_no_crops(source, expected):
    camera, sent = StillCamera(WIDTH, HEIGHT), []
    feed = Feed(source, True, Settings(), lambda *it: sent.append(it), print)
    feed.plan([Probe(Kind.DARK, "", Region(80, 20, 40, 40), level=75)], 0.0)
    for t, lamp in enumerate((False, False, True, True, False)):
        feed.accept(Picture.of(camera.picture(lamp=lamp)), t)
        feed.snippets.send()
    assert [it.t for topic, it in sent if topic == "snippets"] == expected


@pytest.mark.parametrize(("source", "noise"), [(CAMERA, True), (SCREEN, False)])
def test_reflect_passes_over_noise_only_until_the_picture_changes(source, noise):
    camera, node = StillCamera(WIDTH, HEIGHT), ReflectNode.__new__(ReflectNode)  # with no graph
    shown, *later = (frame_of(camera.picture(lamp=t == 2), t) for t in range(4))
    node.sources, node._shown = (source,), {"cam": shown.image}
    assert [node._is_noise(it) for it in later] == [noise, False, False]
