from dataclasses import replace

import pytest

from saccade_core.attention.events import (
    Answer,
    Decision,
    Judgement,
    Note,
    Recall,
    Role,
    Utterance,
)
from saccade_core.carryover import NamedNumber
from saccade_core.observations import Region
from saccade_core.senses.events import Sense
from testbed.attending import CAMERA, HOSTED, MIC, PERSON, READER, SCORER, SCREEN, Rig

FOCUS = Role.FOCUS
PRIVATE = replace(CAMERA, local_only=True), replace(MIC, local_only=True)


def visit(rig, score=1.0):
    """A person is there from the glance at 1 s."""
    for t in (0, 0.5, 1):
        rig.tick(t)
        rig.see(t == 1, score)


def test_one_visit_is_one_alert_with_its_reason_and_snapshot():
    rig = Rig(PERSON)
    rig.run(30, lambda: (rig.see(5 < rig.t < 15 or rig.t > 20, 1.0), rig.judge()))
    assert rig.all(Utterance) == [
        Utterance(
            *(t, "Someone is here.", PERSON.text, "plain to see", False, b"webcam@%g" % t),
            severity="warning",
            seen_t=t,
            values=(NamedNumber("score", 1.0),),
        )
        for t in (5.5, 20.5)
    ]
    assert 't=5.5: "Someone is here."' in rig.requests(FOCUS)[1].prompt


def test_a_reader_is_asked_at_once_with_all_its_context():
    rig = Rig(PERSON, preferences="be brief", memory=(Note("people", "Ada works nights"),))
    rig.tell("mic", Sense.VOICE, '"hello"')
    visit(rig)
    request = rig.waiting[FOCUS]
    assert (request.t, request.images) == (1, (b"webcam@0.5", b"webcam@1"))
    for part in ("be brief", "Ada works nights", '"hello"', '"a room"', PERSON.text):
        assert part in request.prompt


def test_the_clip_shows_the_watchs_region():
    door = Region(0, 0, 100, 200)
    rig = Rig(replace(PERSON, sensor="webcam", region=door), sources=(CAMERA, SCREEN))
    visit(rig)
    assert {(shot.source, shot.region) for shot in rig.waiting[FOCUS].shots} == {("webcam", door)}


@pytest.mark.parametrize(
    ("score", "interval_s", "t", "last_image"),
    [(0.96, 1, 1, b"webcam@1"), (0.9, 1, 2, b"webcam@2"), (0.9, 5, 5.5, b"webcam@5.5")],
)
def test_a_scorer_confirms_on_frames_that_glance_has_scored(score, interval_s, t, last_image):
    rig = Rig(PERSON, glance=SCORER, focus=SCORER, interval_s=interval_s)
    rig.tick(0)
    rig.see()
    rig.run(8, lambda: rig.see(True, score))
    request = rig.waiting[FOCUS]
    assert (request.t, request.images[-1]) == (t, last_image)


def test_a_scorer_does_not_wait_for_ever_for_the_next_glance():
    rig = Rig(PERSON, glance=SCORER, focus=SCORER)
    visit(rig, 0.8)
    rig.run(15)
    assert rig.waiting[FOCUS].images[-1] == b"webcam@1.5"


def test_an_incident_outlasts_a_short_outage_with_its_own_frames():
    rig = Rig(PERSON)
    visit(rig)
    rig.run(25, lambda: (rig.see(), FOCUS in rig.waiting and rig.reply(FOCUS, error="500")))
    rig.run(200, lambda: (rig.see(), rig.judge()))
    assert [(it.snapshot, it.unconfirmed) for it in rig.all(Utterance)] == [(b"webcam@1", False)]


def test_an_incident_that_always_fails_holds_up_no_other():
    rig = Rig(PERSON)

    def answer():
        rig.see(rig.t < 1 or rig.t > 100)
        if FOCUS in rig.waiting and b"webcam@0.5" in rig.waiting[FOCUS].images:
            rig.reply(FOCUS, error="400")
        rig.judge()

    rig.run(102, answer)
    assert [(it.t, it.unconfirmed) for it in rig.all(Utterance)] == [(60.5, True), (100.5, False)]


def test_useless_answers_are_paid_for_three_times():
    rig = Rig(PERSON)
    visit(rig)
    rig.run(
        99, lambda: FOCUS in rig.waiting and rig.reply(FOCUS, error="refused", answer=Answer(9))
    )
    assert len(rig.requests(FOCUS)) == 3
    assert [it.reason for it in rig.all(Decision)] == ["not judged: refused"]
    assert [it.unconfirmed for it in rig.all(Utterance)] == [True]


@pytest.mark.parametrize(
    ("happen", "cause"),
    [
        (lambda rig: rig.change(watches=()), "removed"),
        (lambda rig: rig.change(watches=(replace(PERSON, snoozed_until_unix_s=99),)), "snoozed"),
    ],
)
def test_a_waiting_incident_that_is_dropped_says_why(happen, cause):
    rig = Rig(PERSON, focus=replace(READER, daily_tokens=10))
    visit(rig)
    rig.reply(FOCUS, error="429", retry_after_s=60)
    happen(rig)
    (decision,) = rig.all(Decision)
    assert cause in decision.reason
    assert not decision.speak
    assert FOCUS not in rig.waiting


@pytest.mark.parametrize("glance", [READER, HOSTED])
def test_nothing_local_only_reaches_a_hosted_model(glance):
    hosted = replace(HOSTED, hears=True)
    rig = Rig(PERSON, glance=replace(glance, hears=True), focus=hosted, sources=(*PRIVATE, SCREEN))

    def answer():
        rig.tell("mic", Sense.VOICE, "secret", sound=b"secret")
        rig.tell("", Sense.WARN, "secret", local_only=True)
        rig.see(rig.t % 10 < 5, summary="a screen" if glance.hosted else "secret")
        rig.judge()

    rig.run(25, answer)
    sent = rig.requests(FOCUS) + rig.requests(Role.GLANCE) * glance.hosted
    assert len(rig.all(Utterance)) == 3
    assert {image.partition(b"@")[0] for it in sent for image in it.images} == {b"screen"}
    assert not any(it.sounds or "secret" in it.system + it.prompt + it.context for it in sent)


def test_an_incident_on_a_local_only_sensor_alone_is_not_sent_away():
    rig = Rig(PERSON, focus=HOSTED, sources=PRIVATE)
    visit(rig)
    assert not rig.requests(FOCUS)
    assert "local-only" in rig.all(Decision)[0].reason


@pytest.mark.parametrize("traits", [READER, SCORER])
def test_an_utterance_that_rests_on_a_local_only_sensor_is_marked(traits):
    rig = Rig(PERSON, glance=traits, focus=traits, sources=PRIVATE)
    visit(rig)
    rig.judge()
    assert rig.all(Utterance)[0].local_only


def test_a_spoken_wish_escalates_past_the_watches_once_and_only_speech_sets_a_preference():
    wish = Answer(judgement=Judgement(False, "", "noted", "Do not mention the cat."))
    rig = Rig(PERSON, sources=(CAMERA, MIC))
    rig.run(1, lambda: rig.see(met=True, escalate=True))
    rig.reply(Role.FOCUS, answer=wish)
    rig.tell("mic", Sense.VOICE, '"do not tell me about the cat"')
    rig.run(6, lambda: rig.see(met=True, escalate=True))
    rig.reply(Role.FOCUS, answer=wish)
    assert [it.preference for it in rig.all(Decision)] == ["", "Do not mention the cat."]
    assert len(rig.requests(Role.FOCUS)) == 2


def test_each_incident_is_judged_with_the_memory_that_was_recalled_for_it():
    rig = Rig(PERSON)
    rig.focus.step(Recall((Note("lab", "The cleaner comes at six."),)))
    rig.run(2, lambda: rig.see(met=True))
    assert "From lab.md:\nThe cleaner comes at six." in rig.requests(Role.FOCUS)[0].prompt
