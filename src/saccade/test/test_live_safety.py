"""Nothing stays held, whatever stops an armed agent."""

import os
import time
from contextlib import closing, suppress

import psutil
import pytest
from saccade_msgs.msg import Command

from saccade.ros.endpoints import qos_of
from testbed.agent import Saccade, suspended
from testbed.canvas import Canvas
from testbed.desktop import Person, buttons_down, eventually, keys_down

RED, WHITE = 0xD02020, 0xFFFFFF
FLASH_AGAIN_S = 4
RULES = """
[gauge.red]
region = [0, 0, 20, 20]
color = "#d02020"

[[rule]]
trigger = { red = ">0.5" }
action = "k d:w; m d"

[[rule]]
trigger = { key = "f5" }
action = "k z"
"""


class Armed:
    def __init__(self, saccade, display, canvas):
        self.display, self.canvas = display, canvas
        sensors = ("--sensor", "screen", "--sensor", "key")
        rules = saccade.rules(RULES)
        no_ocr = os.environ | {"SACCADE_SIGNALS": "off"}
        words = ("--rules", rules, "--arm", "--glance", "off")
        self.run = saccade("run", *sensors, *words, environment=no_ocr).ready()

    def held(self):
        return keys_down(self.display) | buttons_down(self.display)

    def fire(self, refusal=""):
        """Flashes until the rule fires and is performed, or is refused for that reason."""
        before = len(self.run.events("command"))

        def fired():
            own = (it for it in self.run.events("command")[before:] if it["rule"] == 1)
            return any(refusal in (it["reason"] or "") if refusal else it["executed"] for it in own)

        self.flash_until(fired)

    def flash_until(self, fired):
        def flash():  # a capture that lags can miss the white, and with it the edge
            self.canvas.paint(WHITE, 0, 0, 20, 20)
            time.sleep(0.2)
            self.canvas.paint(RED, 0, 0, 20, 20)
            with suppress(TimeoutError):
                eventually(fired, FLASH_AGAIN_S)

        self.run.until(lambda: fired() or flash(), 60)

    def hold(self):
        if not self.held():
            self.fire()
        self.run.until(lambda: self.held() == {"w", "left"})

    def lets_go(self):
        eventually(lambda: not self.held())


@pytest.fixture
def armed(saccade, display):
    with closing(Canvas(display)) as canvas:
        yield Armed(saccade, display, canvas)


def test_stop_is_latched_until_arm(saccade, armed, display):
    armed.hold()
    saccade("stop").finish()
    assert not armed.held()
    armed.fire("stopped")
    assert "stopped" in saccade("do", "k a", "--arm").finish(1).err

    saccade("arm").finish()
    saccade("do", "k b; w 50ms; k c", "--arm").finish()
    assert [key for key in armed.canvas.pressed() if key != "w"] == ["b", "c"]
    armed.hold()
    with Person(display) as person:
        person.tap("ctrl", "alt", "esc")
    armed.run.until(lambda: armed.run.events("safety")[-1]["stopped"])
    armed.lets_go()


def test_a_person_pauses_all_but_the_rules_of_their_own_input(saccade, display, monkeypatch):
    monkeypatch.setenv("SACCADE_PAUSE_S", "600")
    with closing(Canvas(display)) as canvas, Person(display) as person:
        armed = Armed(saccade, display, canvas)
        armed.hold()
        person.tap("f5")
        armed.run.until(lambda: "z" in canvas.pressed() and armed.run.says("command", "k z"))
        armed.lets_go()
        armed.fire("paused")


def test_a_stale_command_is_refused_and_exit_lets_go(saccade, display, ros, monkeypatch):
    monkeypatch.setenv("SACCADE_MAX_AGE_S", "1")
    sent, topic = [], f"/{saccade.namespace}/commands"
    ros.create_subscription(Command, topic, sent.append, qos_of(10))
    with closing(Canvas(display)) as canvas:
        armed = Armed(saccade, display, canvas)
        actuator = armed.run.node("actuator")
        actuator.suspend()
        try:
            armed.flash_until(lambda: sent)  # the executor may not have discovered this reader yet
            time.sleep(2)
        finally:
            actuator.resume()
        assert "stale" in armed.run.until(lambda: armed.run.events("command"))[0]["reason"]
        assert canvas.pressed() == []

        armed.hold()
        armed.run.interrupt()
        assert not armed.held()


@pytest.mark.parametrize("victim", ["capture", "the command"])
def test_no_killed_process_leaves_a_key_held(armed, victim):
    armed.hold()
    (armed.run.node(victim) or armed.run.process).kill()
    armed.lets_go()


def test_the_guardian_comes_back_and_outlasts_the_actuator(saccade, armed):
    armed.hold()
    first = armed.run.node("guardian")
    first.kill()
    armed.run.until(lambda: armed.run.node("guardian") not in (None, first))
    armed.run.says("warning", "guardian")
    assert armed.held()
    armed.run.node("actuator").kill()
    armed.lets_go()
    armed.run.says("warning", "actuator died, and is back")
    armed.hold()

    armed.run.node("actuator").kill()
    saccade("stop").finish()
    armed.fire("stopped")


def test_keys_are_released_though_the_actuator_and_the_guardian_die_together(saccade, armed):
    def kill(processes):
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                end(process)

    armed.hold()
    kill([armed.run.node("guardian"), armed.run.node("actuator")])
    armed.lets_go()
    armed.run.says("warning", "actuator died, and is back")

    armed.hold()
    kill([armed.run.process, *armed.run.process.children(recursive=True)])
    armed.run.process.wait()
    assert armed.held()
    saccade("run", "--sensor", "stub", "--glance", "off").ready().says("warning", "is released")
    armed.lets_go()


def test_the_hotkey_stops_an_actuator_that_hangs(saccade, display, monkeypatch):
    monkeypatch.setenv("SACCADE_HUNG_AFTER_S", "0")
    with closing(Canvas(display)) as canvas, Person(display) as person:
        armed = Armed(saccade, display, canvas)
        armed.hold()
        with suspended(armed.run.node("actuator")):
            person.tap("ctrl", "alt", "esc")
            armed.lets_go()
            assert "the hotkey" in (saccade.home / "stop.json").read_text()
        armed.fire("stopped")


def test_arm_and_stop_reach_the_named_homes_agent_alone(saccade, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    (tmp_path / "other").mkdir()
    neighbour = Saccade(tmp_path / "other")
    neighbour.namespace, words = saccade.namespace, ("run", "--sensor", "stub", "--glance", "off")
    monkeypatch.setenv("SACCADE_USE_RESPAWN", "false")
    other, own = neighbour(*words), saccade(*words)
    try:
        other.ready(), own.ready()
        saccade("arm").finish()
        (saccade.home / ".env").write_text("SACCADE_CAPTURE_FPS=2x")
        saccade("stop").finish()
        own.until(lambda: [it["stopped"] for it in own.events("safety")][:2] == [False, True])
    finally:
        other.node("perception").terminate()
    assert "rule_executor died of SIGTERM, and the run has ended" in other.finish(1).err
    assert other.events("safety") == []
