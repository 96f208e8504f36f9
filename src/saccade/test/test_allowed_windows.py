"""With the setting `windows`, the very first command already knows which window is active."""

import pytest

from testbed.desktop import text_field

AT_ONCE = """
gauge.any = { region = [0, 0, 8, 8], color = "#808080", tolerance = 255 }
rule = [{ trigger = { any = ">50%" }, action = 'k "typed"; k enter' }]
"""


@pytest.fixture(autouse=True)
def only_the_game(monkeypatch):
    monkeypatch.setenv("SACCADE_WINDOWS", "My Game")


def test_a_rule_that_holds_from_the_start_reaches_the_allowed_window(saccade, display):
    words = ("--sensor", "screen", "--sensor", "app", "--glance", "off", "--arm")
    with text_field(display, "My Game") as field:
        run = saccade("run", *words, "--rules", saccade.rules(AT_ONCE)).ready()
        run.until(lambda: run.events("command"))
        assert run.events("command")[0]["reason"] is None
        assert field.text() == "typed"


def test_a_script_reaches_the_allowed_window_and_no_other(saccade, display):
    with text_field(display, "My Game") as field:
        saccade("do", 'k "typed"; k enter', "--arm").finish()
        assert field.text() == "typed"
    with text_field(display, "My Mail"):
        assert "allowed windows" in saccade("do", "k a", "--arm").finish(1).err
