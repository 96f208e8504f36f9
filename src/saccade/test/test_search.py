"""Search, on real bags and a real index. A stand-in for the model knows only colours."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import apsw
import numpy as np
import pytest
from geometry_msgs.msg import Pose2D
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rcl_interfaces.msg import Log
from typer.testing import CliRunner

from saccade.bag import directory
from saccade.cli.app import app
from saccade.graph.messages import Fault
from saccade.history.search import vectors
from saccade.history.search.background import CpuBudget
from saccade.history.search.engine import Search
from saccade.history.search.indexer_process import IndexKeeper
from saccade.history.search.sampling import BURST, BUSY_PERIOD_S, Sampler
from saccade.models.pictures import decoded, jpeg
from saccade.settings import Settings
from saccade_core.attention.events import Tick
from saccade_core.errors import BadInput, Unavailable
from saccade_core.incidents import Incident, Pose
from saccade_core.observations import Kind, Observation, Probe, Reading, Region, Source
from saccade_core.senses.events import ItemKind, Listing, SceneItem, Sense, Signal, quoted
from saccade_core.topic_probes import Mention
from saccade_drivers.perceivers import image_text
from testbed import robot_bags
from testbed.recorded_run import RecordedRun, camera

COLOURS = {"blue": (230, 0, 0), "green": (0, 230, 0), "red": (0, 0, 230)}
BOX = "200 100 120 120"
DATE_NS = 1_700_000_000 * 10**9
MIC, ROBOT = (
    Source("mic", "mic", (Kind.KEYWORD,)),
    Source("topic", "topic:/rosout", (), topics=("/rosout",)),
)


def room(colour="", side=120, seed=None):
    pixels = np.full((360, 640, 3), 120, np.uint8)
    pixels[100 : 100 + side, 200 : 200 + side] = COLOURS.get(colour, 120)
    if seed is None:
        return pixels
    return (pixels + np.random.default_rng(seed).normal(0, 5, (360, 640, 1))).clip(0).astype("B")


def vector(*features):
    return image_text.unit(np.pad([*features, 0.2], (0, image_text.FEATURES - 4)))


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    """The pictures that the model was given."""
    shown = []

    def of_picture(pixels):
        shown.append(pixels)
        return vector(*((pixels.astype(int) - pixels.mean(2, keepdims=True)).max((0, 1)) > 100))

    def of_text(text):
        return vector(*(it in text for it in COLOURS))

    monkeypatch.setattr(image_text, "ImageHalf", lambda: of_picture)
    monkeypatch.setattr(image_text, "TextHalf", lambda: of_text)
    monkeypatch.setattr(image_text, "is_fetched", lambda: True)
    return shown


def film(home, name, *colours, sensor=None, **given):
    """Each for ten seconds."""
    run = RecordedRun(home, name, sensor or camera(), **given)
    for at, colour in enumerate(colours):
        run.show(10.0 * at, room(colour))
    return run


def searched(home, **given):
    search = Search(Settings(home=str(home), **given))
    search.update()
    return search


def line(t, sense, source, body, **more):
    return Signal(t, body, 1, source, sense, body=body, **more)


def log(t, text):
    return line(t, Sense.TOPIC, "topic", f'level="error" name="arm" msg={quoted(text)}')


def read(t, **rows):
    items = (SceneItem(ItemKind.TEXT, text, Region(*box)) for text, box in rows.items())
    return line(t, Sense.CAMERA, "webcam", "", listing=Listing(tuple(items)))


def places(moments):
    return [(it.run, it.t) for it in moments]


def test_moments_come_from_all_runs_best_first_with_their_poses(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "COMPARED_AT_ONCE", 3)
    film(tmp_path, "a", "", "green").end()
    pose = Pose("map", 2.0, 3.0)
    film(tmp_path, "b", "blue").show(7.0, room("red"), pose=pose).end()
    search = searched(tmp_path)
    first, *others = search.moments("a red box")
    assert (first.run, first.t, first.source, first.pose) == ("b", 7.0, "webcam", pose)
    assert len(others) == 3 and all(it.score < first.score and not it.pose for it in others)
    assert places(search.moments("a green box", limit=1)) == [("a", 10.0)]
    assert places(search.moments(like=jpeg(room("blue"), 90), limit=1)) == [("b", 0.0)]
    assert places(search.moments(like_id=first.picture, limit=1)) == [("b", 7.0)]
    assert decoded(search.picture(first.picture))[80, 130, 2] > 200


def test_the_nearest_are_among_the_candidates_wherever_they_lie(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "COMPARED_AT_ONCE", 2)
    monkeypatch.setattr(vectors, "CANDIDATES", 1)
    film(tmp_path, "a", "blue", "", "green", "", "red").end()
    search = searched(tmp_path)
    assert [it.t for colour in COLOURS for it in search.moments(colour)] == [0, 20, 40]


def test_twins_are_one_moment_which_says_when_it_was_last_seen(tmp_path):
    run = RecordedRun(tmp_path, "a").send("recording_clock", Tick(0, stamp_ns=DATE_NS))
    for t, colour in ((0, "red"), (100, ""), (200, "red"), (250, "red"), (300, "")):
        run.show(t, room(colour, seed=t))
    red, _ = searched(tmp_path).moments("a red box")
    assert (red.twins, red.first_ns, red.last_ns) == (2, DATE_NS, DATE_NS + 250 * 10**9)


def test_a_window_of_time_holds_what_was_still_to_be_seen_in_it(tmp_path):
    run = RecordedRun(tmp_path, "a").send("recording_clock", Tick(0, stamp_ns=DATE_NS))
    for t, colour in ((0, "blue"), (10, "red"), (50, "red"), (60, "green")):
        run.show(t, room(colour, seed=t))
    window = {"since_ns": DATE_NS + 30 * 10**9, "until_ns": DATE_NS + 40 * 10**9}
    [it] = searched(tmp_path).moments("a green box", **window)
    assert (it.t, it.unix_ns) == (30.0, window["since_ns"])


@pytest.mark.parametrize("sense", ["camera", "screen"])  # only a camera's bag is thinned
def test_noise_is_no_difference_and_a_small_new_thing_is(tmp_path, embedded, sense):
    run = RecordedRun(tmp_path, "a", camera(senses=(sense,)))
    for at in range(12):
        run.show(at, room("red" * (at >= 8), side=6, seed=at))
    assert places(searched(tmp_path).moments("a red box")) == [("a", 8.0), ("a", 0.0)]
    assert len(embedded) == 2


def test_a_screens_last_change_is_indexed_however_soon_it_came(tmp_path):
    film(tmp_path, "a", "").show(0.2, room("blue")).show(0.4, room("red")).show(60, room()).end()
    assert places(searched(tmp_path).moments("a red box", limit=1)) == [("a", 0.4)]


@pytest.mark.parametrize(("path", "count"), [("photos", 6), ("hall.mp4", 4)])
def test_no_image_of_a_folder_is_passed_over(tmp_path, path, count):
    run = RecordedRun(tmp_path, "a", camera("file", f"file:{path}"))
    for at, colour in enumerate([*COLOURS, *COLOURS]):
        run.show(at / 2, room(colour))
    assert searched(tmp_path).state().frames == count


def test_an_empty_home_and_a_lone_picture_are_searched(tmp_path):
    assert searched(tmp_path).moments("a box") == []
    film(tmp_path, "a", "red", sensor=camera("file", "file:one.png")).end()
    assert places(searched(tmp_path).moments("a box")) == [("a", 0.0)]


def test_two_first_searches_at_once_index_each_frame_once(tmp_path, embedded):
    film(tmp_path, "a", "", "red", "green").end()
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda _: places(searched(tmp_path).moments("red", limit=1)), "ab")
    assert list(found) == [[("a", 10.0)]] * 2 and len(embedded) == 3


def test_a_scene_that_never_rests_is_indexed_more_sparsely():
    sampler, times = Sampler(), []
    for step in range(2000):
        if (t := sampler.take(step / 2)) is not None:
            assert sampler.is_new(np.full((8, 8, 3), 200 * (len(times) % 2), np.uint8))
            times.append(t)
        sampler.offer(step / 2, step / 2)
    assert times[:BURST] == list(range(BURST))
    assert np.diff(times[-50:]).mean() == pytest.approx(BUSY_PERIOD_S, abs=0.05)


@pytest.fixture
def talkative(tmp_path):
    run = RecordedRun(tmp_path, "a", camera(), MIC, ROBOT, Source("key", "key", ()))
    for at, colour in enumerate(("", "red", "green", "blue")):
        run.show(10.0 * at, room(colour))
    for it in (
        log(1, "the floor is on fire"),
        log(2, "Failed to create a plan (code E42)"),
        log(3, "plan failed; create another"),
        log(4, "box"),
        log(12, "Failed to create a plan (code E42)"),
        log(13, "モーターが過熱しました"),
        line(14, Sense.VOICE, "mic", '"who left the café open"'),
        read(15, Pressure=(0, 0, 90, 20), Secret=(210, 110, 90, 20)),
        line(16, Sense.KEY, "key", 't "hunter2"'),
        line(17, Sense.CLIP, "key", '"hunter2"'),
    ):
        run.send("signals", it)
    run.send(
        "alerts", Incident("abc", "", 21.0, DATE_NS, "Battery is low", watch="the lamp blinks")
    )
    run.send("ticks", Tick(22)).send("warnings", Fault("webcam is all black")).end()
    return tmp_path


@pytest.mark.parametrize(
    ("words", "kind", "t"),
    [
        ("failed to create a plan", "log", 12),
        ("e42", "log", 12),
        ('"box"', "log", 4),
        ("過熱", "log", 13),
        ("left the cafe", "speech", 14),
        ("“pressure”", "ocr", 15),
        ("the lamp blinks", "alert", 21),
        ("all black", "warning", 22),
        ("a red box on the floor", "picture", 10),
        ("the red", "picture", 10),
    ],
)
def test_an_exact_phrase_comes_first_and_a_stray_word_does_not(talkative, words, kind, t):
    moments = searched(talkative).moments(words)
    assert (moments[0].kind, moments[0].t) == (kind, t)
    assert [it.score for it in moments] == sorted((it.score for it in moments), reverse=True)


def test_a_lone_word_follows_the_best_picture_and_a_recurring_line_is_listed_once(talkative):
    search = searched(talkative)
    assert [it.kind for it in search.moments("fire", limit=3)] == ["picture", "log", "picture"]
    exact, _, scattered = search.moments("failed to create a plan", limit=3)
    assert (exact.twins, scattered.t) == (2, 3)
    assert decoded(search.picture(exact.picture))[80, 130, 2] > 200  # what was seen then


def test_what_rules_read_and_heard_is_indexed_once_without_the_signal_stream(tmp_path):
    jam = Reading(Probe(Kind.TEXT, text="paper jam").key, 1, Region(210, 110, 90, 20))
    others = (
        Reading(Probe(Kind.TEXT, text="toner low").key, 0),
        Reading(Probe(Kind.KEYWORD, text="help me").key, 1),
        Reading(Probe(Kind.LOG, "/rosout").key, 1, mention=str(Mention("arm", "is stuck"))),
        Reading(Probe(Kind.DIAGNOSTIC, "/diagnostics").key, 1, mention='["motor", "too hot"]'),
    )
    run = RecordedRun(tmp_path, "a", camera(), MIC)
    for t, readings in ((3, (jam, *others)), (8, (jam,)), (13, (jam,))):
        run.send("observations", Observation(t, readings))
        searched(tmp_path)

    def found(shared_only=False, **given):
        search, asked = searched(tmp_path, **given), ("paper jam", "toner", "help", "stuck", "hot")
        moments = (it for words in asked for it in search.moments(words, shared_only=shared_only))
        return [(it.kind, it.text, it.t, it.twins) for it in moments]

    ocr, speech, *logs = found()
    assert (ocr, speech) == (("ocr", "paper jam", 3, 1), ("speech", "help me", 3, 1))
    assert logs == [("log", "arm | is stuck", 3, 1), ("log", "motor | too hot", 3, 1)]
    assert found(True, local_only=["/rosout"]) == [ocr, speech]
    assert found(masks=[BOX]) == [speech, *logs]


def test_a_line_that_a_rule_and_the_signal_stream_have_is_listed_once(tmp_path):
    met = Reading(Probe(Kind.LOG, "/rosout").key, 1, mention=str(Mention("arm", "is stuck")))
    run = RecordedRun(tmp_path, "a", ROBOT).send("observations", Observation(3, (met,)))
    searched(tmp_path)
    run.send("signals", log(3.2, "is stuck"))
    assert [it.twins for it in searched(tmp_path).moments("stuck")] == [1]


def test_keys_and_copies_are_not_in_the_index(talkative):
    assert {it.kind for it in searched(talkative).moments("hunter2")} == {"picture"}
    assert not any(b"hunter" in it.read_bytes() for it in (talkative / "search").iterdir())


def test_whatever_is_typed_stays_text(talkative):
    search = searched(talkative)
    marks = st.sampled_from([*"\"'*^:(){}-+\0\udc80", " OR ", " NOT ", "NEAR(", "text:", " fire "])

    @settings(max_examples=25)
    @given(st.lists(marks | st.text(max_size=3), max_size=8))
    def check(parts):
        assert search.moments("".join([*parts, "x"]))

    check()
    assert all("fire" not in it.text for it in search.moments("nothing OR fir*"))
    with pytest.raises(BadInput, match="nothing to search for"):
        search.moments(" ")


def test_a_later_mask_holds_at_once_and_for_good_even_without_the_bag(talkative):
    red = searched(talkative).moments("a red box")[0]
    directory.prune(*directory.parts_in(talkative / "bags/a"))
    masked = Search(Settings(home=str(talkative), masks=[f"webcam {BOX}"]))
    assert masked.moments("a red secret") == [] and masked.picture(red.picture) is None
    search = searched(talkative)
    assert decoded(search.picture(red.picture))[52:108, 102:158].max() < 40
    assert search.moments("a red box")[0].score < red.score / 2
    assert [it.text for it in search.moments("pressure") if it.text] == ["Pressure"]
    assert not any(it.text for it in search.moments("secret"))


def test_a_later_runs_mask_and_mark_hold_for_that_sensors_earlier_runs(tmp_path, embedded):
    film(tmp_path, "a", "red").end()
    film(tmp_path, "b", "green", sensor=camera("file", "file:hall.mp4")).end()
    film(tmp_path, "c", sensor=camera(local_only=True), masks=[BOX]).end()
    search = searched(tmp_path)
    assert [tuple(it[150, 250] > 200) for it in embedded] == [(0, 1, 0), (0, 0, 0)]
    assert {it.run: it.local_only for it in search.moments("a box")} == {"a": True, "b": False}


def test_what_is_local_only_says_so_and_can_be_left_out(talkative):
    words = "left the cafe", "battery is low", "all black", "pressure", "e42"
    search = searched(talkative, local_only=["webcam", "mic"])
    red = search.moments("a red box")[0]
    assert red.local_only and search.picture(red.picture, shared_only=True) is None
    shared = [it for text in words for it in search.moments(text, shared_only=True)]
    assert [(it.kind, it.local_only, it.picture) for it in shared] == [("log", False, None)]
    assert not any(it.local_only for text in words for it in searched(talkative).moments(text))


def test_indexing_goes_newest_first_and_on_from_where_it_was_stopped(tmp_path, embedded):
    film(tmp_path, "a", "blue", "green").end()
    film(tmp_path, "b", "red", "", "green").end()
    search, stop = Search(Settings(home=str(tmp_path))), threading.Event()
    assert search.state().phase == "off" and not (tmp_path / "search").exists()
    state = search.update(lambda it: it.phase == "model" and stop.set(), stop)
    assert (state.phase, state.frames) == ("behind", 1) and state.share < 0.9
    assert places(search.moments("a box")) == [("b", 0.0)]
    state = searched(tmp_path).state()
    assert (state.phase, state.frames, state.share, len(embedded)) == ("ready", 5, 1, 5)


def test_a_bag_is_followed_as_it_grows_and_over_its_parts(tmp_path, embedded):
    run = film(tmp_path, "a", "red", "green", bag_split_mb=0.05)
    searched(tmp_path)
    for at in range(4):
        run.show(20 + at, room("blue" * (at % 2), seed=at))
    assert len(list(run.end().glob("*.mcap"))) > 2
    assert searched(tmp_path).state().frames == len(embedded) == 6


def test_a_moment_outlives_its_bags_pictures(tmp_path):
    folder = film(tmp_path, "a", "red").end()
    assert searched(tmp_path).moments("a red box")[0].recorded
    directory.thin(*directory.parts_in(folder))
    search = searched(tmp_path)
    [it] = search.moments("a red box")
    assert not it.recorded and search.picture(it.picture)


def test_moments_outlive_a_pruned_bag_and_are_erased_with_a_deleted_one(talkative):
    pruned = film(talkative, "b", "blue").end()
    search = searched(talkative)
    red = search.moments("a red box")[0]
    piece = search.picture(red.picture)[-200:]
    assert piece in (talkative / "search/index.sqlite").read_bytes()
    directory.prune(*directory.parts_in(pruned))
    directory.describe(pruned)
    shutil.rmtree(talkative / "bags/a")
    assert search.picture(red.picture) is None
    assert [(it.run, it.recorded) for it in search.moments("red fire")] == [("b", False)]
    left = b"".join(it.read_bytes() for it in (talkative / "search").iterdir())
    assert piece not in left and b"fire" not in left


def test_a_renamed_bag_is_listed_once(tmp_path):
    folder = film(tmp_path, "a", "red").end()
    searched(tmp_path)
    folder.rename(folder.with_name("keep"))
    assert [(it.twins, it.recorded) for it in searched(tmp_path).moments("red")] == [(1, True)]


def test_the_oldest_moments_go_at_the_cap_and_do_not_come_back(tmp_path, embedded):
    chance = np.random.default_rng(0)
    for name in "ab":
        run = RecordedRun(tmp_path, name)
        for at in range(30):
            run.show(at, chance.integers(0, 255, (180, 320, 3), np.uint8))
        run.end()
    search = searched(tmp_path, search_cap_gb=0.001)
    assert (tmp_path / "search/index.sqlite").stat().st_size <= 10**6
    assert {it.run for it in search.moments("a box")} == {"b"} and search.state().frames > 5
    embedded.clear()
    assert searched(tmp_path, search_cap_gb=0.001).state().phase == "ready" and not embedded


@pytest.mark.parametrize("kept_bytes", [0, 10, 20_000, None])
def test_a_damaged_index_is_made_again(tmp_path, kept_bytes):
    film(tmp_path, "a", "", "red").end()
    searched(tmp_path)
    path = tmp_path / "search/index.sqlite"
    data = path.read_bytes()
    path.write_bytes(
        data[:20_000].ljust(len(data), b"x") if kept_bytes is None else data[:kept_bytes]
    )
    assert places(searched(tmp_path).moments("a red box", limit=1)) == [("a", 10.0)]


KILLED_IN_A_WRITE = """
import os, sys, numpy
from saccade.history.search import engine, part_reading

keep_place = part_reading.keep_place
def die(database, it, finished):
    if database.execute("SELECT count(*) FROM pictures").get == 2:
        os.kill(os.getpid(), 9)
    keep_place(database, it, finished=finished)

part_reading.keep_place = die
engine.image_text.ImageHalf = lambda: lambda pixels: numpy.ones(768)
engine.Search(engine.Settings(home=sys.argv[1])).update()
"""


def test_a_kill_in_a_write_costs_only_that_frame(tmp_path, embedded):
    film(tmp_path, "a", "", "red", "green").end()
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_A_WRITE, tmp_path], check=False)
    assert killed.returncode == -signal.SIGKILL
    search = searched(tmp_path)
    assert (search.state().frames, len(embedded)) == (3, 2)
    assert places(search.moments("a red box", limit=1)) == [("a", 10.0)]


def test_a_later_releases_index_is_left_alone(tmp_path):
    searched(tmp_path)
    apsw.Connection(str(tmp_path / "search/index.sqlite")).pragma("user_version", 99)
    with pytest.raises(Unavailable, match="later release"):
        searched(tmp_path)


def test_a_damaged_bag_is_named_and_the_others_are_searched(tmp_path, caplog):
    film(tmp_path, "a", "red").end()
    next(film(tmp_path, "b", "green").end().glob("*.mcap")).write_bytes(b"nonsense")
    assert places(searched(tmp_path).moments("a red box")) == [("a", 0.0)]
    assert "b_0.mcap" in caplog.text


def test_text_is_searched_without_the_model(talkative, monkeypatch):
    def unavailable():
        raise Unavailable("no network")

    monkeypatch.setattr(image_text, "ImageHalf", unavailable)
    search = Search(Settings(home=str(talkative)))
    with pytest.raises(Unavailable):
        search.update()
    assert (search.state().fault, search.moments("e42")[0].t) == ("no network", 12)


def test_a_bag_of_format_1_is_searched(tmp_path):
    bag = Path(__file__).parents[3] / "testbed/regression"
    shutil.copytree(bag, tmp_path / "bags" / next(bag.glob("*.mcap")).stem.removesuffix("_0"))
    kinds = {it.kind for it in searched(tmp_path).moments("the lamp is red")}
    assert kinds == {"picture", "alert"}


def test_a_robots_run_gives_its_logs_and_where_and_when_it_saw_a_thing(saccade):
    def at(t):
        yield t, "/pose", Pose2D(x=t, y=1.0)
        yield t, "/camera", robot_bags.image(room("red" * (t >= 2))[::2, ::2], "bgr8")

    messages = [it for step in range(8) for it in at(step / 2)]
    messages.append((1.2, "/rosout", Log(level=40, name="nav", msg="Failed to create a plan")))
    messages.append((0.7, "/rosout", Log(level=20, name="nav", msg="Goal accepted")))
    rules = saccade.rules(
        '[[rule]]\nid = "log"\ntrigger = { rosout = "error" }\naction = \'v "look"\'\n'
    )
    bag = robot_bags.write_bag(saccade.folder / "field_day", messages)
    words = "--sensor", f"bag:{bag}", "--lockstep", "--compact", "--glance", "off", "--focus", "off"
    given = {"SACCADE_POSE_TOPIC": "/pose", "SACCADE_SIGNALS": "off"}
    saccade("run", *words, "--rules", rules, environment=os.environ | given).finish()
    search = searched(saccade.home)
    red, said = (search.moments(it)[0] for it in ("a red box", "failed to create a plan"))
    assert (red.t, red.unix_ns) == (2, robot_bags.START_NS + 2 * 10**9)
    assert red.pose.x == pytest.approx(2, abs=0.5)
    assert (said.kind, said.text, said.twins) == ("log", "nav | Failed to create a plan", 1)
    boxed = search.moments("goal accepted")[0]  # no rule met it
    assert (boxed.kind, boxed.unix_ns) == ("log", robot_bags.START_NS + 7 * 10**8)


def test_the_command_lists_the_nearest_and_no_text_drives_the_terminal(tmp_path):
    run = RecordedRun(tmp_path, "a", camera(), ROBOT).show(0, room()).show(5, room("red"))
    run.send("signals", log(6, "door open\x1b[2J")).end()
    (tmp_path / "example.jpg").write_bytes(jpeg(room("red"), 90))
    like, text = (
        CliRunner().invoke(app, ["search", *it, "--home", str(tmp_path)]).stdout.splitlines()
        for it in (["--like", str(tmp_path / "example.jpg")], ["door", "open"])
    )
    assert "nearest" in like[0] and "a@5.0  picture" in like[1]
    assert r"door open\x1b[2J" in text[1]


@pytest.mark.parametrize(
    ("mode", "size"), [("RGBA", (1, 1)), ("I;16", (9, 5)), ("P", (70_000, 2)), ("L", (2, 3000))]
)
def test_an_example_may_be_of_any_depth_and_shape(tmp_path, mode, size):
    film(tmp_path, "a", "red").end()
    Image.new(mode, size).save(path := tmp_path / "an example.jpg", "PNG")
    done = CliRunner().invoke(app, ["search", "--like", str(path), "--home", str(tmp_path)])
    assert "a@0.0" in done.stdout, done.exception


def test_the_indexer_rests_for_its_share_and_saves_nothing_up():
    used_s, now = 0.0, 0.0
    budget = CpuBudget(0.1, lambda: used_s, lambda: now)
    used_s, now = 0.5, 0.5
    assert budget.rest_s() == pytest.approx(4.5)
    now = 5.0
    assert budget.rest_s(at_least_s=100) == pytest.approx(100)
    used_s, now = 1.0, 105.5
    assert budget.rest_s() == pytest.approx(4.5)


def test_an_agent_starts_no_indexer_in_a_home_that_was_never_searched(tmp_path, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: pytest.fail("it was started"))
    IndexKeeper(Settings(home=str(tmp_path)), pytest.fail).work(0)
    assert not list(tmp_path.iterdir())
