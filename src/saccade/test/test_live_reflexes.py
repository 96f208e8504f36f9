"""Rules at work through the whole graph, on a real X server, sound server and ROS topics."""

import itertools
import time
from contextlib import closing

import mido
import pytest
from saccade_msgs.msg import Gauge
from sensor_msgs.msg import BatteryState, Joy

from testbed.canvas import Canvas
from testbed.desktop import eventually, program, text_field
from testbed.pulse import speak

RED, WHITE = 0xD02020, 0xFFFFFF
BAR = '[gauge.hp_ratio]\nregion = [10, 30, 200, 8]\ncolor = "#d02020"\n'
DODGE = '[[rule]]\ntrigger = { hp_ratio = "<0.3" }\naction = "k left"\n'
ARMED = ("--arm", "--glance", "off")


@pytest.fixture
def canvas(display):
    with closing(Canvas(display)) as window:
        window.paint(RED, 10, 30, 200, 8)
        yield window


def test_a_health_bar_a_dialog_and_a_spoken_word(saccade, display, canvas, microphone, tmp_path):
    rules = saccade.rules(
        BAR
        + DODGE
        + '[[rule]]\ntrigger = { ocr_contains = "OK", region = [440, 260, 400, 200] }\n'
        + 'action = "m {cx} {cy} c"\n'
        + '[[rule]]\ntrigger = { voice_keyword = "stop" }\naction = "k escape"\n'
    )
    run = saccade("run", "--sensor", "screen", "--sensor", "mic", "--rules", rules, *ARMED).ready()

    canvas.paint(WHITE, 50, 30, 160, 8)
    run.until(lambda: canvas.pressed() == ["left"])
    microphone.play(speak("stop", tmp_path / "stop.wav"))
    run.until(lambda: canvas.pressed() == ["left", "esc"])
    question = ("zenity", "--question", "--text=Go on?", "--ok-label=OK", "--cancel-label=Cancel")
    with program(display, *question) as dialog:
        run.until(lambda: dialog.poll() is not None)
        assert dialog.returncode == 0

    run.interrupt()
    assert [(it["rule"], it["executed"]) for it in run.events("command")[:3]] == [
        (rule, True) for rule in (1, 3, 2)
    ]
    saccade.replays(run)


def test_disarmed_it_only_logs_and_a_saved_file_is_reloaded(saccade, canvas):
    rules = saccade.rules(BAR + DODGE)
    run = saccade("run", "--sensor", "screen", "--rules", rules, "--glance", "off").ready()

    rules.write_text(BAR + DODGE + 'cooldown = "5"\n')
    run.says("warning", f"{rules}:7:")
    canvas.paint(WHITE, 10, 30, 200, 8)
    run.says("command", "k left")

    saccade.rules(BAR + DODGE + DODGE.replace("left", "up"), "saved.toml").replace(rules)
    run.says("command", "k up")
    run.interrupt()
    assert [it["version"] for it in run.events("rule_table")] == [1, 2]
    assert [(it["clx"], it["executed"]) for it in run.events("command")] == [
        ("k left", False),
        ("k up", False),
    ]
    assert canvas.pressed() == []
    saccade.replays(run)


def test_a_still_screen_is_seen_again_after_a_stall(saccade, canvas):
    rules = saccade.rules(BAR + DODGE.replace("<", ">") + 'repeat = "300ms"')
    run = saccade("run", "--sensor", "screen", "--rules", rules, "--glance", "off").ready()
    run.says("command", "k left")
    capture = run.node("capture")
    capture.suspend()
    time.sleep(5)
    capture.resume()
    run.until(lambda: len([it for it in run.events("command") if it["t"] > 7]) > 2)


def test_a_learned_rules_missing_model_is_named_and_scans_still_run(saccade, canvas, monkeypatch):
    monkeypatch.setenv("SACCADE_YOLO_MODEL", "nowhere.onnx")
    rules = saccade.rules(
        BAR
        + '[[rule]]\ntrigger = { object = "person" }\naction = "k p"\n'
        + 'id = "greet"\norigin = "learned"\nstate = "live"\n'
        + '[[rule]]\ntrigger = { hp_ratio = ">0.9" }\n'
        + 'action = "scan dino 300 100 20 20 dark>50 { k space }"\n'
    )
    run = saccade("run", "--sensor", "screen", "--rules", rules, *ARMED).ready()
    run.until(lambda: "yolo_model" in " ".join(run.texts("warning")).lower())
    run.says("command", "scan dino")
    canvas.paint(0, 300, 100, 20, 20)
    run.until(lambda: canvas.pressed() == ["space"])
    saccade.replays(run.interrupt())


def test_do_waits_for_text_and_types_any_characters(saccade, display):
    script = 'wf "Enter new text" 60s; k "ñ € 日本 Ж\\n"'
    with text_field(display) as field:
        saccade("do", script, "--arm").finish()
        assert field.text() == "ñ € 日本 Ж"


def test_do_is_a_dry_run_unless_armed_and_refuses_a_bad_script(saccade, canvas):
    assert "not performed" in saccade("do", "k a").finish().out
    assert canvas.pressed() == []
    assert "left" in saccade("do", "k lefft").finish(2).err


def test_topics_and_gauges_drive_the_gamepad_and_midi(saccade, ros, jack, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    topic = f"/{saccade.namespace}_robot/battery"
    rules = saccade.rules(
        f'[gauge.charge]\ntopic = "{topic}"\nfield = "cell_voltage[1]"\n'
        '[[rule]]\ntrigger = { charge = "<3" }\naction = "p ls 0 1; p a"\n'
        '[[rule]]\ntrigger = { heat = ">70" }\naction = "M n 60 100"\n'
        f'[[rule]]\ntrigger = {{ silent = {{ source = "{topic}", for = "1s" }}, heat = ">70" }}\n'
        'action = "v \\"the battery is silent\\""\n'
    )
    joys = []
    ros.create_subscription(Joy, f"/{saccade.namespace}/joy", joys.append, 100)
    battery = ros.create_publisher(BatteryState, topic, 10)
    gauges = ros.create_publisher(Gauge, f"/{saccade.namespace}/gauges", 10)
    run = saccade("run", "--sensor", "stub", "--rules", rules, *ARMED).ready()

    def after(publisher, message, look):
        run.until(lambda: publisher.publish(message) or look())

    # It fires again and again, as the actuator may not have discovered this reader at first.
    voltages = itertools.cycle([2.5] * 10 + [4.0] * 10)
    run.until(
        lambda: (
            battery.publish(BatteryState(cell_voltage=[4.0, next(voltages)]))
            or any(it.buttons[0] for it in joys)
        )
    )
    assert joys[-1].axes[1] == 1
    after(gauges, Gauge(name="heat", value=80.0), jack.received)
    assert jack.received() == [mido.Message("note_on", note=60, velocity=100)]
    run.says("utterance", "the battery is silent")

    actuator = run.node("actuator")
    supervisor = actuator.parent()
    supervisor.suspend()  # a successor that came before the guardian was done would release too
    try:
        actuator.kill()
        run.until(lambda: not any(joys[-1].axes))
        assert [it.type for it in run.until(lambda: jack.received()[1:])] == ["note_off"]
    finally:
        supervisor.resume()
    run.says("warning", "actuator died, and is back")


def test_a_reader_that_finds_the_guardian_late_still_gets_the_release(saccade, ros, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    early, late, topic = [], [], f"/{saccade.namespace}/joy"
    ros.create_subscription(Joy, topic, early.append, 100)
    run = saccade("run", "--sensor", "stub", *ARMED).ready()
    # Again if need be, as the actuator may not have discovered this reader at first.
    run.until(lambda: saccade("do", "p ls 0 0.5; p ls 0 1", "--arm").finish() and early)
    run.until(lambda: any(early[-1].axes))
    run.node("actuator").kill()
    eventually(lambda: not any(early[-1].axes))
    ros.create_subscription(Joy, topic, late.append, 100)
    assert not any(eventually(lambda: late)[-1].axes)
