import json
from pathlib import Path

import pytest

from saccade.evaluation import labels
from saccade_core.errors import BadInput

EXAMPLES = Path(__file__).parents[3] / "evals"
SMOKE = '{"name": "café", "scene": "smoke", "expect_escalate": true}'
CALM = '{"name": "calm", "scene": "a desk", "expect_escalate": false}'


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "labels.txt"
    path.write_bytes(text.encode(encoding))
    return labels.read(path)


def video(**fields):
    return json.dumps({"version": 1, "video": "a.mp4", "intervals": [[1, 2]]} | fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"[{SMOKE}, {CALM}]",
        f"{SMOKE}\r\n\r\n{CALM}",
        f"```json\n{SMOKE[:-1]}, // why\n}}\n{CALM}\n```",
        f"// mine\n[\n{SMOKE},\n# off for now\n{CALM},\n]\n",
        SMOKE.replace("true", '"Yes"') + CALM.replace("false", '0, "image": null, "by": "me"'),
    ],
)
def test_scenes_as_people_save_them(tmp_path, text, encoding):
    cases = read(tmp_path, text, encoding).cases
    assert [(it.name, it.expected) for it in cases] == [("café", True), ("calm", False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", ":1: holds no labels"),
        ("name,scene\n", ":1: expected a JSON object"),
        (f"[{SMOKE},\n{CALM}", ':2: the list has no closing "]"'),
        (f"{SMOKE}\n\n{CALM[:-1]}", ":3: not JSON"),
        (f"{SMOKE}\n{CALM[:-1]} /* why", ":2: not JSON"),
        (f'{SMOKE}\n{{"name": "x", "scene": "y"}}', ':2: "x": expect_escalate is missing'),
        (CALM.replace("false", '"maybe"'), ":1: \"calm\": expect_escalate = 'maybe'"),
        (CALM.replace("}", ', "expect_escalate": true}'), ':1: "expect_escalate" is given twice'),
        (CALM.replace("a desk", " "), ':1: "calm": give it a "scene"'),
        ('{"obs": [{"time": 1}], "help_needed": true}', ":1: obs[0].event is missing"),
        ('{"a":' * 5000, ":1: this object is nested too deeply"),
        (video(version=2), "upgrade saccade"),
        (video(intervals=[[5, 2]]), "[5, 2] must end after it starts"),
        (video(intervals=[[4, 9], [1, 5]]), "overlap"),
        (video(intervals=[[-1, 2]]), "intervals[0][0] = -1"),
        (f"{video()}\n{video()}", ":2: a file labels one video"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_located(tmp_path, text, message):
    with pytest.raises(BadInput, match=r"^\S+labels\.txt:\d+: ") as error:
        read(tmp_path, text)
    assert message in str(error.value)


def test_what_looks_like_a_comment_in_a_string_is_kept(tmp_path):
    name = 'see "http://a/#b", ]'
    assert read(tmp_path, CALM.replace('"calm"', json.dumps(name))).cases[0].name == name


def test_a_misspelt_watch_is_not_passed_over(tmp_path, caplog):
    read(tmp_path, CALM.replace("}", ', "wacth": "a dog"}'))
    assert 'did you mean "watch"' in caplog.text


def test_intervals_in_any_order_and_as_a_player_shows_them(tmp_path):
    labelled = read(tmp_path, video(video="clips\\a.mp4", intervals=[["1:05.5", "1:10"], [2, 3]]))
    assert labelled.intervals == ((2, 3), (65.5, 70))
    assert labelled.path == tmp_path / "clips/a.mp4"
    assert (labelled.limited(1).intervals, labelled.limited(1).end_s) == (((2, 3),), 64.5)


def test_a_limit_spreads_over_a_sorted_file(tmp_path):
    labelled = read(tmp_path, SMOKE * 10 + CALM * 10)
    assert [case.expected for case in labelled.limited(4).cases] == [True, True, False, False]
    assert labelled.limited(99) == labelled


def test_the_examples_load():
    assert {labels.read(path).kind for path in EXAMPLES.rglob("*.json*")} == {"scenes", "video"}


def test_the_proactive_set_loads(shared_data):
    cases = labels.read(shared_data / "proactive/test_data.jsonl").cases
    assert (len(cases), sum(case.expected for case in cases)) == (120, 69)
