"""Examples: how they are read and kept, what they decide, and what a correction changes."""

import cv2
import numpy as np
import pytest
from PIL import Image

from saccade.evaluation import example_sources
from saccade.history.correcting import may_teach
from saccade.history.entries import RunRecord, RunWatch
from saccade.home import examples
from saccade.home.examples import Example, Examples, id_of, teaching_of
from saccade.models.pictures import jpeg
from saccade.settings import Settings
from saccade.teaching import features
from saccade.teaching.features import ViewedArea, decoded
from saccade.teaching.judge import ExampleJudge
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region, Source
from saccade_drivers.learners.classifier import Classifier, Pooled
from saccade_drivers.perceivers import encoder
from saccade_drivers.sensors.stub import BOUNDS, draw

WORDS = "nobody has refilled the coolant"  # which the embedded model cannot see
LEFT, RIGHT = Region(0, 0, 300, 400), Region(320, 0, 300, 400)
CAMERA, MIC = Source("webcam", "webcam", (), 640, 480), Source("mic", "mic", ())
RULES = f"""
[gauge.low]
taught = "{WORDS}"

[[rule]]
trigger = {{ low = ">0.5" }}
action = "k a"
"""


def add(home, image, met, **fields):
    example = Example(id=id_of(image, fields.get("region")), met=met, **fields)
    return Examples(home, WORDS).add([(example, image)])


def read(tmp_path, yes, no=(), **settings):
    settings = Settings(home=str(tmp_path), **settings)
    return example_sources.examples_of(Watch(WORDS), [*map(str, yes)], [*map(str, no)], settings)


def correct(home, pixels, met):
    add(home, jpeg(pixels, 80), met, correction=True, sensor="webcam")


def test_examples_decide_once_both_sides_are_taught_and_corrections_never_do(tmp_path):
    for number in range(6):
        add(tmp_path, b"%d" % number, number % 2, correction=True)
    add(tmp_path, b"open", True)
    before = teaching_of(tmp_path, WORDS)
    add(tmp_path, b"shut", False)
    after = teaching_of(tmp_path, f" {WORDS.upper()}. ")
    assert (before[:3], after[:3]) == ((4, 3, False), (4, 4, True))
    assert before.revision != after.revision
    assert teaching_of(tmp_path, f"{WORDS} for 5 minutes") == after


def test_a_picture_changes_sides_and_one_that_is_deleted_is_gone(tmp_path):
    store = Examples(tmp_path, WORDS)
    add(tmp_path, b"one", True)
    (moved,) = add(tmp_path, b"one", False)
    assert [it.name for it in store.folder.glob("*.jpg")] == [f"no-{moved.id}.jpg"]
    stamp = examples.stamp(tmp_path)
    store.path(moved).unlink()
    assert store.read() == []
    add(tmp_path, b"two", True)
    assert examples.stamp(tmp_path) != stamp


def test_examples_of_a_region_serve_it_and_the_bare_words_but_no_other_region(tmp_path):
    for met in (True, False):
        add(tmp_path, b"%d" % met, met, region=LEFT)
    places = LEFT, LEFT._replace(x=20), None, RIGHT
    assert [teaching_of(tmp_path, WORDS, it).decides for it in places] == [True] * 3 + [False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version": 2}', ":1: .*upgrade saccade"), ('{\n"version": 1,\n', ":3: is damaged")],
)
def test_an_index_that_cannot_be_read_is_named_and_left_alone(tmp_path, text, cause):
    add(tmp_path, b"one", True)
    index = Examples(tmp_path, WORDS).folder / examples.INDEX
    index.write_text(text)
    with pytest.raises(BadInput, match=f"examples.json{cause}"):
        add(tmp_path, b"two", True)
    assert index.read_text() == text


def test_only_so_many_pictures_wait_for_a_label(tmp_path):
    store = Examples(tmp_path, WORDS)
    for number in range(examples.MAX_UNLABELLED + 3):
        store.offer(b"%d" % number)
    assert len(store.unlabelled()) == examples.MAX_UNLABELLED


def test_a_folder_is_read_upright_and_masked_without_its_strays_or_contradictions(tmp_path, caplog):
    folder = tmp_path / "open@home"
    folder.mkdir()
    (folder / "Thumbs.db").write_text("stray")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(draw(4))).save(folder / "IMG_1.JPG", exif=exif)
    for path, t in ((folder / "a.png", 5), (folder / "b.png", 0), (tmp_path / "shut.bmp", 0)):
        cv2.imwrite(str(path), draw(t))

    found = read(tmp_path, [folder], [tmp_path / "shut.bmp"], masks=["0 0 64 64"])
    by_kind = {example.photo: decoded(image, "") for example, image in found}
    assert len(found) == 2 and by_kind[True].shape == draw(4).shape
    assert by_kind[False][:60, :60].max() < 5
    assert "Thumbs.db" in caplog.text and "the same picture" in caplog.text


def test_an_image_that_is_cut_short_gives_what_it_holds(tmp_path, caplog):
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", draw(0))[1].tobytes()[:-300])
    assert len(read(tmp_path, [tmp_path / "a.png"])) == 1 and "cut short" in caplog.text


def test_a_videos_moments_are_its_pictures_then(tmp_path, shared_data):
    video = shared_data / "video/visitors.mp4"
    (_, visited), (_, empty) = read(tmp_path, [f"{video}@0:09"], [f"{video}@0"])
    assert decoded(visited, "")[60:100, 440:480].mean() < decoded(empty, "")[60:100, 440:480].mean()
    for name, cause in ((video, "name a moment"), (f"{video}@soon", "no time"), ("x@1", "no such")):
        with pytest.raises(BadInput, match=cause):
            read(tmp_path, [name])


def test_a_place_is_cut_out_with_its_masks_and_polygon():
    place = ViewedArea(LEFT, ((0, 0), (300, 0), (0, 400)), (Region(0, 0, 10, 10),))
    cut = place.cut(draw(0))
    assert cut.shape[:2] == (400, 300)
    assert [cut[y, x, 0] for x, y in ((5, 5), (20, 20), (290, 390))] == [0, 235, 128]


def test_leaving_one_out_shows_a_wrong_label_and_a_stray():
    chance = np.random.default_rng(0)

    def picture(side, gist=0):
        content = side + chance.normal(0, 0.2, (1, 16))
        return Pooled(content, content, np.eye(2)[[gist]])

    pictures = [*map(picture, [1] * 5 + [-1] * 6), picture(-1, gist=1)]
    scores = Classifier(pictures, [True] * 6 + [False] * 6).left_out()
    assert [it and it > 0.5 for it in scores] == [True] * 5 + [False] * 6 + [None]


def test_a_watch_that_is_judged_on_sound_too_gets_no_example():
    for reads in (False, True):
        run = RunRecord(id="run", sources=(CAMERA, MIC), glance_reads=reads)
        assert may_teach(run, RunWatch.of(Watch(WORDS)), "webcam") is not reads


def test_a_correction_leaves_the_model_to_judge_while_the_encoder_is_missing(tmp_path, monkeypatch):
    def offline():
        raise Unavailable("cannot download")

    monkeypatch.setattr(encoder, "fetch", offline)
    features._encoder.cache_clear()  # another test may have loaded it
    correct(tmp_path, draw(0), False)
    warnings = []
    judge = ExampleJudge(Settings(home=str(tmp_path)), warnings.append)
    assert judge.judge(WORDS, jpeg(draw(0), 80), "webcam") is None
    assert len(warnings) == 1


@pytest.mark.integration
def test_the_first_correction_counts_for_its_own_picture_and_camera_alone(tmp_path):
    judge = ExampleJudge(Settings(home=str(tmp_path), sensor=["webcam", "screen"]), pytest.fail)
    noise = np.random.default_rng(0).normal(0, 3, draw(4).shape)
    again = jpeg(np.clip(0.9 * draw(4) + noise, 0, 255).astype(np.uint8), 80)
    newcomer = jpeg(cv2.rectangle(draw(4), (30, 30), (42, 60), (60, 40, 40), -1), 80)
    assert judge.judge(WORDS, again, "webcam") is None
    correct(tmp_path, draw(4), False)
    assert judge.judge(WORDS, again, "webcam").met is False
    assert judge.judge(WORDS, newcomer, "webcam") is None
    assert judge.judge(WORDS, again, "screen") is None


def test_a_taught_watch_alerts_and_is_a_gauge_and_replays_without_its_examples(saccade, tmp_path):
    home = ("--home", saccade.home)
    sides = []
    for side, t in (("yes", 3.5), ("yes", 6), ("no", 0), ("no", 2.5)):
        cv2.imwrite(str(tmp_path / f"{t}.png"), draw(t))
        sides += [f"--{side}", tmp_path / f"{t}.png"]
    assert "accuracy: 1.00" in saccade("watch", "teach", WORDS, *sides, *home).finish().out

    film = tmp_path / "film"
    film.mkdir()
    stranger = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8)
    for at, pixels in enumerate([draw(1), cv2.resize(stranger, BOUNDS[2:]), draw(4), draw(5)]):
        cv2.imwrite(str(film / f"{at}.png"), pixels)
    words = "--sensor", f"file:{film}", "--lockstep", "--rules", saccade.rules(RULES)
    run = saccade("run", *words, "--watch", WORDS.capitalize()).finish()
    assert [it["t"] for it in run.events("command")] == [1]  # two pictures a second
    assert len(run.events("utterance")) == 1
    (unlabelled,) = Examples(saccade.home, WORDS).unlabelled()
    assert any(str(unlabelled) in it for it in run.texts("warning"))

    settings = Settings(home=str(saccade.home))
    ((_, image),) = example_sources.examples_of(Watch(WORDS), [f"{run.bag.name}@1.2"], [], settings)
    assert np.abs(decoded(image, "") - draw(4).astype(int)).mean() < 3
    Examples(saccade.home, WORDS).remove_all()
    saccade.replays(run)
