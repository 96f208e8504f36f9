import os
import socket
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from Xlib import X
from Xlib.display import Display

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import Alive, Picture
from saccade_drivers.sensors.screen import Screen
from saccade_drivers.settings.pictures import PictureSettings
from saccade_drivers.x11.connection import Extension
from testbed.xvfb import xvfb

PATCH = Region(30, 40, 20, 10)


class Painter:
    def __init__(self):
        self.display = Display()
        self.root = self.display.screen().root
        self._pen = self.root.create_gc()

    def paint(self, region, rgb):
        self._pen.change(foreground=rgb)
        self.root.fill_rectangle(self._pen, *region)
        self.display.sync()

    def add_monitor(self, name, region, primary=False):
        """python-xlib cannot encode RandR's SetMonitor, so the request is sent as bytes."""
        outputs = self.root.xrandr_get_screen_resources().outputs if primary else []
        head = struct.pack(
            "=II?xH", self.root.id, self.display.intern_atom(name), primary, len(outputs)
        )
        shape = struct.pack(f"=hhHHII{len(outputs)}I", *region, 100, 100, *outputs)
        Extension(self.display, "RANDR").send(43, head + shape)
        self.display.sync()

    def resize(self, width, height):
        """With its one output off, Xvfb takes any size up to the one that it started with."""
        resources = self.root.xrandr_get_screen_resources()
        self.display.xrandr_set_crtc_config(
            resources.crtcs[0], resources.config_timestamp, 0, 0, X.NONE, 1, []
        )
        self.root.xrandr_set_screen_size(width, height, 100, 100)
        self.display.sync()

    def close(self):
        self.display.close()


@pytest.fixture
def painter(display):
    with closing(Painter()) as painter:
        yield painter


@pytest.fixture
def open_screen():
    with ExitStack() as stack:
        yield lambda argument="", **settings: stack.enter_context(
            closing(Screen(argument, PictureSettings(**settings)))
        )


def until(stream, wanted):
    deadline = time.monotonic() + 30
    for sample in stream:
        if wanted(sample):
            return sample
        assert time.monotonic() < deadline
    raise AssertionError("the stream ended")


def settled(screen):
    stream = screen.stream()
    until(stream, lambda sample: isinstance(sample, Alive))
    return stream


def next_picture(stream):
    return until(stream, lambda sample: isinstance(sample, Picture))


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def shows(region, rgb):
    bgr = list(rgb.to_bytes(3, "little"))
    return lambda sample: isinstance(sample, Picture) and (sample.crop(region) == bgr).all()


def test_the_first_picture_is_the_whole_screen_as_it_is(painter, open_screen):
    stripes = [(Region(row, row, 900, 1), 0x010203 * (row % 80)) for row in range(0, 720, 7)]
    expected = np.zeros((720, 1280, 3), np.uint8)
    for (x, y, width, _), rgb in stripes:
        painter.paint(Region(x, y, width, 1), rgb)
        expected[y, x : x + width] = list(rgb.to_bytes(3, "little"))
    screen = open_screen()
    first = next(screen.stream())
    assert (first.width, first.height, first.changed, first.t) == (1280, 720, None, None)
    assert np.array_equal(first.crop(screen.bounds), expected)


def test_a_still_screen_is_only_alive(display, open_screen):
    stream = settled(open_screen())
    assert [next(stream) for _ in range(3)] == [Alive()] * 3


def test_changed_bounds_the_repaints(painter, open_screen):
    stream = settled(open_screen())
    painter.paint(PATCH, 0xFF0000)
    assert next_picture(stream).changed == PATCH
    painter.paint(Region(100, 200, 10, 10), 0xFF0000)
    painter.paint(Region(300, 50, 5, 5), 0xFF0000)
    assert next_picture(stream).changed == Region(100, 50, 205, 160)


def test_a_repaint_after_the_crop_is_reported_and_leaves_the_crop_alone(painter, open_screen):
    stream = settled(open_screen())
    crops = []
    for blue in range(1, 30):
        painter.paint(PATCH, blue)
        picture = next_picture(stream)
        assert picture.changed == PATCH
        crops.append(picture.crop(PATCH))
    assert [crop[0, 0, 0] for crop in crops] == list(range(1, 30))


def test_a_storm_is_coalesced_and_its_last_repaint_is_seen(painter, open_screen):
    stream = settled(open_screen(screen_max_hz=20))

    def storm():
        for blue in range(2000):
            painter.paint(Region(500, 500, 50, 50), blue)
        painter.paint(PATCH, 0x00FF00)

    started, count = time.monotonic(), 0
    with ThreadPoolExecutor() as pool:
        pool.submit(storm)
        while True:
            picture = next_picture(stream)
            if picture.changed.overlaps(PATCH) and shows(PATCH, 0x00FF00)(picture):
                break
            count += 1
    assert count <= 10 + 20 * (time.monotonic() - started)


def test_threads_crop_at_once_and_ended_ones_leave_no_connection(painter, open_screen):
    painter.paint(PATCH, 0x0000FF)
    screen = open_screen()
    picture = next(screen.stream())
    with ThreadPoolExecutor(4) as pool:
        crops = list(pool.map(picture.crop, [PATCH, screen.bounds] * 10))
    assert all((crop == [255, 0, 0]).all() for crop in crops[::2])
    assert all(np.count_nonzero(crop) == 200 for crop in crops[1::2])

    descriptors = open_files()
    for _ in range(20):
        thread = threading.Thread(target=picture.crop, args=[PATCH])
        thread.start()
        thread.join()
    assert open_files() < descriptors + 10


def test_monitors_count_from_the_primary_and_have_their_own_pixels(painter, open_screen):
    left, right = Region(0, 0, 600, 720), Region(600, 100, 680, 500)
    painter.add_monitor("left", left)
    painter.add_monitor("right", right, primary=True)
    assert open_screen("2").bounds == open_screen(screen_index=2).bounds == left
    assert open_screen("0").bounds == Region(0, 0, 1280, 720)
    primary = open_screen()
    assert primary.bounds == right

    stream = settled(primary)
    painter.paint(PATCH, 0xFFFFFF)
    assert next(stream) == Alive()
    painter.paint(Region(590, 110, 30, 5), 0xFFFFFF)
    picture = next_picture(stream)
    assert picture.changed == Region(0, 10, 20, 5)
    assert shows(picture.changed, 0xFFFFFF)(picture)


@pytest.mark.parametrize("damage", [True, False])
def test_pictures_follow_the_resolution(painter, open_screen, damage):
    painter.resize(320, 200)
    screen = open_screen(screen_damage=damage)
    stream = screen.stream()
    assert next(stream).width == 320

    painter.resize(1280, 720)
    large = until(stream, lambda sample: getattr(sample, "width", 0) == 1280)
    assert (large.changed, screen.bounds) == (None, Region(0, 0, 1280, 720))
    assert large.crop(screen.bounds).shape == (720, 1280, 3)

    painter.resize(640, 480)
    painter.paint(Region(0, 0, 640, 480), 0xFFFFFF)
    stale = large.crop(Region(630, 470, 20, 20))
    assert stale[:10, :10].all()
    assert np.count_nonzero(stale) == 10 * 10 * 3
    assert until(stream, lambda sample: getattr(sample, "width", 0) == 640).height == 480


def test_a_server_without_damage_is_polled(monkeypatch, open_screen, caplog):
    with xvfb(640, 480, "-extension", "DAMAGE") as name:
        monkeypatch.setenv("DISPLAY", name)
        stream = open_screen().stream()
        assert "polled at 60 Hz" in caplog.text
        assert not shows(PATCH, 0xFF0000)(next(stream))
        with closing(Painter()) as painter:
            painter.paint(PATCH, 0xFF0000)
        assert until(stream, shows(PATCH, 0xFF0000)).changed is None


@pytest.mark.parametrize("damage", [True, False])
def test_the_death_of_the_server_raises(monkeypatch, open_screen, damage):
    with xvfb(640, 480) as name:
        monkeypatch.setenv("DISPLAY", name)
        stream = open_screen(screen_damage=damage).stream()
        picture = next(stream)
    with pytest.raises(Unavailable, match=f"lost the X display {name}"):
        until(stream, lambda _: False)
    with pytest.raises(Unavailable, match="cannot read the X display"):
        picture.crop(PATCH)


@pytest.mark.parametrize(
    ("argument", "message"),
    [("2", r"no monitor 2: choose screen:1 \(1280x720\)"), ("left", "needs a monitor number")],
)
def test_a_bad_monitor_is_refused(display, open_screen, argument, message):
    with pytest.raises(BadInput, match=message):
        open_screen(argument)


def test_no_display_names_the_fix(monkeypatch, open_screen):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(Unavailable, match="set DISPLAY"):
        open_screen()


def test_an_unreachable_display_names_the_fix(monkeypatch, open_screen):
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # never listens, so a connection is refused
        for name in [f"127.0.0.1:{reserved.getsockname()[1] - 6000}", "nonsense"]:
            monkeypatch.setenv("DISPLAY", name)
            with pytest.raises(Unavailable, match=f'cannot open the X display "{name}".*DISPLAY'):
                open_screen()


def test_an_empty_authority_file_prints_nothing_to_stdout(display, tmp_path):
    (tmp_path / "authority").touch()
    script = (
        "from saccade_drivers.sensors.screen import PictureSettings, Screen\n"
        "next(Screen('', PictureSettings()).stream())"
    )
    environment = os.environ | {"XAUTHORITY": str(tmp_path / "authority")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b""
