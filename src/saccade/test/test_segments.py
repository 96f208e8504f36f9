import mmap
import os
import sys
import time

import pytest

from saccade.ros.transport import segments


@pytest.fixture
def port(tmp_path, monkeypatch):
    """Not in /dev/shm, where a half-made one would hold up the other tests."""
    monkeypatch.setattr(segments, "SHM", tmp_path)
    return tmp_path / "fastrtps_port7003"


def in_state(number):
    return number.to_bytes(4, sys.byteorder) + bytes(60)


@pytest.mark.parametrize("content", [b"", in_state(0), in_state(1)], ids=["empty", "new", "begun"])
def test_a_half_made_port_is_removed_and_those_who_wait_on_it_are_told(port, content):
    port.write_bytes(content)
    os.utime(port, (0, time.time() - 5))
    with port.open("rb") as waiter:
        segments.sweep()
        assert waiter.read(4) == in_state(3)[:4]
    assert not port.exists()


def test_a_finished_port_is_left(port):
    port.write_bytes(in_state(2))
    os.utime(port, (0, time.time() - 5))
    segments.sweep()
    assert port.read_bytes() == in_state(2)


def mapped(port):
    port.write_bytes(in_state(2))
    with port.open("r+b") as file:
        return mmap.mmap(file.fileno(), 0)


@pytest.mark.parametrize("made_by", ["nobody", "a sender", "its reader"])
def test_a_removed_port_is_lost_unless_its_reader_makes_it_anew(port, monkeypatch, made_by):
    monkeypatch.setattr(segments, "_own_names", lambda: ["fastrtps_0a1b", port.name])
    maps, data_port = [mapped(port)], segments.DataPort()
    assert not any(map(data_port.is_lost, range(5)))
    port.unlink()
    assert not data_port.is_lost(5)
    if made_by == "a sender":
        port.write_bytes(in_state(2))
    elif made_by == "its reader":
        maps.append(mapped(port))
    assert any(map(data_port.is_lost, range(6, 12))) == (made_by != "its reader")


def test_a_port_that_is_being_made_is_waited_for(port, monkeypatch):
    port.write_bytes(b"")
    monkeypatch.setattr(segments, "ABANDONED_AFTER_S", 600)
    monkeypatch.setattr(segments.time, "sleep", lambda _: port.write_bytes(in_state(2)))
    segments.sweep()
    assert port.read_bytes() == in_state(2)
