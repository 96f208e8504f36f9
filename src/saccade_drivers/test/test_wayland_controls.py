"""On headless sway. It has no /dev/input, so the kernel's keyboards are faked, at evdev."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import evdev
import pytest
from evdev import ecodes
from PIL import Image

from saccade_core.effects import Key, MoveTo
from saccade_core.errors import Unavailable
from saccade_drivers.effectors.desktop import Desktop
from saccade_drivers.sensors.app import ActiveWindow
from saccade_drivers.sensors.clipboard import Clipboard
from saccade_drivers.sensors.key import Keys
from saccade_drivers.sensors.mouse import Mouse
from saccade_drivers.sensors.system import System
from saccade_drivers.settings.controls import ControlSettings
from saccade_drivers.settings.privacy import PrivacySettings
from saccade_drivers.wayland import key_devices
from saccade_drivers.x11.human import HumanInput
from testbed.actuation import Rig
from testbed.desktop import TextField, eventually
from testbed.states import following
from testbed.sway import sway, swaymsg

_ACTIVITY = re.compile(r"State:\t.|ctxt_switches:.*")


@pytest.fixture(scope="module")
def compositor():
    for program, package in (("wtype", "wtype"), ("wl-copy", "wl-clipboard")):
        if not shutil.which(program):
            pytest.skip(f"{program} is missing: sudo apt-get install {package}")
    with sway() as environment:
        yield environment


@pytest.fixture(autouse=True)
def session(compositor, monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    for name, value in compositor.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(key_devices, "DEVICES", tmp_path)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def entry(compositor):
    """A GTK text field that has the focus."""
    env = os.environ | {
        "GDK_BACKEND": "wayland",
        "GTK_IM_MODULE": "gtk-im-context-simple",
        "LC_ALL": "C.UTF-8",
        "NO_AT_BRIDGE": "1",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }
    with running("zenity", "--entry", env=env, stdout=subprocess.PIPE, encoding="utf-8") as zenity:
        eventually(lambda: f'"pid": {zenity.pid},' in swaymsg(compositor, "-t", "get_tree"))
        yield TextField(zenity)


def is_idle(process):
    """Asleep, and not run at all for a while, or gone."""
    if process.poll() is not None:
        return True
    status = Path(f"/proc/{process.pid}/status")
    before = _ACTIVITY.findall(status.read_text())
    time.sleep(0.05)
    return "State:\tS" in before and before == _ACTIVITY.findall(status.read_text())


def perform(agent, field, clx):
    """A key stays down until the program has seen it: one that lags can miss a shortcut."""
    rig = Rig()
    rig.submit(clx)
    rig.wait(60)
    for effect in rig.all():
        agent.apply(effect)
        if isinstance(effect, Key) and effect.down:
            eventually(lambda: is_idle(field.process))


def test_text_chords_and_held_modifiers_reach_a_program(compositor):
    with closing(Desktop(ControlSettings())) as agent, entry(compositor) as field:
        perform(agent, field, 'k "no"; k c-a; k "-Hé €日"; k d:shift; k a; k "b"; k u:shift; k c')
        perform(agent, field, "k left; k Z; k ret")
        assert field.text() == "-Hé €日AbZc"


def test_a_key_is_held_until_its_process_is_killed(compositor):
    script = """
import signal
from saccade_core.effects import Key
from saccade_drivers.effectors.desktop import Desktop
agent = Desktop(None)
agent.apply(Key("w", True))
print(flush=True)
signal.pause()
"""

    def keyboards():
        return swaymsg(compositor, "-t", "get_inputs").count('"type": "keyboard"')

    with closing(Desktop(ControlSettings())) as guardian, entry(compositor) as field:
        with running(sys.executable, "-c", script, stdout=subprocess.PIPE) as actuator:
            actuator.stdout.readline()
            assert keyboards() == 3
            actuator.send_signal(signal.SIGKILL)
        eventually(lambda: keyboards() == 1)
        perform(guardian, field, 'k u:w; k "."; k ret')
        assert re.fullmatch(r"w+\.", field.text())
    eventually(lambda: keyboards() == 0)


def test_copied_text_and_images_are_reported(tmp_path):
    file = io.BytesIO()
    Image.new("RGB", (800, 600), "red").save(file, "PNG", compress_level=0)
    with following(Clipboard("", PrivacySettings())) as seen:
        for kind, data, answer in (
            ("text/plain", "Café\n".encode(), r'text "Café\n"'),
            ("image/png", file.getvalue(), "image 800x600"),
            ("x-kde-passwordManagerHint", b"secret", "withheld"),
        ):
            with running("wl-copy", "--foreground", "--type", kind, stdin=subprocess.PIPE) as owner:
                owner.stdin.write(data)
                owner.stdin.close()
                eventually(lambda answer=answer: seen.answer() == answer or seen.error)
    assert seen.replayed("on") == [r'text "Café\n"', "image 800x600"]


def test_a_frozen_owner_does_not_keep_the_next_copy_from_being_read():
    with running("wl-copy", "--foreground", "frozen") as owner:
        eventually(lambda: subprocess.run("wl-paste", capture_output=True, check=False).stdout)
        owner.send_signal(signal.SIGSTOP)
        with following(Clipboard("", PrivacySettings())) as seen:
            assert seen.answer() == "unreadable"
            with running("wl-copy", "--foreground", "next"):
                eventually(lambda: seen.answer() == 'text "next"')


def test_the_display_is_told():
    with following(System("", ControlSettings())) as seen:
        assert "display=1280x720" in seen.answer()


def test_what_cannot_work_says_so(caplog):
    for sensor, settings, words in (
        (Mouse, ControlSettings(), "follow the pointer"),
        (ActiveWindow, PrivacySettings(), "see the active window"),
        (Keys, PrivacySettings(), "usermod -aG input"),
        (Keys, PrivacySettings(excluded_windows=["vault"]), "excluded_windows"),
        (Clipboard, PrivacySettings(excluded_windows=["vault"]), "excluded_windows"),
    ):
        with pytest.raises(Unavailable, match=words):
            sensor("", settings)
    HumanInput().close()
    assert "no stop hotkey, and no pause" in caplog.text
    with closing(Desktop(ControlSettings())) as agent:
        assert "cannot move or click" in caplog.text
        with pytest.raises(Unavailable, match="cannot move or click"):
            agent.apply(MoveTo(1, 1))


def test_a_missing_compositor_or_tool_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", "absent")
    for path, fix in ((os.defpath, "use a wlroots"), (str(tmp_path), "apt-get install")):
        monkeypatch.setenv("PATH", path)
        with pytest.raises(Unavailable, match=fix):
            Desktop(ControlSettings())
        with (
            pytest.raises(Unavailable, match=fix),
            closing(Clipboard("", PrivacySettings())) as clipboard,
        ):
            list(islice(clipboard.stream(), 300))  # a slow machine learns of it after opening


class KernelKeyboard:
    """evdev's own reader, on a pipe."""

    def __init__(self):
        self.fd, self._writer = os.pipe()

    def read(self):
        return evdev.eventio.EventIO.read(self)

    def tap(self, *names):
        codes = [ecodes.ecodes[f"KEY_{name}"] for name in names]
        for code, value in [*((c, 1) for c in codes), *((c, 0) for c in reversed(codes))]:
            evdev._uinput.write(self._writer, ecodes.EV_KEY, code, value)

    def capabilities(self):
        return {ecodes.EV_KEY: [ecodes.KEY_SPACE]}

    def leds(self):
        return []

    active_keys = leds

    def close(self):
        os.close(self.fd)
        os.close(self._writer)


@pytest.fixture
def keyboard(monkeypatch, tmp_path):
    device = KernelKeyboard()
    (tmp_path / "event3").touch()
    monkeypatch.setattr(evdev, "InputDevice", lambda path: device)
    monkeypatch.setenv("XKB_DEFAULT_LAYOUT", "de")
    return device


def test_a_persons_keys_are_read_from_the_kernel_in_their_layout(keyboard):
    with following(Keys("", PrivacySettings())) as seen:
        for chord in ("LEFTSHIFT Y", "RIGHTALT Q", "EQUAL", "E", "LEFTCTRL S"):
            keyboard.tap(*chord.split())
        seen.wait_for(17)
    assert seen.replayed("cooked") == ['k "Z@é"', "k c-s"]
    assert seen.replayed("event") == ["k c-s"]
    assert {"c-s"} in seen.held("c-s")


def test_the_hotkey_works_where_the_kernels_keyboards_can_be_read(keyboard):
    with closing(HumanInput("c-a-esc")) as human:
        keyboard.tap("LEFTCTRL", "LEFTALT", "ESC")
        events = human.events()
        assert [next(events) for _ in range(3)] == ["input", "input", "hotkey"]
