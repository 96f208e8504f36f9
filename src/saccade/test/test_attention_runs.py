"""Whole runs, with a scripted model at the wire."""

import io
import json
import os

import pytest
from PIL import Image

from testbed.providers import provider_server, quiet_answer

SERVED = ("--sensor", "stub", "--glance", "ollama", "--focus", "ollama")


@pytest.fixture
def server():
    with provider_server() as server:
        server.answer = eager_answer
        yield server


def eager_answer(request):
    if request.task == "judge":
        return {"speak": True, "text": "Look.\0", "reason": "scripted"}
    met = [{"number": number + 1, "met": True} for number in range(request.watches)]
    return quiet_answer(request) | {"watches": met, "next_look_s": 1}


def start(saccade, server, *words, **settings):
    variables = {f"SACCADE_{name.upper()}": str(value) for name, value in settings.items()}
    return saccade("run", *SERVED, *words, environment=os.environ | server.environment | variables)


def sizes(request):
    return [Image.open(io.BytesIO(image)).size for image in request.images]


def test_a_running_agent_follows_its_files_and_outlasts_an_outage(saccade, server):
    server.fault = "500"
    run = start(saccade, server, glance_max_dim=320).ready()
    run.until(lambda: len(server.requests) > 1)
    (saccade.home / "memory/preferences.md").write_text("I like lamps")
    server.fault = None
    run.says("warning", "works again")
    assert len([text for text in run.texts("warning") if "failed" in text]) == 1
    assert sizes(server.requests[0]) == [(320, 240)]

    add = (
        "watch",
        "add",
        "the lamp is red",
        "--region",
        "100,50,400,300",
        "--home",
        saccade.home,
    )
    saccade(*add).finish()
    run.says("utterance", "Look.")
    judged = next(request for request in server.requests if request.task == "judge")
    assert set(sizes(judged)) == {(400, 300)}
    assert "I like lamps" in judged.prompt

    (saccade.home / "watches.toml").write_text("\n[[watch]]\ntext = oops")
    run.says("warning", "watches.toml:3")
    seen = len(run.events("percept"))
    assert run.until(lambda: run.events("percept")[seen:])[0]["watches"]
    run.interrupt()
    assert len(run.events("utterance")) == 1
    saccade.replays(run)


def test_the_daily_cap_announces_itself_once_and_survives_a_restart(saccade, server):
    for calls in (3, 0):
        run = start(saccade, server, "--lockstep", daily_token_cap=1000).finish()
        assert len(run.events("model_call")) == calls
        assert len([text for text in run.texts("warning") if "cap is reached" in text]) == 1
        if calls:
            saccade.replays(run)
    assert json.loads((saccade.home / "spending.json").read_text())["tokens"] == {"glance": 1098}


def test_a_goal_recovers_from_a_bad_statement_and_ends_the_run(saccade, server):
    steps = [("? screen; k escpae", "working"), ("k a", "working"), ("", "stuck")]

    def step(request):
        clx, status = steps.pop(0)
        return {"clx": clx, "status": status, "reason": "scripted"}

    server.answer = step
    run = start(saccade, server, "--glance", "off", "--goal", "press a").finish(1)
    _, second, third = server.requests
    assert 'did you mean "escape"' in second.prompt
    assert second.images
    assert 'NOT PERFORMED: "disarmed"' in third.prompt
    assert run.texts("command") == ["? screen", "k a"]
    assert run.texts("utterance") == ["I am stuck on the goal: scripted"]
    saccade.replays(run)


def test_a_goal_on_the_stub_is_labelled_and_its_watches_go_on(saccade):
    stub = ("--sensor", "stub", "--glance", "stub", "--focus", "stub", "--lockstep")
    run = saccade("run", *stub, "--goal", "anything", "--watch", "it is on").finish()
    done, alert = run.texts("utterance")
    assert done.startswith("The goal is done: [stub]")
    assert alert == "[stub] it is on"
    saccade.replays(run)


def test_a_model_that_cannot_see_is_refused_pictures(saccade, server):
    server.listing = {"capabilities": ["completion"]}
    assert "cannot see" in start(saccade, server).finish(2).err
