"""What Glance and Focus make of plans: unknown, absence and lasting."""

from dataclasses import replace

import pytest

from saccade_core.attention.events import (
    SPEECH,
    Answer,
    Decision,
    Percept,
    Role,
    Sighting,
    Utterance,
    Verdict,
    Watch,
)
from saccade_core.attention.plan import Plan
from saccade_core.attention.wording import read_plan
from saccade_core.senses.events import Sense
from testbed.attending import CAMERA, MIC, SCORER, Rig

OTHER = replace(CAMERA, name="webcam_2")


def watch(text):
    return Watch(text, plan=read_plan(text))


def play(rig, seconds, **sighting):
    """A letter a second: met, not met, unknown, a failed call, or a dark or black picture."""
    for t, state in enumerate(seconds, round(rig.t) + bool(rig.outputs)):
        for source in rig.settings.sources:
            last = source is rig.settings.sources[-1]
            rig.show(
                t, source.name, last and state == "b", doubt="too dark" * (last and state == "d")
            )
        rig.tick(t, still=True)
        while request := rig.waiting.get(Role.GLANCE):
            verdict = Verdict(request.questions[0].watch, state in "ydb", unknown=state == "?")
            answer = Answer(sighting=Sighting(verdicts=(verdict,), **sighting))
            rig.reply(Role.GLANCE, answer=answer, error="down" * (state == "f"))
        rig.judge()
    return [it.t for it in rig.all(Percept) if it.opened]


def test_unknown_neither_opens_an_incident_nor_closes_one():
    rig = Rig(watch("a hood is open"))
    assert play(rig, "??y????yn?n?ynny") == [2, 15]
    assert rig.all(Percept)[3].judged == set()


@pytest.mark.parametrize("blind", "db")
def test_no_absence_is_concluded_from_a_blind_camera(blind):
    rig = Rig(watch("nobody is in the room"))
    assert play(rig, "nn" + blind * 5) == [] and rig.times(Role.GLANCE) == [0, 1]
    (verdict,) = rig.all(Percept)[-1].verdicts
    assert verdict.unknown and verdict.note.startswith("the sensor webcam is")
    assert play(rig, "yy") == [7] and len(rig.all(Utterance)) == 1


def test_an_absence_needs_all_cameras_and_is_refuted_by_one():
    rig = Rig(watch("fewer than two people are in view"), sources=(CAMERA, OTHER))
    assert play(rig, "ddyy") == [2]
    rig.show(4, "webcam_2", blank=True)
    rig.tick(4, still=True)
    rig.see(met=False)
    assert rig.all(Percept)[-1].judged and not rig.all(Percept)[-1].watches


def test_a_presence_may_be_seen_in_the_dark():
    assert play(Rig(watch("a person is in view")), "nd") == [1]


@pytest.mark.parametrize("seconds", ["nydyy", "nynyy"])
def test_an_absence_that_the_next_glance_does_not_bear_out_is_dropped_and_may_open_again(seconds):
    rig = Rig(watch("nobody is in the room"), glance=SCORER, focus=SCORER)
    assert play(rig, seconds) == [1, 3]
    assert [(it.t, it.speak) for it in rig.all(Decision)] == [(2, False), (4, True)]


@pytest.mark.parametrize(
    ("text", "seconds", "opened"),
    [
        ("the door is open", "yyyyyyy", [4]),
        ("the door is open", "yyyynnyyyy", []),
        ("the door is open", "yynyy", [4]),  # someone walks past it
        ("the door is open", "yyy??yyyy", []),
        ("the door is open", "yyy?yyy", [6]),
        ("the door is open", "yyyfyyy", [6]),
        ("the door is open", "yyyffyyyyy", []),
        ("the door is open", "yyybyyyyy", [8]),
        ("nobody is here", "yynyyyyy", [7]),
        ("nobody is alone", "yynyyyyy", [7]),  # counted, as an absence in a polygon is
        ("nobody is here", "yyydyyyyy", [8]),
        ("nobody is here", "yyyyyddyyyyyy", [4]),
    ],
)
def test_only_watched_time_counts_as_lasting(text, seconds, opened):
    assert play(Rig(watch(f"{text} for 4 seconds")), seconds) == opened


def test_a_gap_between_two_glances_starts_the_time_afresh():
    rig = Rig(watch("nobody is here for 4 seconds"))
    play(rig, "yyy")
    rig.show(2.2, blank=True)
    assert play(rig, "yyyyy") == [7]


@pytest.mark.parametrize(("perishable", "alerts"), [(True, 0), (False, 1)])
def test_one_picture_lasts_on_a_screen_and_not_on_a_camera(perishable, alerts):
    rig = Rig(watch("nobody is here for 4 seconds"))
    rig.show(0, perishable=perishable)
    rig.run(9, lambda: (rig.see(met=True), rig.judge()), still=True)
    assert len(rig.all(Utterance)) == alerts


def test_a_rest_saves_calls_and_does_not_delay_what_lasts():
    rig = Rig(watch("the door is open for 20 seconds"))
    assert play(rig, "y" * 30, next_look_s=15) == [20]
    assert rig.times(Role.GLANCE) == [0, 1, 16, 20, 21]


@pytest.mark.parametrize(
    ("tracks", "opened"),
    [("12 12 12 12", [3]), ("12 13 13 13 13", [4]), ("12 23 34 45 56", []), ("12 13 123 12", [3])],
)
def test_a_count_that_lasts_is_of_the_same_ones(tracks, opened):
    rig = Rig(watch("two people are here for 3 seconds"), glance=SCORER, focus=None)
    for t, ids in enumerate(tracks.split()):
        rig.tick(t)
        verdict = Verdict(rig.settings.watches[0].name, True, tracks=tuple(map(int, ids)))
        rig.reply(Role.GLANCE, answer=Answer(sighting=Sighting(verdicts=(verdict,))))
    assert [it.t for it in rig.all(Percept) if it.opened] == opened


def test_an_unsettled_count_is_asked_about_again_on_the_same_picture():
    rig = Rig(watch("two people are here"), glance=SCORER, focus=None)
    rig.show(0)
    for t in range(4):
        rig.tick(t, still=True)
        if Role.GLANCE in rig.waiting:
            verdict = Verdict("two people are here", False, settled=t > 0)
            rig.reply(Role.GLANCE, answer=Answer(sighting=Sighting(verdicts=(verdict,))))
    assert rig.times(Role.GLANCE) == [0, 1]


def test_a_model_that_reads_gets_the_users_words_and_no_taught_watch():
    taught = Watch("the hood is up", plan=Plan("the hood is up", taught=True, examples="1"))
    rig = Rig(taught, watch("nobody is in the room for 5 minutes"))
    rig.tick(0)
    prompt = rig.waiting[Role.GLANCE].prompt
    assert '1. "nobody is in the room for 5 minutes" (its 5 min are timed' in prompt
    assert "hood" not in prompt


def test_speech_is_put_to_a_model_that_reads_though_no_watch_is():
    rig = Rig(Watch("the hood is up", plan=Plan(taught=True, examples="1")), sources=(CAMERA, MIC))
    for t in range(3):
        rig.t = t
        if t == 1:
            rig.tell("mic", Sense.VOICE, '"is the hood up?"')
        rig.tick(t)
        rig.see(escalate=True)
    requests = rig.requests(Role.GLANCE)
    assert [it.context for it in requests] == ["", SPEECH, ""]
    assert "is the hood up?" in requests[1].prompt
    assert [it.t for it in rig.all(Percept) if it.escalate] == [1]


@pytest.mark.parametrize(("doubt", "judged"), [("covered", True), ("frozen", False)])
def test_examples_may_show_that_a_bare_surface_is_no_cover(doubt, judged):
    rig = Rig(Watch("no part is on the belt", plan=Plan(negated=True, taught=True, examples="1")))
    rig.show(0, doubt=doubt)
    rig.tick(0, still=True)
    assert bool(rig.requests(Role.GLANCE)) == judged
