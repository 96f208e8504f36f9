"""Whole runs on files, with real nodes."""

import os
import signal

import cv2
import numpy as np
import psutil
import pytest
import yaml
from rosbags.highlevel import AnyReader

from saccade_drivers.backends import local
from saccade_drivers.gpu import pytorch_has_gpu
from saccade_drivers.networks.store import converted
from testbed.desktop import eventually

COOLANT = """
[gauge.coolant]
region = [120, 400, 400, 30]
color = "#2070d0"

[[rule]]
id = "low"
trigger = { coolant = "<0.3" }
action = "k left"
hold = "250ms"
"""
STUB = ("run", "--sensor", "stub", "--glance", "stub", "--focus", "stub", "--reflect", "off")


@pytest.fixture
def embedded_model():
    """So that no wait for an agent has to cover the download and the conversion."""
    converted(local.hub_model(""), local.RECIPE)


def test_the_demo_shows_a_reflex_a_glance_and_a_word_and_replays(saccade, embedded_model):
    demo = saccade("demo").finish()
    assert demo.texts("command") == ["k space"]
    lamp, absence = "the lamp is red", "nobody is at the panel for 8 seconds"
    met = [[lamp] * (3 <= t < 7) + [absence] * (t >= 8) for t in range(10)]
    assert [it["watches"] for it in demo.events("percept")] == met
    assert demo.texts("utterance") == [f"Heads up: {lamp}.", f"Heads up: {absence}."]
    assert "read as: not (someone is at the panel), lasting 8 s" in demo.err
    assert {event["backend"] for event in demo.events("model_call")} == {"local"}
    assert f"replay {demo.bag} --check" in demo.out
    saccade.replays(demo)


def test_the_embedded_model_tells_a_visit_once_and_a_false_watch_never(
    saccade, shared_data, embedded_model
):
    clip = f"file:{shared_data}/video/visitors.mp4"
    watches = ("--watch", "a person is in view", "--watch", "a car is in view")
    slow = os.environ | {"SACCADE_GLANCE_FPS": "0.25"}
    run = saccade(
        "run", "--sensor", clip, *watches, "--lockstep", "--duration", 13, environment=slow
    ).ready()
    libraries = " ".join(it.path for it in run.node("glance").memory_maps())
    assert "onnxruntime" in libraries and ("libtorch" in libraries) == pytorch_has_gpu()
    said = run.finish().events("utterance")
    assert [it["watch"] for it in said] == ["a person is in view"]
    assert 6.0 <= said[0]["t"] <= 9.0


def test_lockstep_keeps_the_scenes_own_time_and_writes_a_whole_bag(saccade):
    rules = saccade.rules(COOLANT)
    run = saccade(
        *STUB, "--watch", "lamp", "--rules", rules, "--lockstep", "--duration", 20
    ).finish()
    fired = [(it["t"], it["clx"], it["rule"], it["executed"]) for it in run.events("command")]
    assert fired == [(2.95, "k left", "low", False), (12.95, "k left", "low", False)]
    assert [it["t"] for it in run.events("percept")] == list(range(20))
    assert [int(it["t"]) for it in run.events("utterance")] == [3, 13]
    assert run.err == ""

    listed = yaml.safe_load((run.bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    with AnyReader([run.bag]) as reader:  # which knows our types from the bag alone
        read = [(it.topic, reader.deserialize(raw, it.msgtype)) for it, _, raw in reader.messages()]
    assert len(read) == listed["message_count"]
    assert [m.clx for topic, m in read if topic.endswith("/commands")] == ["k left"] * 2
    jpeg = next(m.data for topic, m in read if topic.endswith("/view/stub/compressed"))
    assert cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape == (480, 640, 3)


def test_a_folder_of_images_wakes_glance_through_a_change_gauge(saccade, tmp_path):
    for index, grey in enumerate([200] * 5 + [60] * 2 + [200]):
        cv2.imwrite(str(tmp_path / f"frame{index}.png"), np.full((48, 64, 3), grey, np.uint8))
    rules = saccade.rules(
        '[gauge.moved]\nchange = "glance"\n[[rule]]\ntrigger = { moved = ">0.5" }\naction = "look"'
    )
    models = ("--glance", "stub", "--focus", "off", "--lockstep")
    slow = os.environ | {"SACCADE_GLANCE_FPS": "0.1"}
    run = saccade(
        "run", "--sensor", f"file:{tmp_path}", "--rules", rules, *models, environment=slow
    )
    run.finish()
    assert [it["t"] for it in run.events("command")] == [2.5, 3.5]
    assert [it["t"] for it in run.events("percept")] == [0, 2.5, 3.5]
    saccade.replays(run)


def test_with_nothing_configured_it_plays_the_stub_scene_and_says_so(saccade):
    run = saccade("run", "--duration", 6.5).finish()
    assert "`stub` scene" in run.err and "setup" in run.err
    assert [text.split()[0] for text in run.texts("utterance")] == ["[stub]"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_command_and_the_bag_is_whole(saccade, number, embedded_model):
    words = STUB[:3] if number == signal.SIGINT else STUB  # the embedded model, for one of them
    run = saccade(*words, "--watch", "the lamp is red").ready()
    run.until(lambda: run.events("percept"))  # the next pass of the model is now under way
    children = run.process.children(recursive=True)
    run.process.send_signal(number)
    run.finish(-number if number == signal.SIGKILL else 0)

    def alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    eventually(lambda: not any(map(alive, children)))
    assert saccade("replay", run.bag, "--check").finish().err == ""


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--sensor", "file:/no/such.mp4"], "/no/such.mp4"),
        (["--sensor", "webcm"], 'did you mean "webcam"'),
        (["--sensor", "clip.mp4"], "--sensor file:clip.mp4"),
        (["--sensor", "stub", "--glance", "gpt"], "choose from"),
        (["--sensor", "screen"], "DISPLAY"),
        (["--sensor", "stub", "--rules", "RULES", "--arm"], "DISPLAY"),
        (["--sensor", "stub", "--rules", "BAD"], "bad.toml:10:"),
        (["--sensor", "stub", "--rules", "OFF"], "off.toml:3:"),
        (["--sensor", "stub", "--rules", "/no/such.toml"], "/no/such.toml"),
        (["--sensor", "stub", "--watch", " "], "a watch is"),
        (["--sensor", "stub", "--duration", "nan"], "duration"),
        (["--sensor", "stub", "--nodes", "capture,glanse"], 'no node "glanse"'),
        (["--sensor", "stub", "--peer", "127.0.0.2", "--arm"], "--arm-on-open-network"),
    ],
)
def test_bad_input_is_one_message_and_exit_2(saccade, monkeypatch, words, told):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    files = {
        "RULES": saccade.rules(COOLANT),
        "BAD": saccade.rules(COOLANT.replace("250ms", "250"), "bad.toml"),
        "OFF": saccade.rules(COOLANT.replace("120,", "620,"), "off.toml"),
    }
    run = saccade("run", *(files.get(word, word) for word in words)).finish(2)
    assert told in run.err and run.err.count("\n") == 1
    assert not list(saccade.home.glob("bags/*"))
