import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from Xlib import XK, X

from saccade_core.clx import KEY_NAMES
from saccade_core.effects import Button, Key, MoveBy, MoveTo, Scroll, Type
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.effectors.desktop import Desktop
from saccade_drivers.settings.controls import ControlSettings
from saccade_drivers.x11 import spare_keys
from saccade_drivers.x11.connection import connect, events_within
from testbed.desktop import (
    Person,
    buttons_down,
    eventually,
    keys_down,
    set_layout,
    text_field,
    window_manager,
)
from testbed.xvfb import xvfb

MIXED = "Zy qa@1!<(~^`é ñ € 日本 Жж ß😀"
KEYSYM_NAMES = {
    "ret": "Return",
    "esc": "Escape",
    "tab": "Tab",
    "space": "space",
    "bksp": "BackSpace",
    "del": "Delete",
    "ins": "Insert",
    "pgup": "Prior",
    "pgdn": "Next",
    "caps": "Caps_Lock",
    "prtsc": "Print",
    "ctrl": "Control_L",
    "shift": "Shift_L",
    "alt": "Alt_L",
    "super": "Super_L",
}


@pytest.fixture
def desktop(display):
    with closing(Desktop(ControlSettings())) as opened:
        yield opened


@pytest.fixture
def window(display):
    """A connection whose window covers the screen and gets its keys and buttons."""
    with closing(connect()) as x:
        events = X.KeyPressMask | X.ButtonPressMask
        x.screen().root.create_window(0, 0, 1280, 720, 0, 0, event_mask=events).map()
        x.sync()
        yield x


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a loaded machine, a program can take longer over a key than the driver waits."""
    monkeypatch.setattr(spare_keys, "_PATIENCE_S", 20.0)


def presses(window, desktop):
    desktop.pointer()
    window.sync()
    return [e for e in events_within(window, 0) if e.type in (X.KeyPress, X.ButtonPress)]


def enter(desktop, text):
    for character in text:
        desktop.apply(Type(character))


def tap(desktop, *names):
    for name in names:
        desktop.apply(Key(name, True))
        desktop.apply(Key(name, False))


def keymap():
    with closing(connect()) as x:
        return [list(keysyms) for keysyms in x.get_keyboard_mapping(8, 248)]


@pytest.mark.parametrize("layout", ["us", "de", "fr", "ru", "ru,us"])
def test_text_arrives_on_a_layout_chosen_while_running(display, desktop, layout):
    enter(desktop, "ñ")
    set_layout(display, layout)
    with window_manager(display), text_field(display) as field:
        enter(desktop, MIXED)
        tap(desktop, *"zya1!@ж€")
        enter(desktop, "\n")
        assert field.text() == MIXED + "zya1!@ж€"
    assert keys_down(display) == set()


def test_caps_lock_and_the_group_change_nothing_and_stay_as_they_were(display, desktop):
    set_layout(display, "us,ru", "-option", "grp:sclk_toggle")
    scroll_lock, physical_a = 78, 38
    with text_field(display) as field, Person(display) as person:
        person.tap("caps")
        person.tap(scroll_lock)
        tap(desktop, "a", "ф")
        enter(desktop, "bBжЖñ")
        desktop.pointer()
        person.tap(physical_a)
        tap(desktop, "caps", "a", "ret")
        assert field.text() == "aфbBжЖñФa"


def test_many_distinct_characters_reach_a_program_that_lags(display, desktop):
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 80)))
    with text_field(display) as field:
        field.process.send_signal(signal.SIGSTOP)
        waking = threading.Timer(0.6, field.process.send_signal, [signal.SIGCONT])
        waking.start()
        enter(desktop, text + "\n")
        waking.join()
        assert field.text() == text


def test_text_entered_just_before_closing_arrives(display):
    with text_field(display) as field, Person(display) as person:
        field.process.send_signal(signal.SIGSTOP)
        with closing(Desktop(ControlSettings())) as desktop:
            enter(desktop, "日本")
            threading.Timer(0.1, field.process.send_signal, [signal.SIGCONT]).start()
        person.tap("ret")
        assert field.text() == "日本"


def test_held_modifiers_do_not_change_text_and_are_still_held(display, desktop):
    with text_field(display) as field:
        desktop.apply(Key("ctrl", True))
        desktop.apply(Key("shift", True))
        enter(desktop, "ab1ñ\n")
        assert field.text() == "ab1ñ"
    assert keys_down(display) == {"ctrl", "shift"}


def test_a_chord_works_where_the_layout_has_no_latin_letters(display, desktop):
    set_layout(display, "ru")
    with text_field(display) as field:
        enter(desktop, "old")
        desktop.apply(Key("ctrl", True))
        tap(desktop, "a")
        desktop.apply(Key("ctrl", False))
        enter(desktop, "new\n")
        assert field.text() == "new"


def test_every_named_key_gives_its_keysym(display, desktop, window):
    for name in (*KEY_NAMES, "ctrl", "shift", "alt", "super"):
        tap(desktop, name)
        (press,) = presses(window, desktop)
        keysym = window.get_keyboard_mapping(press.detail, 1)[0][0]
        assert keysym == XK.string_to_keysym(KEYSYM_NAMES.get(name, name.capitalize())), name
    assert keys_down(display) == set()


def test_a_press_needs_no_answer_from_the_server(desktop, window):
    window.grab_server()
    window.sync()
    pressing = threading.Thread(target=tap, args=(desktop, "a", "!", "left"))
    pressing.start()
    pressing.join(timeout=20)
    finished = not pressing.is_alive()
    window.ungrab_server()
    window.sync()
    pressing.join()
    assert finished
    assert len(presses(window, desktop)) == 3


def test_a_release_lets_go_of_the_key_that_was_pressed(display, desktop):
    desktop.apply(Key("z", True))
    desktop.apply(Key("w", True))
    desktop.pointer()
    set_layout(display, "de")
    desktop.apply(Key("z", False))
    desktop.pointer()
    assert keys_down(display) == {"w"}


@pytest.mark.parametrize("layout_after", [None, "fr"])
def test_a_new_process_releases_what_a_killed_one_held(display, layout_after):
    names = ["shift", "a", "z", "日", "f13"]
    script = f"""
import os, signal
from saccade_core.effects import Button, Key
from saccade_drivers.effectors.desktop import Desktop
from saccade_drivers.settings.controls import ControlSettings
desktop = Desktop(ControlSettings())
for name in {names!a}:
    desktop.apply(Key(name, True))
desktop.apply(Button("right", True))
desktop.pointer()
os.kill(os.getpid(), signal.SIGKILL)
"""
    before = keymap()
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    assert (keys_down(display), buttons_down(display)) == (set(names), {"right"})
    if layout_after:
        set_layout(display, layout_after)
        before = keymap()
    with closing(Desktop(ControlSettings())) as guardian:
        for name in names:
            guardian.apply(Key(name, False))
        guardian.apply(Button("right", False))
    assert (keys_down(display), buttons_down(display)) == (set(), set())
    assert keymap() == before


def test_closing_gives_borrowed_keycodes_back(display):
    before = keymap()
    with closing(Desktop(ControlSettings())) as desktop:
        enter(desktop, "ñ€日")
        desktop.apply(Key("f24", True))
        assert keymap() != before
    assert keymap() == before
    assert keys_down(display) == set()


def test_running_out_of_keycodes_is_reported_and_holds_the_rest(display, desktop):
    held = set()
    with pytest.raises(Unavailable, match="no free keycode"):
        for character in map(chr, range(0x4E00, 0x4F00)):
            desktop.apply(Key(character, True))
            held.add(character)
    assert keys_down(display) == held != set()


@pytest.mark.parametrize("effect", [Type("\0"), Type("\ud800"), Key("nonsense", True)])
def test_what_no_key_can_enter_is_refused(desktop, effect):
    with pytest.raises(BadInput, match="no key enters"):
        desktop.apply(effect)


def test_the_mouse_moves_clicks_and_scrolls(display, desktop, window):
    desktop.apply(MoveTo(500, 300))
    desktop.apply(MoveBy(120, -3))
    assert desktop.pointer() == (620, 297)
    for name in ("left", "middle", "right"):
        desktop.apply(Button(name, True))
        eventually(lambda name=name: buttons_down(display) == {name})
        desktop.apply(Button(name, False))
    desktop.apply(Scroll(1))
    desktop.apply(Scroll(-2))
    assert [press.detail for press in presses(window, desktop)] == [1, 2, 3, 4, 5, 5]
    desktop.apply(MoveTo(10**6, -(10**6)))
    assert desktop.pointer() == (1279, 0)


@pytest.mark.parametrize("name", ["", "nonsense"])
def test_without_a_display_the_fix_is_named(monkeypatch, name):
    monkeypatch.setenv("DISPLAY", name)
    with pytest.raises(Unavailable, match="set DISPLAY"):
        Desktop(ControlSettings())


def test_a_lost_display_is_reported(monkeypatch):
    with xvfb(64, 64) as name:
        monkeypatch.setenv("DISPLAY", name)
        desktop = Desktop(ControlSettings())
    with pytest.raises(Unavailable, match="lost"):
        tap(desktop, "a")
    desktop.close()


def test_an_empty_xauthority_prints_nothing(display, monkeypatch, tmp_path, capfd):
    (tmp_path / "Xauthority").touch()
    monkeypatch.setenv("XAUTHORITY", str(tmp_path / "Xauthority"))
    Desktop(ControlSettings()).close()
    assert capfd.readouterr() == ("", "")


def test_text_arrives_when_the_persons_keyboard_has_a_layout_of_its_own(display, desktop):
    with text_field(display) as field, Person(display) as person:
        set_layout(display, "de", "-device", str(person.keyboard))
        person.tap("shift")
        enter(desktop, "zy@ñ\n")
        assert field.text() == "zy@ñ"
