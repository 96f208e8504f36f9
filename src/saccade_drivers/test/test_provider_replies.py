"""What the provider backends decide without a server."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.attention.events import ModelRequest, Question, Role, Task
from saccade_core.errors import BadInput
from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.ollama import Ollama
from saccade_drivers.backends.openai import OpenAI
from saccade_drivers.backends.replies import PROSE_CHARACTERS, BadReply
from saccade_drivers.backends.schemas import parse
from saccade_drivers.settings.providers import ProviderSettings

ONE, TWO = {"number": 1, "met": True}, {"number": 2, "met": False}
GOOD = {
    Task.GLANCE: {
        "summary": "s",
        "salience": 1,
        "escalate": False,
        "watches": [ONE, TWO],
        "next_look_s": 0,
    },
    Task.JUDGE: {"speak": True, "text": "t", "reason": "r"},
    Task.GOAL: {"clx": "k a", "status": "done", "reason": "r"},
}


def parsed(task, **changes):
    request = ModelRequest(0.0, Role.GLANCE, 1, (), (Question("a"), Question("b")), task=task)
    return parse(request, json.dumps(GOOD[task] | changes))


@pytest.mark.parametrize(
    ("task", "changes", "words"),
    [
        (Task.GLANCE, {"salience": -0.1}, "salience"),
        (Task.GLANCE, {"salience": float("nan")}, "salience"),
        (Task.GLANCE, {"salience": "0.5"}, "salience"),
        (Task.GLANCE, {"escalate": "no"}, "escalate"),
        (Task.GLANCE, {"next_look_s": -1}, "next_look_s"),
        (Task.GLANCE, {"next_look_s": float("inf")}, "next_look_s"),
        (Task.GLANCE, {"watches": [ONE]}, "exactly once"),
        (Task.GLANCE, {"watches": [ONE, ONE]}, "exactly once"),
        (Task.GLANCE, {"watches": [ONE, TWO, TWO]}, "exactly once"),
        (Task.GLANCE, {"watches": [ONE, TWO, {"number": 3, "met": True}]}, "exactly once"),
        (Task.GLANCE, {"watches": [ONE, {"number": 2}]}, "watches.met: field required"),
        (Task.JUDGE, {"text": " \n"}, "gives no text"),
        (Task.GOAL, {"status": "resting"}, "status"),
        (Task.GOAL, {"clx": "k a;" * 2000}, "clx"),
    ],
)
def test_a_doubtful_reply_is_refused(task, changes, words):
    parsed(task)
    with pytest.raises(BadReply, match=words):
        parsed(task, **changes)


JUDGING = ModelRequest(0.0, Role.FOCUS, 1, (), (), task=Task.JUDGE)
DRAFT = json.dumps({"speak": True, "text": "a draft", "reason": ""})


@pytest.mark.parametrize("text", ["t", "a sign says </think> {} and ```json"])
@pytest.mark.parametrize(
    "form",
    [
        "ANSWER",
        "```json\nANSWER\n```",
        "```\r\nANSWER\r\n```\r\n",
        "```JSON ANSWER```",
        "Here it is:\n\n```json\nANSWER\n```\nI hope that helps.",
        "<think>\n\n</think>\n\nANSWER",
        "<think>Perhaps ```json\nDRAFT\n```? No.</think>\n```json\nANSWER\n```",
        "DRAFT would be wrong.\n</think>ANSWER",
        "[THINK]DRAFT[/THINK]ANSWER",
    ],
)
def test_json_is_found_in_a_fence_and_after_thinking(form, text):
    answer = json.dumps(GOOD[Task.JUDGE] | {"text": text})
    reply = form.replace("DRAFT", DRAFT).replace("ANSWER", answer)
    assert parse(JUDGING, reply).judgement.text == text


@pytest.mark.parametrize(
    "form",
    [
        "<think>DRAFT",
        "<think>```json\nDRAFT\n```",
        "<think>DRAFT</think>",
        "```json\nDRAFT\n```</think>I cannot tell.",
        "```json\nDRAFT\n``` or ```json\nDRAFT\n```",
        "I would not say DRAFT",
        "```json\n[DRAFT]\n```",
    ],
)
def test_a_draft_or_a_choice_is_not_taken_for_the_answer(form):
    with pytest.raises(BadReply, match="not a JSON object"):
        parse(JUDGING, form.replace("DRAFT", DRAFT))


@given(st.text(), st.integers(0, 600))
def test_prose_becomes_one_short_line_that_cannot_steer_a_terminal(text, repeats):
    summary = parsed(Task.GLANCE, summary=f"\x1b[2J{text}\n" * repeats).sighting.summary
    assert len(summary) <= PROSE_CHARACTERS and not set(summary) & set("\x00\x1b\x9b\r\n")


@pytest.mark.parametrize(
    ("header", "body", "wait_s"),
    [
        ("7", "", 7),
        ("", '{"error": {"details": [{"retryDelay": "12.5s"}]}}', 12.5),
        ("Wed, 21 Oct 2015 07:28:00 GMT", "", 0),
        ("9" * 400, "", 86_400),
        *((junk, "", 0) for junk in ("soon", "nan", "-3", "1.2.3")),
    ],
)
def test_retry_after_is_always_a_usable_wait(header, body, wait_s):
    assert Rejection(429, body, header).wait_s == wait_s


def test_a_servers_own_words_are_kept_without_what_varies_or_is_secret():
    endpoint = Endpoint("Acme", "http://127.0.0.1:1", "ACME_URL", "sk-secret", "ACME_KEY")
    body = json.dumps({"error": {"message": "m-4 needs 5.6 GiB\nfor sk-secret (req_abc)"}})
    assert Rejection(400, body).explain(endpoint, "m-4", "") == (
        "Acme rejects the request (HTTP 400): m-4 needs … GiB for … …"
    )


@pytest.mark.parametrize(
    ("host", "model", "url", "hosted"),
    [
        ("", "", "http://127.0.0.1:11434", False),
        ("0.0.0.0", "gemma3:4b", "http://0.0.0.0:11434", False),
        (":9000", "", "http://127.0.0.1:9000", False),
        ("::1", "", "http://[::1]:11434", False),
        ("localhost:9000/", "", "http://localhost:9000", False),
        ("", "big:120b-cloud", "http://127.0.0.1:11434", True),
        ("", "big:cloud", "http://127.0.0.1:11434", True),
        ("https://localhost.example/a/", "", "https://localhost.example/a", True),
    ],
)
def test_ollama_is_private_only_on_this_machine(host, model, url, hosted, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    backend = Ollama(model, ProviderSettings())
    assert (backend._endpoint.url, backend.hosted) == (url, hosted)


def test_openai_itself_needs_a_key_and_takes_responses(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    backend = OpenAI("", ProviderSettings())
    assert backend._api == "responses" and backend._root is None
    with pytest.raises(BadInput, match="set OPENAI_API_KEY"):
        backend.fetch(Role.FOCUS)


def test_opening_imports_no_sdk():
    script = """
import sys
from saccade_drivers.backends import anthropic, gemini, gemini_live, ollama, openai
from saccade_drivers.settings.providers import ProviderSettings
kinds = anthropic.Anthropic, gemini.Gemini, gemini_live.GeminiLive, ollama.Ollama, openai.OpenAI
for kind in kinds:
    backend = kind("", ProviderSettings())
    assert 0 < backend.image_tokens(768, 432) <= backend.image_tokens(1920, 1080)
print(*sys.modules.keys() & {"anthropic", "google.genai", "ollama", "openai", "httpx2"})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
