import os
import signal
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import reflex
from benchmarks.reflex import BASELINES, compete, judge
from benchmarks.reflex_contestants import baseline
from benchmarks.reflex_window import FlashWindow
from benchmarks.report import Timing
from saccade_core.errors import Unavailable

PATIENT = {script: replace(lane, patience_s=20, rest_s=0.3) for script, lane in BASELINES.items()}


@pytest.fixture
def stage(display):
    with closing(FlashWindow(display)) as stage:
        yield stage


def test_only_the_script_whose_turn_it_is_answers_and_only_with_its_key(display, stage, tmp_path):
    lane = PATIENT["damage"]
    with baseline("damage", lane, display, tmp_path) as script:
        assert stage.flash(lane.patch, lane.key, 0.3) is None
        stage.clear(lane.patch)
        with script.turn():
            stage.rest(1)
            assert stage.flash(lane.patch, lane.key, 20) > 0
            stage.clear(lane.patch)
            stage.rest(1)
            assert stage.flash(lane.patch, "z", 1) is None
    assert stage.stray_keys == 1
    assert not Path("/proc", str(script.process.pid)).exists()


def test_a_script_that_answers_nothing_misses_every_flash(display, stage, tmp_path):
    with ExitStack() as stack:
        poll, damage = (
            stack.enter_context(baseline(script, PATIENT[script], display, tmp_path))
            for script in ("poll", "damage")
        )
        elsewhere = replace(damage.lane, patch=reflex.PRODUCT.patch, patience_s=0.05, rest_s=0.01)
        hits, misses = compete(stage, [poll, replace(damage, lane=elsewhere)], 3)
    assert (len(hits.samples_ms), hits.missed) == (3, 0)
    assert (misses.samples_ms, misses.missed) == ([], 3)


def test_a_contestant_that_dies_ends_the_benchmark(display, stage, tmp_path):
    lane = replace(BASELINES["poll"], patience_s=0.05)
    with baseline("poll", lane, display, tmp_path) as script:
        os.kill(script.process.pid, signal.SIGKILL)
        with pytest.raises(Unavailable, match="polling script ended with status -9"):
            compete(stage, [script], 1)


@pytest.mark.parametrize(
    ("samples_ms", "missed", "met"),
    [
        ([2.5, 2.5, 8.5], 0, [True, True, True]),
        ([2.6, 2.6, 8.5], 0, [False, True, True]),
        ([2, 2, 8.6], 0, [True, False, True]),
        ([2, 2], 1, [True, True, False]),
        ([], 3, [False, False, False]),
    ],
)
def test_each_target_can_fail(samples_ms, missed, met):
    targets = judge(Timing("graph", samples_ms, missed), Timing("polling", [2, 10, 17]), 3)
    assert [target.met for target in targets] == met


def test_the_whole_benchmark_times_every_contestant_and_keeps_the_bag(tmp_path, monkeypatch):
    # It gets one flash, and on a loaded machine needs long to see the patch clear before it.
    slowest = replace(BASELINES["pyautogui"], patience_s=20, rest_s=1.5)
    monkeypatch.setitem(BASELINES, "pyautogui", slowest)
    report = reflex.run(flashes=4, home=tmp_path)
    assert [len(timing.samples_ms) + timing.missed for timing in report.timings] == [4, 4, 4, 1]
    assert all(timing.samples_ms for timing in report.timings)
    [bag] = (tmp_path / "bags").iterdir()
    assert f"Recorded in {bag}" in report.notes
