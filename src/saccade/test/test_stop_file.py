"""The stop file and the file of what is held, on disks that fail, and requests that come late."""

import errno
import json
import os
import subprocess
import sys
import time

import pytest

from saccade.home import stop_file
from saccade.home.stop_file import StopFile
from saccade.nodes.actuator import held_file
from saccade.nodes.actuator.stop_latch import REWRITE_PERIOD_S, STALLED_AFTER_S, StopLatch
from saccade_core.effects import Bend, Button, Call, Control, Drive, Key, Note, PadAxis, PadButton
from saccade_core.errors import BadInput


@pytest.fixture
def stop(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setattr(stop_file, "IN_MEMORY", tmp_path / "shm")
    return StopFile(tmp_path / "home")


def refuse(monkeypatch, call, code, under):
    """A failing disk, faked at the system call: the tests' user may be root, or may not mount."""
    real = getattr(os, call)

    def failing(path, *rest, **options):
        if os.fsdecode(path).startswith(str(under)):
            raise OSError(code, os.strerror(code))
        return real(path, *rest, **options)

    monkeypatch.setattr(os, call, failing)


def test_the_stop_is_versioned_and_names_who_asked_first(stop):
    assert not stop.is_set
    assert stop.set("the hotkey") == stop.set("the page") == ""
    assert json.loads(stop.path.read_text())["version"] == 1
    assert stop.is_set and stop.account.startswith("stopped by the hotkey at 2")
    stop.clear()
    assert not stop.is_set


@pytest.mark.parametrize("content", [b"", b'{"vers', b"[]", b"\xff", b'{"version": 2}'])
def test_any_content_is_a_stop(stop, content):
    stop.path.write_bytes(content)
    assert stop.is_set and stop.account == "stopped"


def test_a_home_that_cannot_be_read_is_stopped(stop, monkeypatch):
    refuse(monkeypatch, "lstat", errno.EIO, stop.path)
    assert stop.is_set
    with pytest.raises(BadInput, match="the stop stays"):
        stop.clear()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_home_that_takes_no_file_is_stopped_in_memory_until_it_does(stop, code):
    warnings = []
    latch = StopLatch(stop, warnings.append)
    with pytest.MonkeyPatch.context() as patch:
        refuse(patch, "open", code, stop.path)
        assert "a reboot would clear it" in latch.set("the service")
    assert warnings and StopFile(stop.path.parent).is_set and not stop.path.exists()
    latch.poll(time.monotonic() + REWRITE_PERIOD_S)
    assert stop.path.exists()
    latch.clear(time.time())
    latch.poll(time.monotonic() + 3 * REWRITE_PERIOD_S)
    assert not stop.is_set


def test_a_stop_that_can_be_kept_nowhere_says_so(stop, tmp_path, monkeypatch):
    refuse(monkeypatch, "open", errno.EROFS, tmp_path)
    with pytest.raises(BadInput, match="Read-only file system"):
        stop.set("the service")


def test_a_request_from_before_the_latest_stop_clears_nothing(stop):
    latch = StopLatch(stop, print)
    stop.set("the page")
    os.utime(stop.path, (0, time.time() - 9))
    stop.set("the page")
    with pytest.raises(BadInput, match="after this request"):
        latch.clear(time.time() - 5)
    assert stop.is_set


@pytest.mark.parametrize("skew_s", [-3600, 3600])
def test_a_wrong_clock_can_clear_a_stop_but_not_from_the_queue_of_a_hang(stop, skew_s, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    latch = StopLatch(stop, print)
    stop.set("the page")
    os.utime(stop.path, (0, time.time() + 0.01))
    now[0] += 2 * STALLED_AFTER_S
    with pytest.raises(BadInput, match="after this request"):
        latch.clear(time.time() + skew_s)
    now[0] += STALLED_AFTER_S
    latch.clear(time.time() + skew_s)
    assert not stop.is_set


def test_what_is_held_is_left_behind_only_by_the_dead(tmp_path):
    (tmp_path / "tmp").mkdir()
    releases = (
        *(Key("ñ", False), Button("left", False), PadButton("a", False), PadAxis("lx", 0.0)),
        *(Note("synth", 60, 0), Bend("", 8192), Control("", 64, 0), Drive("/v"), Call("dock", 3)),
    )
    held_file.HeldFile(tmp_path, "living").hold(releases)
    program = (
        "from pathlib import Path; from saccade_core.effects import *\n"
        "from saccade.nodes.actuator.held_file import HeldFile\n"
        f"file = HeldFile(Path({str(tmp_path)!r}), 'dead')\n"
        f"file.hold({releases * 2!r}); file.hold({releases!r})"
    )
    subprocess.run([sys.executable, "-P", "-c", program], check=True)
    assert [held for _, held in held_file.left_behind(tmp_path)] == [
        held_file.HeldRecord("dead", releases)
    ]


def test_the_guardian_knows_what_is_held_on_a_full_disk(tmp_path, monkeypatch):
    refuse(monkeypatch, "open", errno.ENOSPC, tmp_path)
    (tmp_path / "tmp").mkdir()
    file = held_file.HeldFile(tmp_path, "life")
    file.hold([Key("w", False)])
    assert held_file.read(file.open_for_reading()).releases == (Key("w", False),)
