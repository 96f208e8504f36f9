"""What the models are given: files, pictures and tokens."""

import json

import cv2
import numpy as np
import pytest

from saccade.home import spending
from saccade.models import briefing, pictures, roles
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from testbed.attending import CAMERA, MIC, READER, SCORER
from testbed.desktop import eventually


def write(home, name, text):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).write_text(text)


def briefing_of(home, traits=READER, sources=(CAMERA,), **settings):
    roles = {"glance": traits, "focus": traits}
    return briefing.Briefing(Settings(home=str(home), **settings), sources, roles)


def test_the_homes_prompts_override_the_packaged_ones(tmp_path):
    write(tmp_path, "prompts/glance.md", "Mine.\n{{preference}}")
    write(tmp_path, "prompts/focs.md", "Unused.")
    files = briefing_of(tmp_path)
    prompts = {note.name: note.text for note in files.read().prompts}
    assert prompts["glance"].startswith("Mine.")
    assert prompts["focus"].startswith("You are Focus")
    assert 'did you mean "focus"' in files.doubts[0]
    assert "glance.md:2: {{preference}} is no placeholder" in files.doubts[1]


def test_the_memory_that_bears_on_the_watches_comes_first_and_follows_its_files(tmp_path):
    for name, text in {"preferences": "p", "people": "Ada visits", "diary": "d " * 50_000}.items():
        write(tmp_path, f"memory/{name}.md", text)
    files = briefing_of(tmp_path, watch=["a visit"])
    attention = files.read()
    assert attention.preferences == "p" and attention.memory[1].text == "Ada visits"
    assert sum(len(note.text) for note in attention.memory) < 8000
    write(tmp_path, "memory/people.md", "Bo visits")
    eventually(files.changed, 30)
    assert files.read().memory[1].text == "Bo visits"


def test_a_bad_edit_leaves_the_last_good_list_and_holds_up_no_other_file(tmp_path):
    write(tmp_path, "watches.toml", '[[watch]]\ntext = "kept"')
    files = briefing_of(tmp_path, watch=["once"])
    files.read()
    write(tmp_path, "watches.toml", "[[watch")
    write(tmp_path, "memory/preferences.md", "new")
    assert [files.changed() for _ in range(3)] == [False, True, False]
    attention = files.read()
    assert [watch.text for watch in attention.watches] == ["once", "kept"]
    assert attention.preferences == "new"
    assert "watches.toml:1" in files.faults[0]


def test_a_watch_that_this_run_cannot_serve_is_left_out_aloud(tmp_path):
    scopes = 'sensor = "screen"', "region = [600, 0, 99, 9]", "region = [0, 0, 9, 9]"
    write(tmp_path, "watches.toml", "".join(f'[[watch]]\ntext = "a"\n{it}\n' for it in scopes))
    files = briefing_of(tmp_path, sources=(MIC, CAMERA))
    assert [watch.name for watch in files.read().watches] == ["a (webcam 0 0 9 9)"]
    assert "no open sensor" in files.doubts[0]
    assert "off the 640x480 picture" in files.doubts[1]


def test_the_embedded_model_says_what_it_cannot_do(tmp_path, caplog):
    attention = briefing_of(tmp_path, SCORER, (MIC, CAMERA), watch=["a dog barks"]).read()
    assert "judges pictures only" in next(roles.blind_spots(attention))
    roles.check(Settings(home=str(tmp_path)), (CAMERA,))
    assert "judges watches only" in caplog.text
    with pytest.raises(BadInput, match="--goal needs a model that writes CLX"):
        roles.check(Settings(home=str(tmp_path), goal="save it"), (CAMERA,))


@pytest.mark.parametrize(
    ("region", "max_px", "shape", "bright"),
    [
        (None, 768, (432, 768), 0.25),
        (None, 100, (56, 100), 0.25),
        (Region(960, 540, 960, 540), 400, (225, 400), 1),
        (Region(901, 540, 120, 1), 768, (1, 120), 0.5),
    ],
)
def test_a_picture_is_cropped_and_scaled(region, max_px, shape, bright):
    pixels = np.zeros((1080, 1920, 3), np.uint8)
    pixels[540:, 960:] = 255
    image = cv2.imencode(".jpg", pixels)[1].tobytes()
    shown = cv2.imdecode(np.frombuffer(pictures.fit(image, region, max_px, 85), np.uint8), 0)
    assert shown.shape == shape
    assert shown.mean() / 255 == pytest.approx(bright, abs=0.03)
    assert pictures.fit(image, None, 1920, 85) is image


def test_spending_adds_up_and_starts_anew_each_day(tmp_path):
    for role, tokens in (("glance", 5), ("focus", 7), ("glance", 1)):
        spending.add(tmp_path, role, tokens)
    assert spending.today(tmp_path) == {"glance": 6, "focus": 7}
    path = tmp_path / spending.NAME
    path.write_text(json.dumps(json.loads(path.read_text()) | {"day": "2020-01-01"}))
    assert spending.today(tmp_path) == {}


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 2}', '{"version": 1, "tokens": 3}'])
def test_an_unreadable_count_is_not_taken_for_zero(tmp_path, text):
    write(tmp_path, spending.NAME, text)
    with pytest.raises(BadInput, match="delete"):
        spending.today(tmp_path)
