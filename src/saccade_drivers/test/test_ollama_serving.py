"""Ollama's context, loading and memory, and the servers that copy its API, on the loopback one."""

import io
import logging
import threading
from dataclasses import replace
from functools import partial

import pytest
from PIL import Image

from saccade_core.attention.events import Role
from saccade_drivers.backends import ModelError, ollama_loading
from testbed.provider_calls import GLANCE, JUDGE, ROUTES, failure, jpeg

FULL_FRAMES = replace(JUDGE, images=(jpeg(1920, 1080),) * 3)


@pytest.fixture(params=["ollama", "chat"])
def route(request, provider, monkeypatch):
    """Ollama by its own API, and by OpenAI's at the same root."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    return partial(ROUTES[request.param].open, "seer")


def sizes(request):
    return [Image.open(io.BytesIO(image)).size for image in request.images]


def windows(provider):
    return [request.body["options"].get("num_ctx") for request in provider.requests]


def trained_for(provider, tokens):
    facts = {"general.architecture": "seer", "seer.context_length": tokens}
    provider.listing = {"capabilities": ["vision"], "model_info": facts}


@pytest.mark.parametrize(
    ("capabilities", "sees"), [(["completion", "multimodal"], True), (["completion"], False)]
)
def test_llama_cpp_tells_whether_its_model_sees(provider, route, capabilities, sees):
    provider.listing, provider.loaded = {"capabilities": capabilities, "model_info": ""}, None
    backend = route()
    assert backend.sees(Role.GLANCE) == sees
    backend.answer(replace(GLANCE, images=(jpeg(),) * sees))
    assert len(provider.requests[0].images) == sees and provider.loads.empty()


def test_the_window_grows_for_pictures_that_cost_more_than_was_estimated(provider):
    provider.prompt_tokens = lambda request: 2900 * len(request.images)
    backend, small = ROUTES["ollama"].open("seer"), replace(JUDGE, images=(jpeg(),) * 3)
    backend.answer(small)
    backend.answer(GLANCE)
    assert windows(provider) == [8192, 16384, 16384] and provider.loads.qsize() == 2


def test_a_window_that_cannot_be_loaded_is_not_asked_for_by_later_calls(provider):
    provider.most_loadable_tokens = 8192
    backend = ROUTES["ollama"].open("seer")
    with pytest.raises(ModelError, match="more system memory"):
        backend.answer(FULL_FRAMES)
    backend.answer(GLANCE)
    assert windows(provider) == [8192]


def test_at_the_model_s_own_limit_the_pictures_shrink(provider, caplog):
    trained_for(provider, 8192)
    provider.prompt_tokens = lambda request: 900 + sum(w * h // 784 for w, h in sizes(request))
    backend = ROUTES["ollama"].open("seer")
    for _ in range(2):
        backend.answer(FULL_FRAMES)
    assert set(windows(provider)) == {8192} and sizes(provider.requests[-1]) == [(1344, 756)] * 3
    assert caplog.text.count("scaled down") == 1


def test_what_cannot_fit_is_an_error_and_is_not_cut(provider):
    trained_for(provider, 4096)
    provider.prompt_tokens = lambda request: 5000
    assert "does not fit the context of seer" in str(failure(ROUTES["ollama"].open("seer")))
    unset = ROUTES["ollama"].open("seer", ollama_context_tokens=0)
    assert "SACCADE_OLLAMA_CONTEXT_TOKENS" in str(failure(unset))
    assert windows(provider) == [4096, None]


def test_a_larger_window_that_is_loaded_already_is_shared(provider):
    provider.loaded = {"seer:latest": 32768}
    backend = ROUTES["ollama"].open("seer")
    backend.answer(GLANCE)
    assert provider.loads.empty()
    provider.loaded.clear()
    backend.answer(GLANCE)
    assert windows(provider) == [32768, 8192]


def test_loading_may_outlast_the_limit_of_a_call_and_is_announced(provider, route, monkeypatch):
    backend, overdue = route(model_timeout_s=1), threading.Event()
    backend.load()
    monkeypatch.setattr(logging, "warning", lambda *_: overdue.set())
    provider.on_load = overdue.wait
    backend.answer(GLANCE)
    backend.answer(GLANCE)
    assert overdue.is_set() and provider.loads.qsize() == 1


def test_a_loading_that_never_ends_is_given_up(provider, monkeypatch):
    monkeypatch.setattr(ollama_loading, "LOADING_S", 0)
    provider.on_load = provider.closing.wait
    backend = ROUTES["ollama"].open("seer", model_timeout_s=1)
    backend.load()
    assert "has not loaded seer" in str(failure(backend))


def test_a_model_is_kept_in_memory_between_calls(provider, route):
    route(ollama_keep_alive_s=0.06).answer(GLANCE)
    loading, *renewals = (provider.loads.get() for _ in range(3))
    assert loading["keep_alive"] == 0.06 and renewals == [loading] * 2


def test_keep_alive_can_be_left_to_the_server(provider):
    ROUTES["ollama"].open(ollama_keep_alive_s=0).answer(GLANCE)
    assert "keep_alive" not in provider.loads.get()
    ROUTES["ollama"].open().answer(GLANCE)
    assert [request.body.get("keep_alive") for request in provider.requests] == [None, 600]
