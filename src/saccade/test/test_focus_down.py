"""No incident is lost, or told twice, because Focus is down."""

import os
from dataclasses import replace

import pytest

from saccade.home.unjudged_files import FOLDER, UnjudgedFiles
from saccade_core.attention.events import Decision, Percept, Role, Today, Utterance
from saccade_core.attention.focus import CANNOT_KEEP, MAX_WAITING
from saccade_core.carryover import Carryover
from saccade_core.senses.events import Sense
from saccade_drivers.speakers import Alert
from testbed.attending import CAMERA, HOSTED, MIC, PERSON, READER, Rig

FOCUS = Role.FOCUS
UNCONFIRMED = "Unconfirmed: a person is in view."


def fail(rig, **fields):
    if FOCUS in rig.waiting:
        rig.reply(FOCUS, error="500", **fields)


DOWN = {
    "it fails": fail,
    "it hangs": lambda rig: None,
    "it wants a pause": lambda rig: fail(rig, retry_after_s=3000),
    "it is over its cap": lambda rig: (rig.feed(Today(spent_tokens=10)), fail(rig)),
}


def visited(down=fail, until=10, **options):
    """For a moment at 1.5 s, while Focus is down."""
    rig = Rig(PERSON, **{"focus": replace(READER, daily_tokens=10)} | options)
    rig.tell("mic", Sense.VOICE, '"hello"', sound=b"\xff\0")
    rig.run(until, lambda: (rig.see(1 < rig.t < 3), down(rig)))
    return rig


@pytest.mark.parametrize("down", DOWN)
def test_after_a_minute_an_incident_that_has_ended_is_told_once_as_unconfirmed(down):
    rig = visited(DOWN[down], until=100)
    rig.feed(Today())
    rig.run(200, lambda: (rig.see(), rig.judge()))
    ((said,), (decision,)) = rig.all(Utterance), rig.all(Decision)
    assert (said.text, said.watch, said.snapshot) == (UNCONFIRMED, PERSON.name, b"webcam@1.5")
    assert 60 <= said.t <= 61.5 and decision.unconfirmed and Alert.of(said).unconfirmed
    assert not rig.focus.unjudged()


def test_once_focus_has_been_down_for_a_minute_a_new_incident_waits_for_one_try_only():
    rig = visited(until=100)
    rig.run(110, lambda: (rig.see(met=True), fail(rig)))
    assert [it.t for it in rig.all(Utterance)] == [61.5, 100.5]


def test_an_incident_that_finds_the_queue_full_is_told_too():
    rig = Rig(PERSON, interval_s=0, patience_s=600)
    rig.run(1.5 * (MAX_WAITING + 3), lambda: rig.see(rig.t % 1.5 == 0.5))
    assert (len(rig.all(Utterance)), len(rig.focus.unjudged())) == (2, MAX_WAITING + 1)


def test_an_incident_whose_pictures_a_restarted_focus_never_got_is_told_at_once():
    (percept,) = (it for it in visited().all(Percept) if it.opened)
    successor = Rig(PERSON)
    successor.show(30)
    successor.feed(percept)
    assert [it.text for it in successor.all(Utterance)] == [UNCONFIRMED]


def kept(rig, home):
    rig.tick(rig.t, last=True)
    fail(rig)
    UnjudgedFiles(home, "first", pytest.fail).keep(rig.focus.unjudged(), rig.t)
    return UnjudgedFiles(home, "second", pytest.fail).restore(0.0)


@pytest.mark.parametrize("down", DOWN)
def test_the_next_run_judges_it_on_its_own_pictures_and_lines(down, tmp_path):
    first, second = visited(DOWN[down], sources=(CAMERA, MIC)), Rig()
    (incident,) = kept(first, tmp_path)
    second.feed(incident)
    request = second.waiting[FOCUS]
    assert request.images[-1] == b"webcam@1.5" and '"hello"' in request.prompt
    second.judge()
    assert [it.text for it in second.all(Utterance)] == [
        f"Seen at {incident.seen_at}: Someone is here."
    ]
    assert incident.seen_at and not first.all(Utterance) and not second.focus.unjudged()


def test_a_hosted_focus_of_a_later_run_is_not_shown_what_was_local_only(tmp_path):
    first, second = visited(sources=(replace(CAMERA, local_only=True),)), Rig(focus=HOSTED)
    second.feed(*kept(first, tmp_path))
    (said,) = second.all(Utterance)
    assert said.unconfirmed and said.local_only and not second.requests(FOCUS)


def test_what_cannot_be_kept_is_told_at_the_end(tmp_path):
    (tmp_path / "tmp").write_text("in the way")
    rig, warnings = visited(), []
    files = UnjudgedFiles(tmp_path, "run", warnings.append)
    files.keep(rig.focus.unjudged(), rig.t)
    assert not files.has_all and "cannot be written" in warnings[0]
    rig.focus.step(Carryover.of({CANNOT_KEEP: 1}))
    rig.tick(11, last=True)
    fail(rig)
    assert [it.text for it in rig.all(Utterance)] == [UNCONFIRMED]


def test_a_file_of_a_newer_format_is_set_aside_and_named(tmp_path):
    kept(visited(), tmp_path)
    (path,) = (tmp_path / FOLDER).iterdir()
    path.write_text(path.read_text().replace('"version":1', '"version":2'))
    warnings = []
    assert UnjudgedFiles(tmp_path, "later", warnings.append).restore(0.0) == []
    assert path.with_suffix(".unreadable").exists() and "newer format" in warnings[0]


WATCHING = ("run", "--sensor", "stub", "--watch", "red", "--glance", "stub", "--reflect", "off")
NO_SIGNALS = {"SACCADE_SIGNALS": "off"}


def test_incidents_outlive_a_killed_node_and_the_run_and_are_told_once(saccade, provider):
    def start(*words):
        return saccade(*WATCHING, *words, environment=os.environ | NO_SIGNALS)

    def opened():
        return [it for it in first.events("percept") if it["escalate"]]

    provider.fault = "500"
    first = start("--focus", "ollama").ready()
    first.until(lambda: any(saccade.home.glob("tmp/incidents/*.json")), 120)
    first.node("focus").kill()
    failed = len(provider.requests)
    first.until(lambda: len(provider.requests) > failed + 1, 120)
    first.interrupt()
    assert opened()

    second = start("--focus", "stub", "--lockstep", "--duration", "1", "--compact").finish()
    assert len(first.texts("utterance") + second.texts("utterance")) == len(opened())
    assert not any((saccade.home / FOLDER).iterdir())
    saccade.replays(second)


def test_an_unconfirmed_alert_is_marked_in_the_log_and_by_why(saccade, provider):
    provider.fault = "500"
    slow = NO_SIGNALS | {"SACCADE_CAPTURE_FPS": "1"}
    words = ("--focus", "ollama", "--lockstep", "--duration", "65", "--compact")
    run = saccade(*WATCHING, *words, environment=os.environ | slow).finish()
    first = run.events("utterance")[0]
    assert (first["t"], first["text"], first["unconfirmed"]) == (63, "Unconfirmed: red.", True)
    assert "Unconfirmed: red." in run.out
    assert "on Glance's word" in saccade("why", run.bag, "63").finish().out
    saccade.replays(run)
