"""One request, split among the model and the detector. Their networks alone are scripted here."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from saccade.cli.app import app
from saccade.models import counting, pictures, roles
from saccade.models.caller import ModelCaller
from saccade.models.watch_plans import planned
from saccade.settings import Settings
from saccade_core.attention.events import (
    SPEECH,
    ModelRequest,
    Moment,
    Question,
    Role,
    Shot,
    Task,
    Watch,
    digest_of,
)
from saccade_core.attention.plan import Plan
from saccade_drivers.backends import local
from saccade_drivers.perceivers import objects

LEFT = ((0, 0), (100, 0), (100, 100), (0, 100))


def picture(people):
    """Each is a white bar, from the left."""
    pixels = np.full((100, 200, 3), 100, np.uint8)
    pixels[20:40, 190:] = 0
    for at in range(people):
        pixels[20:90, 10 + 50 * at : 30 + 50 * at] = 255
    return pictures.jpeg(pixels, 95)


class Networks:
    engine, names = "scripted", {0: "person"}

    def __init__(self):
        self.asked, self.odds = [], None

    def score(self, image, watches, urgent):
        self.asked += watches
        seen = cv2.imdecode(np.frombuffer(image, np.uint8), 0).max() > 200
        return SimpleNamespace(log_odds=[self.odds or (5 if seen else -5)] * len(watches), tokens=1)

    def find(self, pixels, confidence):
        bars = [x for x in range(10, 200, 50) if pixels[50, x + 10, 0] > 200]
        return np.array([[x / 200, 0.2, x / 200 + 0.1, 0.9, 0.99, 0] for x in bars]).reshape(-1, 6)


@pytest.fixture
def networks(monkeypatch):
    scripted = Networks()
    monkeypatch.setattr(roles, "_open", {})
    monkeypatch.setattr(counting, "_open", {})
    monkeypatch.setattr(local.EmbeddedModel, "_loaded", lambda self: scripted)
    monkeypatch.setattr(local.EmbeddedModel, "fetch", lambda self, role: None)
    monkeypatch.setattr(objects, "DetrModel", lambda settings: scripted)
    monkeypatch.setattr(objects, "fetch", lambda settings: None)
    return scripted


@pytest.fixture
def ask(networks, tmp_path):
    settings = Settings(home=str(tmp_path))

    def call(watches, *people, role=Role.GLANCE, is_open=False):
        """Glance is shown a camera for each number of people, and Focus a moment."""
        images = tuple(map(picture, people))
        glances = role is Role.GLANCE
        shots = tuple(
            Shot(at, f"camera {at * glances}", digest_of(it), list(Moment)[1 + at * (not glances)])
            for at, it in enumerate(images)
        )
        at = tuple(range(len(shots))) * glances
        questions = tuple(
            Question(it, is_open, it, "", at, planned(Watch(it), settings).plan) for it in watches
        )
        task = Task.GLANCE if glances else Task.JUDGE
        request = ModelRequest(0, role, 1, shots, questions, task=task, images=images)
        reply = ModelCaller(role, roles.for_role(role, settings), settings)(request)
        assert not reply.error
        answer = reply.answer
        return [it.met for it in answer.sighting.verdicts] if glances else answer.judgement.text

    return call


def test_one_answer_is_made_of_the_model_and_the_detector(ask, networks):
    watches = ("two or more people", "nobody is here", "a person is in view", "someone is alone")
    assert ask(watches, 2) == [True, False, True, False]
    assert networks.asked == ["a person is in view"] * 2
    assert ask(watches, 0, 0) == [False, True, False, False]
    assert ask(watches, 1, 0) == ask(watches, 1, 1) == [False, False, True, True]


def test_only_what_the_plans_need_is_loaded(ask, monkeypatch):
    ask(["nobody is here"], 0)
    assert [it._detector for it in counting._open.values()] == [None]
    monkeypatch.delattr(local.EmbeddedModel, "_loaded")
    monkeypatch.delattr(local.EmbeddedModel, "fetch")
    assert ask(["at least 2 people"], 2) == [True]
    assert ask(["at least 2 people"], 2, 2, role=Role.FOCUS)


def test_a_score_within_the_hysteresis_leaves_an_absence_as_it_was(ask, networks):
    threshold = Settings().local_threshold
    networks.odds = math.log(threshold / (1 - threshold)) - local.HYSTERESIS / 2
    for watch in ("nobody is here", "a person is in view"):
        assert [ask([watch], 0, is_open=it) for it in (False, True)] == [[False], [True]]


@pytest.mark.parametrize(
    ("watch", "borne_out", "refuted"),
    [
        ("Nobody is here", (0, 0), (0, 1)),
        ("more than one person is in view", (2, 3), (2, 1)),
        ("the door is open for 5 minutes", (1,), (0,)),
    ],
)
def test_focus_confirms_by_the_same_plan_in_the_users_words(ask, watch, borne_out, refuted):
    assert ask([watch], *borne_out, role=Role.FOCUS, is_open=True) == f"Heads up: {watch}."
    assert ask([watch], *refuted, role=Role.FOCUS, is_open=True) == ""


@pytest.mark.parametrize("context", ["", SPEECH])
def test_a_model_that_reads_is_called_beside_the_detector_only_for_speech(networks, context):
    settings, sent = Settings(glance_backend="stub"), []
    plan = Plan(count="person", at_least=2, stated=True)
    question, shot = Question("a crowd", shots=(0,), plan=plan), Shot(0, "camera", "")
    request = ModelRequest(0, Role.GLANCE, 1, (shot,), (question,), context, images=(picture(2),))
    caller = ModelCaller(Role.GLANCE, roles.for_role(Role.GLANCE, settings), settings)
    reply = caller(request, on_send=lambda asked, _: sent.append(asked.images))
    assert sent == [()] * bool(context) and reply.answer.sighting.verdicts[0].met


def test_a_model_is_shown_a_polygon_alone():
    shot = Shot(0, "camera", "", polygon=((0, 0), (99, 0), (0, 99)))
    request = ModelRequest(0, Role.GLANCE, 1, (shot,), (), images=(picture(4),))
    shown = cv2.imdecode(np.frombuffer(pictures.fitted(request, 0, 95, {}).images[0], np.uint8), 0)
    assert shown.shape == (100, 100) and shown[50, 20] > 240
    assert shown[70, 70] == pytest.approx(pictures.GREY, abs=3)


def test_a_place_in_the_words_is_no_caveat_once_it_is_drawn(tmp_path):
    watch = Watch("two people are at the bench", plan=Plan(polygon=LEFT))
    plan = planned(watch, Settings(home=str(tmp_path))).plan
    assert str(plan) == "count(person) is at least 2, inside its polygon"


def test_an_absence_that_is_asked_word_for_word_is_an_absence_still(tmp_path):
    watch = Watch("refill it", plan=Plan("the bottle is empty", stated=True))
    plan = planned(watch, Settings(home=str(tmp_path))).plan
    assert (str(plan), plan.is_absence, plan.negated) == ("the bottle is empty", True, False)


def test_eval_scores_each_case_by_its_own_plan_and_each_kind_apart(networks, tmp_path, capsys):
    for people in range(4):
        Path(tmp_path, f"{people}.jpg").write_bytes(picture(people))
    cv2.imwrite(str(tmp_path / "black.jpg"), np.zeros((100, 200, 3), np.uint8))
    rows = [
        ("absence", "0", "nobody is here for an hour", True, {}),
        ("absence", "1", "nobody is here", False, {}),
        ("absence", "black", "nobody is here", False, {}),
        ("count", "3", "exactly two people", True, {"polygon": LEFT}),
        ("count", "3", "exactly one person", True, {"region": [100, 0, 100, 100]}),
        ("count", "1", "two or more people", True, {}),
        ("count", "0", "two or more people", False, {}),
    ]
    cases = [
        {"kind": kind, "image": f"{image}.jpg", "watch": watch, "expect_escalate": met, **place}
        for kind, image, watch, met, place in rows
    ]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    with pytest.raises(SystemExit) as end:
        app(["eval", str(tmp_path / "cases.json"), "--json", "--home", str(tmp_path)])
    report = json.loads(capsys.readouterr().out)
    scores = {"all": report["scores"], **report["scores_by_kind"]}
    balanced = {kind: it["glance"]["balanced_accuracy"]["value"] for kind, it in scores.items()}
    assert not end.value.code
    assert balanced == pytest.approx({"all": 7 / 8, "absence": 1, "count": 5 / 6})
