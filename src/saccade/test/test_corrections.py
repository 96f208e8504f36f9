"""Corrections: what they add to a home, that all of it can be undone, and that kills lose none."""

import itertools
import json
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest

import testbed
from saccade.evaluation import labels
from saccade.history import correction_files, database
from saccade.history.correcting import mark_missed, mark_wrong, undo
from saccade.history.entries import EntryKind, Filter
from saccade.history.index import History
from saccade.home import examples, files
from saccade.home.examples import Example, Examples
from saccade_core.attention.events import Frame
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_core.senses.events import Sense, Signal
from testbed.large_home import CAMERA, DatedRun, picture

START_S = 1_773_478_800
DOOR = "the door is open"
FRAME = Frame(31.0, "webcam", Region(0, 0, 320, 180), "", picture(3))


@pytest.fixture(autouse=True)
def no_editor_is_saving(monkeypatch):
    monkeypatch.setattr(files, "AT_REST_S", 0)


def record(home, camera=CAMERA):
    """Its history, its run, and two alerts on the very same picture."""
    run = DatedRun(home, START_S, sources=(camera,))
    alerts = [run.alert(t, DOOR, picture(1), "The door\nis open.") for t in (10.0, 20.0)]
    run.stay_quiet(25.0, DOOR).fire(26.0, "stuck")
    run.end()
    return History(home), run.id, *alerts


def traces(home):
    """All that a correction may leave, but for an example's emptied index."""
    folders = ("cases", "memory", "examples", "corrections")
    paths = (it for name in folders for it in (home / name).rglob("[!.]*") if it.is_file())
    found = {str(it.relative_to(home)): it.read_bytes() for it in paths}
    return {name: data for name, data in found.items() if b'"examples": []' not in data}


def test_they_are_listed_after_a_restart_and_undone_wholly(tmp_path):
    history, run, alert, _ = record(tmp_path)
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/feedback.md").write_text("My own notes\n")
    before = traces(tmp_path)
    wrong = mark_wrong(history, alert, 'a "poster"\nof one').correction
    missed = mark_missed(history, run, 31.0, DOOR, frame=FRAME).correction
    cases = labels.read(tmp_path / "cases/feedback.jsonl").cases
    assert [(it.expected, it.image.read_bytes()) for it in cases] == [
        (False, picture(1)),
        (True, picture(3)),
    ]
    assert [it.met for it in Examples(tmp_path, DOOR).read()] == [False, True]
    assert "poster" in (tmp_path / "memory/feedback.md").read_text()

    shutil.rmtree(tmp_path / "bags")
    (tmp_path / "history.sqlite").unlink()
    (history := History(tmp_path)).update()
    assert history.entry(alert).correction == wrong
    (row,) = history.entries(Filter(kinds=(EntryKind.CORRECTION,), watches=(DOOR,)))
    assert (row.correction, row.unix_ns) == (missed, (START_S + 31) * 10**9)
    assert history.picture(row) == picture(3)
    for it in history.corrections(run=run):
        undo(history, it.id)
    assert (traces(tmp_path), history.corrections()) == (before, [])
    assert mark_wrong(history, alert).correction.taught  # on the picture that outlived its bag


def test_what_cannot_be_marked_is_refused_and_leaves_nothing(tmp_path):
    history, run, alert, _ = record(tmp_path)
    mark_wrong(history, alert)
    fired, quiet = history.entries(limit=2)
    before = traces(tmp_path)
    refusals = {
        "already": lambda: mark_wrong(history, alert),
        "only what a model": lambda: mark_wrong(history, fired.id),
        "picture": lambda: mark_wrong(history, quiet.id),
        "no watch": lambda: mark_missed(history, run, 1.0, "a cat", frame=FRAME),
        "no moment": lambda: mark_missed(history, run, 1.0),
        "no correction": lambda: undo(history, "../watches"),
    }
    for cause, attempt in refusals.items():
        with pytest.raises(BadInput, match=cause):
            attempt()
    assert traces(tmp_path) == before
    assert mark_wrong(history, quiet.id, picture=picture(25)).correction.should_alert


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_undoing_gives_a_picture_back_the_label_that_it_was_taught_with(tmp_path, order):
    history, _, *alerts = record(tmp_path)
    taught = Example(id=examples.id_of(picture(1), None), met=True, origin="open.jpg")
    Examples(tmp_path, DOOR).add([(taught, picture(1))])
    before = traces(tmp_path)
    marks = [mark_wrong(history, it).correction for it in alerts]
    undo(history, marks[order[0]].id)
    assert [it.met for it in Examples(tmp_path, DOOR).read()] == [False]
    assert labels.read(tmp_path / "cases/feedback.jsonl").cases[0].image.exists()
    assert DOOR in (tmp_path / "memory/feedback.md").read_text()
    undo(history, marks[order[1]].id)
    assert traces(tmp_path) == before


@pytest.mark.parametrize("at_the_time", [True, False])
def test_nothing_of_a_local_only_sensor_reaches_memory_or_the_shared_cases(tmp_path, at_the_time):
    history, run, alert, _ = record(tmp_path, replace(CAMERA, local_only=at_the_time))
    DatedRun(tmp_path, START_S + 99, sources=(replace(CAMERA, local_only=not at_the_time),)).end()
    history.update()
    mark_wrong(history, alert)
    line = Signal(3.0, "a secret", 2, "mic", Sense.VOICE, local_only=True)
    mark_missed(history, run, 3.0, lines=[line])
    assert [it.name for it in tmp_path.glob("cases/*.jsonl")] == ["local-only.jsonl"]
    notes = (tmp_path / "memory/feedback.md").read_text()
    assert "It read" not in notes
    assert "secret" not in notes


def test_old_cases_go_but_not_their_words_nor_one_that_a_person_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(correction_files, "MOST_CASES", 1)
    history, run, first, second = record(tmp_path)
    path = tmp_path / "cases/feedback.jsonl"
    mark_wrong(history, first, "one")
    path.write_text(path.read_text().replace('"one"', '"mended"') + '{"name": "mine"}\n')
    mark_wrong(history, second, "two")
    mark_missed(history, run, 31.0, DOOR, "three", FRAME)
    comments = [json.loads(it).get("comment") for it in path.read_text().splitlines()]
    assert comments == ["mended", None, "three"]
    assert [it.comment for it in history.corrections()] == ["three", "two", "one"]


def test_a_case_that_a_person_reworded_or_copied_stays_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(correction_files, "MOST_CASES", 1)
    history, run, first, second = record(tmp_path)
    path, mine = tmp_path / "cases/feedback.jsonl", tmp_path / "cases/mine.jsonl"
    mark_missed(history, run, 31.0, DOOR, frame=FRAME)
    shutil.copy(path, mine)
    mark_wrong(history, first)
    assert labels.read(mine).cases[0].image.read_bytes() == FRAME.image
    path.write_text(path.read_text().replace(DOOR, "the door is ajar"))
    mark_wrong(history, second)
    assert len(labels.read(path).cases) == 2
    assert len(history.corrections()) == 3


def test_those_of_the_first_release_are_listed_and_can_be_undone(tmp_path):
    shutil.copytree(Path(testbed.__file__).with_name("regression"), tmp_path / "bags/old")
    run, about = "20261225-082508-06ab97", '"watch": "the lamp is red", "image": "pictures/a.jpg"'
    for folder in ("cases/pictures", "memory"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "cases/pictures/a.jpg").write_bytes(picture(1))
    (tmp_path / "cases/feedback.jsonl").write_text(
        f'{{"name": "wrong at 4.0 s of {run}", "comment": "orange", {about}}}\n'
        f'{{"name": "missed at 11.0 s of {run}", "comment": "", {about}}}\n'
    )
    note = '- 2026-12-25 08:26: the user says an alert for the watch "the lamp is red"'
    (tmp_path / "memory/feedback.md").write_text(
        f'{note} was wrong. It read "Red.". Their words: "orange"\n{note} should have been given.\n'
    )
    (history := History(tmp_path)).update()
    missed, alert = history.entries(Filter(kinds=(EntryKind.INCIDENT, EntryKind.CORRECTION)))
    assert (alert.correction.comment, missed.t, history.picture(missed)) == (
        "orange",
        11,
        picture(1),
    )
    undo(history, alert.correction.id)
    assert "orange" not in str(traces(tmp_path))
    undo(history, missed.id)
    assert traces(tmp_path) == {}


def killed(at, work):
    """Whether a process that does the `work` came to its write of that number, and died there."""
    if not (child := os.fork()):
        writes = itertools.count()

        def fatal(write):
            def instead(*arguments, **options):
                if next(writes) == at:
                    os.kill(os.getpid(), signal.SIGKILL)
                return write(*arguments, **options)

            return instead

        try:
            os.replace, os.unlink, os.fsync = map(fatal, (os.replace, os.unlink, lambda file: None))
            database.put_entry, database.revise = fatal(database.put_entry), fatal(database.revise)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_write_leaves_each_correction_whole_or_absent(tmp_path, monkeypatch):
    def outcome(home):
        (history := History(home)).update()
        marks = len(history.corrections())
        assert history.count() == 5
        assert len((home / "cases/feedback.jsonl").read_text().splitlines()) == marks
        assert len((home / "memory/feedback.md").read_text().splitlines()) == marks
        assert len(Examples(home, DOOR).read()) == marks
        assert history.entry(first).correction.comment == "earlier"
        return marks

    def outcomes(start, work):
        for at in itertools.count():
            home = shutil.copytree(start, tmp_path / f"{start.name}-{at}")
            died = killed(at, lambda home=home: work(History(home)))
            yield outcome(home)
            if not died:
                return

    monkeypatch.setattr(os, "fsync", lambda file: None)  # a kill loses nothing that it would save
    history, _, first, _ = record(one := tmp_path / "one")
    mark_wrong(history, first, "earlier")
    quiet = history.entries(Filter(kinds=(EntryKind.QUIET,)))[0].id
    adding = list(outcomes(one, lambda it: mark_wrong(it, quiet, "new", picture(25))))
    two = shutil.copytree(one, tmp_path / "two")
    new = mark_wrong(History(two), quiet, "new", picture(25)).correction.id
    undoing = list(outcomes(two, lambda it: undo(it, new)))
    assert adding == sorted(adding)
    assert undoing == sorted(undoing, reverse=True)
    assert min(adding.count(2), undoing.count(1)) > 10
    assert (adding[0], undoing[0]) == (1, 2)
    (one / "history.sqlite").unlink()
    shutil.rmtree(one / "history")
    assert set(outcomes(one.rename(tmp_path / "unindexed"), History.update)) == {1}
