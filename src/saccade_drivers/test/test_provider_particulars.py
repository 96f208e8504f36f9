"""What only one backend does, through its real SDK against the loopback server."""

from dataclasses import replace

import pytest

from saccade_core.attention.events import (
    Role,
)
from saccade_core.errors import BadInput
from testbed.provider_calls import GLANCE, JUDGE, ROUTES, failure, jpeg, wav
from testbed.providers import provider_server
from testbed.providers_wire import TOKENS_IN


def test_an_audio_model_hears_through_a_function_call(provider):
    backend = ROUTES["chat"].open("gpt-audio")
    assert backend.hears and not backend.sees(Role.GLANCE)
    assert backend.answer(replace(GLANCE, sounds=(wav(),))).sighting.salience == 0.1
    assert provider.requests[0].sounds == [wav()]


def test_a_compatible_server_can_be_declared_blind(provider):
    backend = ROUTES["chat"].open(openai_vision=False)
    assert ROUTES["chat"].open().sees(Role.FOCUS) and not backend.sees(Role.FOCUS)
    assert "cannot see" in str(failure(backend, replace(GLANCE, images=(jpeg(),))))
    assert not provider.requests


def test_a_compatible_server_may_pass_on_the_thinking_and_a_fence(provider):
    provider.reply_form = "<think>Nothing moves.</think>\n\n```json\n{}\n```"
    assert ROUTES["chat"].open().answer(GLANCE).sighting.salience == 0.1


def test_a_cloud_model_under_a_local_name_is_sent_nothing(provider):
    provider.listing = {"capabilities": ["vision"], "remote_host": "https://cloud.example"}
    with pytest.raises(BadInput, match="runs in Ollama's cloud"):
        ROUTES["ollama"].open("alias").fetch(Role.GLANCE)
    assert "cloud" in str(failure(ROUTES["ollama"].open("alias"))) and not provider.requests
    assert ROUTES["ollama"].open("big:120b-cloud").answer(GLANCE).tokens_in == TOKENS_IN


def test_a_proxy_gets_no_call_to_a_local_server(provider, monkeypatch):
    with provider_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        ROUTES["ollama"].open().answer(GLANCE)
    assert len(provider.requests) == 1


def test_gemini_is_asked_for_the_level_that_it_is_priced_at(provider):
    backend, sizes = ROUTES["gemini"].open(), [(768, 432), (720, 1280), (1920, 1080), (2560, 16)]
    backend.answer(replace(GLANCE, images=tuple(jpeg(*size) for size in sizes)))
    parts = provider.requests[0].body["input"][0]["content"]
    assert [part["resolution"] for part in parts[:-1]] == ["low", "medium", "high", "ultra_high"]
    assert [backend.image_tokens(*size) for size in sizes] == [280, 560, 1120, 2240]


def resumed_from(provider):
    return [setup["sessionResumption"].get("handle") for setup in provider.live.setups]


@pytest.mark.parametrize("leaves", ["after", "during"])
def test_live_resumes_across_go_away_with_no_failed_call(provider, leaves):
    backend = ROUTES["live"].open()
    backend.answer(GLANCE)
    provider.live.leaves = leaves
    for _ in range(3):
        assert backend.answer(GLANCE).tokens_in == TOKENS_IN
    assert resumed_from(provider) == [None, provider.live.handles[leaves == "after"]]


def test_live_resumes_after_a_drop_and_starts_afresh_when_the_handle_has_expired(provider):
    backend = ROUTES["live"].open()
    for expired in (False, True):
        backend.answer(GLANCE)
        provider.fault = "drop"
        failure(backend)
        provider.fault = None
        if expired:
            provider.live.handles.clear()
    backend.answer(GLANCE)
    assert resumed_from(provider) == [None, "handle-1", "handle-3", None]


def test_live_keeps_a_session_for_each_role_until_its_set_up_changes(provider):
    backend = ROUTES["live"].open()
    for request in (GLANCE, JUDGE, GLANCE, JUDGE, replace(GLANCE, system="New.")):
        backend.answer(request)
    assert resumed_from(provider) == [None] * 3 and provider.requests[-1].system == "New."


def test_live_mixes_stereo_down_and_refuses_what_is_no_wav(provider):
    backend = ROUTES["live"].open()
    backend.answer(replace(GLANCE, sounds=(wav(b"\x02\x00\x04\x00" * 9, channels=2),)))
    assert provider.requests[0].sounds == [wav(b"\x03\x00" * 9)]
    assert "16-bit WAV" in str(failure(backend, replace(GLANCE, sounds=(b"junk",))))


def test_live_trusts_no_unknown_certificate(provider, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "is not trusted" in str(failure(ROUTES["live"].open())) and not provider.live.setups


def test_ollama_s_window_grows_to_hold_the_request(provider):
    backend = ROUTES["ollama"].open("qwen2.5vl")
    clip = replace(GLANCE, images=(jpeg(1920, 1080),) * 4)
    for request in (GLANCE, clip, replace(GLANCE, prompt="t=1.5 " * 10_000), GLANCE):
        backend.answer(request)
    windows = [request.body["options"]["num_ctx"] for request in provider.requests]
    assert windows == [8192, 16384, 32768, 32768]
