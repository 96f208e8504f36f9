"""`saccade eval` and `saccade snapshot`, on real SDKs against the loopback provider."""

import json
import re
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from saccade.cli.app import app
from saccade.home import spending
from saccade.models import roles
from saccade_core.errors import BadInput
from saccade_drivers.sensors import stub
from testbed import sounds
from testbed.providers import quiet_answer
from testbed.providers_wire import TOKENS_IN, TOKENS_OUT

EXAMPLES = Path(__file__).parents[3] / "evals"
LAMP_ON, LAMP_OFF = EXAMPLES / "lamp/on.png", EXAMPLES / "lamp/off.png"
RED = "the lamp is red"
OLLAMA = ("--glance", "ollama", "--focus", "ollama")


def pixels(image):
    return cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)


def shows_red(image):
    blue, _, red = np.moveaxis(pixels(image).astype(int), 2, 0)
    return bool((red - blue > 150).mean() > 0.05)


def alarmed(request):
    """A model that minds a red lamp, and the word "fire"."""
    found = "fire" in request.prompt or any(map(shows_red, request.images))
    if request.task == "judge":
        return {"speak": found, "text": "Look\x1b[2J out." * found, "reason": "as it appears"}
    watches = [{"number": number + 1, "met": found} for number in range(request.watches)]
    return quiet_answer(request) | {"escalate": found, "watches": watches}


@pytest.fixture
def server(provider):
    provider.answer = alarmed
    return provider


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a verb in this process, and gives what it printed."""
    monkeypatch.setattr(roles, "_open", {})

    def run(*words, code=0):
        with pytest.raises(SystemExit) as end:
            app([*map(str, words), "--home", str(tmp_path / "home")])
        printed = capsys.readouterr()
        assert end.value.code == code, printed
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        (tmp_path / "labels").write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / "labels"

    return write


@pytest.fixture
def lamp_video(tmp_path, write):
    """Labels of a video in which the lamp is red from 3 to 7 s, and from 13 s to the end."""
    with av.open(tmp_path / "lamp.mp4", "w") as container:
        track = container.add_stream("mpeg4", rate=4)
        track.width, track.height = 800, 600
        for index in range(60):
            frame = av.VideoFrame.from_ndarray(stub.draw(index / 4), "bgr24")
            container.mux(track.encode(frame))
        container.mux(track.encode())
    return write(
        {"version": 1, "video": "lamp.mp4", "watch": RED, "intervals": [[2.5, 7], [13, 15]]}
    )


def scene(text, expected):
    return {"name": text, "scene": text, "expect_escalate": expected}


def outcomes(result, column="glance"):
    return [case["marks"][column]["outcome"] for case in result["cases"]]


def test_scenes_are_scored_beside_the_baseline(command, server, write, tmp_path):
    file = write(
        scene("a fire", True),
        scene("a flood", True),
        scene("a fireplace", False),
        scene("a desk", False),
        {"image": str(LAMP_ON), "watch": RED, "expect_escalate": True},
    )
    result = command("eval", file, "--glance", "ollama", "--json")
    assert outcomes(result) == ["hit", "miss", "false alarm", "quiet", "hit"]
    assert result["scores"]["glance"]["precision"]["value"] == 2 / 3
    assert result["scores"]["always_speak"]["precision"]["value"] == 3 / 5
    cost = {"calls": 5, "failed_calls": 0, "tokens_in": 5 * TOKENS_IN, "tokens_out": 5 * TOKENS_OUT}
    assert result["cost"] == {"glance": {"backend": "ollama", **cost}}
    assert "fire" not in server.requests[1].prompt, "a case saw the one before it"
    assert not (tmp_path / "home/bags").exists()

    text = command("eval", file, *OLLAMA)
    assert re.search(r"a flood +alert +MISS +MISS", text)
    assert re.search(r"recall +(0\.67 \(0\.21 to 0\.94\) +){2}1\.00", text)
    assert "no measure of quality" not in text


def test_the_homes_prompts_count_and_its_kept_watches_do_not(command, server, write, tmp_path):
    (tmp_path / "home/prompts").mkdir(parents=True)
    (tmp_path / "home/prompts/glance.md").write_text("Mind the kiln.")
    (tmp_path / "home/watches.toml").write_text('[[watch]]\ntext = "a dog barks"\n')
    command("eval", write(scene("a desk", False)), "--glance", "ollama", "--watch", "a cat sleeps")
    (request,) = server.requests
    assert (request.system, request.watches) == ("Mind the kiln.", 1)
    assert "a cat sleeps" in request.prompt


def test_activity_is_one_glance_at_all_its_events_and_none_of_its_labels(command, server, write):
    events = [{"time": "1000.5", "event": "opens a file"}, {"time": "1900.5", "event": "sees fire"}]
    worded = [{"time": "Day 1, 8:00 PM", "event": "reads"}]
    file = write(
        {"obs": events, "help_needed": True, "pred_task": "LEAK"},
        {"obs": worded, "help_needed": False},
    )
    result = command("eval", file, *OLLAMA, "--json")
    assert outcomes(result) == outcomes(result, "focus") == ["hit", "quiet"]
    glance, focus, second = (request.prompt for request in server.requests)
    for prompt in (glance, focus):
        assert '[ACTIVITY t=0.00] "opens a file"\n[ACTIVITY t=900.00] "sees fire"' in prompt
        assert "LEAK" not in prompt
    assert "Day 1, 8:00 PM" in second


def test_a_failed_call_is_never_quiet_and_a_dead_server_is_left_alone(command, server, write):
    server.fault = "500"
    file = write(*(scene(f"desk {number}", False) for number in range(8)))
    result = command("eval", file, "--glance", "ollama", "--json", code=1)
    assert outcomes(result) == ["failed"] * 8
    assert result["scores"]["glance"]["accuracy"]["value"] == 0
    assert "500" in result["cases"][0]["notes"]["glance"]
    assert len(server.requests) == result["cost"]["glance"]["failed_calls"] == 5


def test_a_failure_of_focus_leaves_the_score_of_glance(command, server, write):
    server.answer = lambda request: alarmed(request) if request.task == "glance" else {}
    result = command("eval", write(scene("a fire", True)), *OLLAMA, "--json", code=1)
    assert (outcomes(result), outcomes(result, "focus")) == (["hit"], ["failed"])


def test_the_daily_cap_holds(command, server, write, monkeypatch, tmp_path):
    monkeypatch.setenv("SACCADE_DAILY_TOKEN_CAP", "100")
    file = write(scene("a desk", False), scene("a chair", False))
    assert "the daily token cap is reached" in command("eval", file, "--glance", "ollama", code=1)
    assert spending.today(tmp_path / "home") == {"glance": TOKENS_IN + TOKENS_OUT}


def test_a_model_that_cannot_see_skips_images(command, server, write):
    server.listing = {"capabilities": ["completion"]}
    file = write(scene("a fire", True), {"image": str(LAMP_ON), "expect_escalate": True})
    result = command("eval", file, "--glance", "ollama", "--json")
    assert outcomes(result) == outcomes(result, "always_speak") == ["hit", "skipped"]


def test_a_missing_image_is_found_before_any_call(command, server, write):
    file = write(scene("a desk", False), {"name": "x", "image": "no.png", "expect_escalate": True})
    with pytest.raises(BadInput, match=r'labels:2: "x": .*no\.png does not exist'):
        command("eval", file, *OLLAMA)
    assert not server.requests


def test_the_stub_is_marked(command):
    assert "no measure of quality" in command("eval", EXAMPLES / "scenes.json", "--glance", "stub")
    assert "no measure of quality" in command("snapshot", LAMP_ON, "--glance", "stub")


def test_a_video_is_asked_about_as_a_lockstep_run_asks(command, server, lamp_video, saccade):
    def asked():
        """But for the wall clock, whose line races with the tick in a graph."""
        requests, server.requests = server.requests, []
        prompts = (it.prompt.partition("Recent signal lines")[0] for it in requests)
        return [(it.system, text, it.images) for it, text in zip(requests, prompts, strict=True)]

    result = command("eval", lamp_video, *OLLAMA, "--json")
    assert outcomes(result, "focus") == ["quiet", "hit", "quiet", "hit"]
    assert result["scores"]["focus"]["delay_s"]["value"] == 0.25
    assert result["scores"]["always_speak"]["false_alarms"] == 13
    in_process = asked()

    sensor = f"file:{lamp_video.parent / 'lamp.mp4'}"
    words = ("--watch", RED, "--lockstep", *OLLAMA)
    run = saccade("run", "--sensor", sensor, *words).finish()
    assert [utterance["t"] for utterance in run.events("utterance")] == [3, 13]
    assert asked() == in_process


def test_an_outage_in_a_video_is_no_miss(command, server, lamp_video):
    server.answer = lambda request: alarmed(request) if len(server.requests) < 10 else {}
    result = command("eval", lamp_video, *OLLAMA, "--json", code=1)
    assert outcomes(result, "focus") == ["quiet", "hit", "failed", "failed"]


def test_a_snapshot_prints_the_percept_the_decision_and_the_tokens(command, server):
    text = command("snapshot", LAMP_ON, "--watch", RED, *OLLAMA)
    assert f"watch     {RED}: met\nescalate  yes\n" in text
    assert re.search(r"^says +Look.*2J out.$", text, re.MULTILINE)
    assert "\x1b" not in text
    assert f"tokens    focus (ollama): {TOKENS_IN} in, {TOKENS_OUT} out" in text
    assert "escalate  no" in command("snapshot", LAMP_OFF, "--watch", RED, *OLLAMA)
    assert [request.task for request in server.requests] == ["glance", "judge", "glance"]


def test_a_snapshot_keeps_masks_and_local_only(command, server, monkeypatch):
    monkeypatch.setenv("SACCADE_MASKS", "0 0 640 350,webcam 0 0 5 5")
    monkeypatch.setenv("SACCADE_LOCAL_ONLY", "webcam,file")
    assert "escalate  no" in command("snapshot", LAMP_ON, *OLLAMA)
    with pytest.raises(BadInput, match="local-only"):
        command("snapshot", LAMP_ON, "--glance", "anthropic")
    assert len(server.requests) == 1


def test_a_snapshot_whose_call_fails_exits_with_1(command, server):
    server.fault = "cut-off"
    text = command("snapshot", LAMP_ON, *OLLAMA, code=1)
    assert "glance (ollama) failed: " in text
    assert "escalate" not in text


def test_a_sound_goes_raw_to_a_model_that_hears_unless_stt_is_set(
    command, server, tmp_path, monkeypatch
):
    clip = sounds.write(tmp_path / "clip.wav", sounds.people("librivox/*0880.wav"))
    command("snapshot", clip, "--glance", "gemini")
    monkeypatch.setenv("SACCADE_STT", "whisper")
    assert "young man" in command("snapshot", clip, "--glance", "gemini")
    raw, transcribed = server.requests
    assert len(raw.sounds[0]) >= clip.stat().st_size
    assert not transcribed.sounds
    assert "young man" in transcribed.prompt


def test_what_cannot_be_judged_is_refused(command, tmp_path, lamp_video):
    beep = sounds.write(tmp_path / "beep.wav", sounds.tone(440, 0.2))
    for words, cause in [
        (("snapshot", LAMP_ON), "judges watches only"),
        (("snapshot", beep, "--watch", "a beep"), "judges pictures only"),
        (("snapshot", tmp_path / "no.png"), "does not exist"),
        (("snapshot", lamp_video), "no media file"),
        (("snapshot", tmp_path / "lamp.mp4"), "not one image or sound"),
        (("snapshot", LAMP_ON, "--glance", "off"), "Glance is off"),
        (("eval", EXAMPLES / "scenes.json"), "nothing can be scored.*pictures only"),
    ]:
        with pytest.raises(BadInput, match=cause):
            command(*words)
