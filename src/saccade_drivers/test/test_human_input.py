from contextlib import closing
from itertools import takewhile

import pytest

from saccade_core.effects import Button, Key, MoveBy, MoveTo, Scroll, Type
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.effectors.desktop import Desktop
from saccade_drivers.settings.controls import ControlSettings
from saccade_drivers.x11.connection import connect
from saccade_drivers.x11.human import HumanInput, MotionFilter
from saccade_drivers.x11.raw_input import Motion
from testbed.desktop import Person, set_layout
from testbed.xvfb import xvfb

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
def person(display):
    with Person(display) as opened:
        yield opened


@pytest.fixture
def agent(display):
    with closing(Desktop(ControlSettings())) as desktop:

        def do(*effects):
            for effect in effects:
                desktop.apply(effect)
            desktop.pointer()

        yield do


def inputs_before_hotkey(human):
    return len(list(takewhile(lambda event: event == "input", human.events())))


def test_a_persons_key_clicks_and_motion_are_input(person):
    with closing(HumanInput("f9")) as human:
        person.tap("a")
        person.click()
        person.click("right")
        person.move(0, -30)
        person.tap("f9")
        assert inputs_before_hotkey(human) == 4


def test_the_agents_input_and_a_knock_on_the_desk_are_not(person, agent):
    with closing(HumanInput("f9")) as human:
        agent(Key("a", True), Key("a", False), Type("ñ"), MoveTo(9, 9), MoveBy(200, 200))
        agent(Button("left", True), Button("left", False), Scroll(3))
        person.move(1, 1)
        person.tap("f9")
        assert inputs_before_hotkey(human) == 0


@pytest.mark.parametrize("held", [(), ("shift", "w"), ("ctrl", "alt"), ("esc",)])
def test_the_hotkey_works_whatever_the_agent_holds(person, agent, held):
    with closing(HumanInput("c-a-esc")) as human:
        agent(*(Key(name, True) for name in held))
        person.tap("esc")
        person.tap("ctrl", "esc")
        person.tap("alt", "ctrl", "esc")
        assert inputs_before_hotkey(human) == 5


def test_the_hotkey_works_through_xtest(agent):
    with closing(HumanInput("c-a-esc")) as human:
        agent(*(Key(name, True) for name in ("w", "shift", "ctrl", "alt", "esc")))
        assert next(human.events()) == "hotkey"


def test_the_hotkey_works_while_a_game_grabs_the_keyboard(person):
    with closing(HumanInput("c-a-esc")) as human, closing(connect()) as game:
        assert game.screen().root.grab_keyboard(False, 1, 1, 0) == 0
        person.tap("ctrl", "alt", "esc")
        assert inputs_before_hotkey(human) == 2


@pytest.mark.parametrize(("layout", "keycode"), [("fr", 38), ("ru", 24)])
def test_a_letter_hotkey_follows_the_layout(display, person, layout, keycode):
    with closing(HumanInput("Ctrl+Q")) as human:
        set_layout(display, layout)
        person.tap("ctrl", keycode)
        assert inputs_before_hotkey(human) == 1


def test_steady_motion_is_thinned_and_a_tremor_is_dropped():
    def reports(steps):
        motion = MotionFilter()
        return sum(motion.counts(Motion(dx, 0), ms / 1000) for ms, dx in enumerate(steps))

    assert 19 <= reports([5] * 1000) <= 20
    assert reports([1, -1] * 500) == 0
    assert reports(([1] + [0] * 49) * 20) > 0


def test_a_misspelt_hotkey_is_refused():
    with pytest.raises(BadInput, match="escpe"):
        HumanInput("c-a-escpe")


def test_a_lost_display_is_reported(monkeypatch):
    with xvfb(64, 64) as name:
        monkeypatch.setenv("DISPLAY", name)
        human = HumanInput("f9")
    with closing(human), pytest.raises(Unavailable, match="lost"):
        next(human.events())
