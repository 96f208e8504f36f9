"""Every call of a model is counted, and none is made beyond the daily cap."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from saccade.bag.reader import Bag
from saccade.cli.setup import trial
from saccade.home import spending
from saccade.models import pictures, roles
from saccade.models.caller import ModelCaller
from saccade.nodes.actuator import speakers
from saccade.replay.session import ReplaySession
from saccade.replay.what_if_models import WhatIfModels
from saccade.settings import Settings
from saccade_core.attention.events import ModelRequest, Role, Shot, Task, Utterance
from saccade_drivers.speakers import NotDelivered
from testbed.agent import Saccade
from testbed.providers_wire import TOKENS_IN, TOKENS_OUT
from testbed.speaking import gemini_speech, receiver, tone, wav_of

CALL = TOKENS_IN + TOKENS_OUT
RECORDED = Path(__file__).parents[3] / "testbed" / "regression"


@pytest.fixture(autouse=True)
def fresh_backends(monkeypatch):
    monkeypatch.setattr(roles, "_open", {})


@pytest.mark.parametrize("role", [Role.GLANCE, Role.FOCUS])
def test_a_what_if_replay_shares_the_home_s_cap(provider, tmp_path, role):
    chosen = {f"{role}_backend": "openai"}
    settings = Settings(home=str(tmp_path), daily_token_cap=1000, **chosen)

    def replay():
        bag = Bag(RECORDED)
        others = WhatIfModels(bag, {role}, settings, None)
        ReplaySession(bag, lambda topic, payload: None, None, None, others).play()
        return others.failed

    spending.add(tmp_path, "reflect", 999)
    replay()
    assert spending.today(tmp_path) == {"reflect": 999, role: CALL}
    assert "the daily token cap is reached" in replay() and len(provider.requests) == 1


def test_doctor_s_trial_counts_and_is_capped(provider, tmp_path):
    chosen = {"glance_backend": "openai", "focus_backend": "openai"}
    settings = Settings(home=str(tmp_path), daily_token_cap=CALL, **chosen)
    _, focus = trial.of_models(settings, [])
    assert spending.today(tmp_path) == {"glance": CALL} and len(provider.requests) == 1
    assert "the daily token cap is reached" in focus.found


def test_a_hosted_voice_counts_and_is_capped(tmp_path, monkeypatch):
    with receiver() as gemini:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", gemini.url)
        monkeypatch.setenv("GEMINI_API_KEY", "key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        usage = {"total_input_tokens": 4, "total_output_tokens": 6}
        gemini.reply = gemini_speech(wav_of(tone(0.01))) | {"usage": usage}
        settings = Settings(home=str(tmp_path), daily_token_cap=10, play_cmd="true")
        voice = speakers._open("gemini_tts", settings)
        voice.say(Utterance(0, "reaches the cap"))
        voice.say(Utterance(0, "passes it once"))
        with pytest.raises(NotDelivered, match="the daily token cap is reached"):
            voice.say(Utterance(0, "is not sent"))
        voice.close()
    assert spending.today(tmp_path) == {"voice": 20} and len(gemini.requests) == 2


def test_reflect_gets_frames_of_glance_s_size(provider, tmp_path):
    settings = Settings(home=str(tmp_path), reflect_backend="openai", glance_max_dim=640)
    frame = pictures.jpeg(np.zeros((1080, 1920, 3), np.uint8), 80)
    shots = (Shot(0.0, "screen", "digest"),)
    request = ModelRequest(
        0.0, Role.REFLECT, 1, shots, (), task=Task.REFLECT, system="s", prompt="p", images=(frame,)
    )
    assert not ModelCaller(Role.REFLECT, roles.for_role("reflect", settings), settings)(
        request
    ).error
    assert Image.open(io.BytesIO(provider.requests[0].images[0])).size == (640, 360)


def test_a_role_whose_key_is_on_another_host_is_still_hosted_and_capped(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    settings = Settings(nodes=["glance"], focus_backend="anthropic", reflect_backend="anthropic")
    for role in ("focus", "reflect"):
        traits = roles.traits_of(role, settings)
        assert traits.hosted and traits.daily_tokens == spending.HOSTED_DAILY_TOKENS


def test_reflect_on_another_host_counts_towards_glance_s_cap(
    saccade, provider, tmp_path, monkeypatch
):
    monkeypatch.setenv("SACCADE_DAILY_TOKEN_CAP", "1000")
    monkeypatch.setenv("SACCADE_REFLECT_PERIOD_S", "1")
    (tmp_path / "other").mkdir()
    other = Saccade(tmp_path / "other")
    other.namespace, other.commands = saccade.namespace, saccade.commands
    other.home.mkdir()
    spending.add(other.home, "focus", 999)
    backends = ("--glance", "stub", "--focus", "stub", "--reflect", "openai", "--compact")
    workstation = other("run", "--nodes", "glance,focus", *backends)
    nodes = "capture,perception,rule_executor,actuator,reflect"
    edge = saccade("run", "--nodes", nodes, "--sensor", "stub", *backends).ready()
    workstation.says("warning", "the daily token cap is reached", 120)
    edge.interrupt()
    assert spending.today(other.home)["reflect"] >= CALL
