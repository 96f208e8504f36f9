"""Every backend's real SDK against the loopback server, and two of them against a real Ollama."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from saccade_core.attention.events import (
    Judgement,
    Role,
    Sighting,
    Step,
    Verdict,
)
from saccade_core.errors import BadInput
from saccade_core.rules import RuleFile, parse_table
from testbed import ollama as real
from testbed.provider_calls import GLANCE, GOAL, JUDGE, REFLECT, ROUTES, failure, jpeg, wav
from testbed.providers import KEY, provider_server, quiet_answer
from testbed.providers_wire import TOKENS_IN, TOKENS_OUT

REAL = {f"real-{api}": replace(ROUTES[api], model=real.MODEL) for api in ("ollama", "chat")}
every_api = pytest.mark.parametrize("api", ROUTES)
real_ollama = pytest.mark.parametrize("api", REAL)
mock_and_real = pytest.mark.parametrize("api", ROUTES | REAL)


@pytest.fixture(scope="module")
def ollama_environment():
    if not real.installable():
        pytest.skip("Ollama is installed with micromamba, which is not on PATH")
    with real.ollama_server() as environment:
        yield environment


@pytest.fixture
def route(api, provider, request, monkeypatch):
    if api in REAL:
        for name, value in request.getfixturevalue("ollama_environment").items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv(REAL[api].key_variable)
    return (ROUTES | REAL)[api]


@mock_and_real
def test_each_task_gets_a_valid_answer_and_its_bill(route):
    backend = route.open(model_timeout_s=200)
    backend.fetch(Role.GLANCE)
    backend.load()
    glanced, judged, stepped = (backend.answer(request) for request in (GLANCE, JUDGE, GOAL))
    assert [verdict.watch for verdict in glanced.sighting.verdicts] == [
        question.watch for question in GLANCE.questions
    ]
    assert judged.judgement != Judgement() and stepped.step != Step()
    for answer in (glanced, judged, stepped):
        assert answer.tokens_in > 10 and answer.tokens_out > 10


@every_api
def test_the_request_goes_as_written_and_the_reply_comes_back_whole(api, route, provider):
    watches = [{"number": 2, "met": True}, {"number": 1, "met": False}]
    replies = {
        "glance": {
            "summary": "猫",
            "salience": 0.8,
            "escalate": True,
            "watches": watches,
            "next_look_s": 2.5,
        },
        "judge": {"speak": True, "text": "A cat.", "reason": "asked for"},
        "goal": {"clx": 't "a"\nk enter', "status": "working", "reason": "a field"},
    }
    provider.answer = lambda request: replies[request.task]
    backend, images = route.open(), (jpeg(), jpeg(color="blue"))
    requests = [replace(r, images=images, prompt=f"{r.prompt} é猫") for r in (GLANCE, JUDGE, GOAL)]
    glanced, judged, stepped = map(backend.answer, requests)

    verdicts = (Verdict("the door is open", False, 0.0), Verdict("a cat is here", True, 1.0))
    assert glanced.sighting == Sighting("猫", 0.8, True, verdicts, 2.5)
    assert judged.judgement == Judgement(True, "A cat.", "asked for")
    assert stepped.step == Step('t "a"\nk enter', "working", "a field")
    assert (glanced.tokens_in, glanced.tokens_out) == (TOKENS_IN, TOKENS_OUT)
    for sent, got in zip(requests, provider.requests, strict=True):
        assert (got.api, got.task, got.model) == (api, sent.task, backend.defaults[sent.role])
        assert (got.texts, got.images) == ([sent.system, sent.prompt], list(images))


FAULTS = {
    "429": "rate limit",
    "429-date": "rate limit",
    "500": "server error",
    "bad-key": "does not accept the key: check [A-Z]+_API_KEY",
    "unknown-model": 'has no model "',
    "refusal": "refused|not a JSON object",  # Ollama has no way to mark one
    "cut-off": "cut off",
    "empty": "it is empty",
    "no-body": "does not follow the protocol|no connection to|it is empty",
    "out-of-range": "salience: input should be less than or equal to 1",
    "drop": "no connection to",
    "not-the-protocol": "does not follow the protocol",
}


@every_api
def test_a_fault_is_one_attempt_with_a_steady_message_and_the_next_call_works(api, route, provider):
    backend = route.open()
    provider.retry_after_s = 30  # as a date, a short one may have passed by the time it is read
    for fault, words in FAULTS.items():
        provider.fault, before = fault, len(provider.requests)
        first, second = failure(backend), failure(backend)
        assert pytest.RaisesExc(match=words).matches(first), (fault, str(first))
        assert str(first) == str(second)
        # Live turns some down as the connection opens, before there is a request.
        assert len(provider.requests) - before in ((0, 1, 2) if api == "live" else (2,))
        if fault.startswith("429"):
            assert 0 < second.retry_after_s <= provider.retry_after_s + 1
        if fault in ("refusal", "cut-off", "empty", "out-of-range"):
            assert (first.tokens_in, first.tokens_out) == (TOKENS_IN, TOKENS_OUT)
        provider.fault = None
        assert backend.answer(GLANCE).sighting.summary == "nothing is happening"
    assert {request.api for request in provider.requests} == {api}


@every_api
@pytest.mark.parametrize("fault", ["hang", "drip"])
def test_the_time_limit_bounds_the_whole_call(route, provider, fault):
    backend = route.open()
    backend.answer(GLANCE)
    patient, provider.fault = backend._settings, fault
    backend._settings = patient.model_copy(update={"model_timeout_s": 0.25})
    assert "no reply within 0.25 s" in str(failure(backend))
    backend._settings, provider.fault = patient, None
    assert backend.answer(GLANCE).sighting.summary == "nothing is happening"


@every_api
def test_a_server_that_starts_late_is_no_error_until_it_is_called(route, provider, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        url = os.environ[route.url_variable].replace(str(provider.server_port), str(port))
        monkeypatch.setenv(route.url_variable, url)
        backend = route.open()
        backend.fetch(Role.GLANCE)
        backend.load()
        assert backend.sees(Role.GLANCE)
        message = str(failure(backend))
        assert f"127.0.0.1:{port}" in message and route.url_variable in message
    with provider_server(port):
        assert backend.answer(GLANCE).tokens_in == TOKENS_IN


@every_api
def test_one_connection_is_reused_and_one_role_does_not_hold_up_the_other(route, provider):
    backend = route.open()
    for _ in range(2):
        backend.answer(GLANCE)
    assert len({request.connection for request in provider.requests}) == 1

    def wait_for_a_glance(request):
        while request.task == "judge" and provider.requests[-1].task != "glance":
            time.sleep(0.005)
        return quiet_answer(request)

    provider.answer = wait_for_a_glance
    with ThreadPoolExecutor() as pool:
        judged = pool.submit(backend.answer, JUDGE)
        while provider.requests[-1].task != "judge" and not judged.done():
            time.sleep(0.005)
        backend.answer(GLANCE)
        assert judged.result().judgement.reason == "nothing needs saying"


@every_api
def test_sound_goes_only_to_a_backend_that_hears(api, route, provider):
    backend, request = route.open(), replace(GLANCE, sounds=(wav(),))
    assert backend.hears == (api in ("gemini", "live"))
    if backend.hears:
        backend.answer(request)
        assert provider.requests[0].sounds == [wav()]
    else:
        assert "takes no sound" in str(failure(backend, request)) and not provider.requests


@every_api
def test_bad_variables_are_bad_input_that_repeats_no_secret(api, route, monkeypatch):
    monkeypatch.setenv(route.key_variable, f"{KEY} é")
    with pytest.raises(BadInput, match=f"^{route.key_variable} holds a space"):
        route.open().fetch(Role.GLANCE)
    monkeypatch.delenv(route.key_variable)
    if api in ("ollama", "chat", "responses"):
        route.open().fetch(Role.GLANCE)  # a server of one's own needs no key
    else:
        with pytest.raises(BadInput, match=f"needs a key: set {route.key_variable}"):
            route.open().fetch(Role.GLANCE)
    monkeypatch.setenv(route.url_variable, "http://me:secret@127.0.0.1:port")
    with pytest.raises(BadInput, match=f"^{route.url_variable} is not a server's address") as bad:
        route.open()
    assert "secret" not in str(bad.value)


@every_api
def test_effort_is_sent_only_for_the_role_that_has_one(route, provider):
    backend = route.open(glance_effort="low")
    backend.answer(GLANCE)
    backend.answer(JUDGE)
    assert ["'low'" in str(request.body).lower() for request in provider.requests] == [True, False]


@real_ollama
def test_a_real_text_only_model_is_sent_no_image(route):
    assert not route.open().sees(Role.GLANCE)
    assert "cannot see" in str(failure(route.open(), replace(GLANCE, images=(jpeg(),))))


@real_ollama
def test_a_real_server_names_the_model_to_pull(route):
    with pytest.raises(BadInput, match="`ollama pull absent:1b`"):
        route.open("absent:1b").fetch(Role.GLANCE)
    assert "`ollama pull absent:1b`" in str(failure(route.open("absent:1b")))


@real_ollama
@pytest.mark.parametrize("asked", [GLANCE, REFLECT], ids=["glance", "reflect"])
def test_a_real_reply_that_is_cut_off_is_an_error_and_is_billed(route, asked):
    error = failure(route.open(model_max_tokens=16, model_timeout_s=200), asked)
    assert "cut off" in str(error) and error.tokens_out == 16


@real_ollama
def test_a_real_server_answers_again_after_a_call_was_given_up(route):
    assert "no reply within" in str(failure(route.open(model_timeout_s=0.1)))
    unwatched = replace(GLANCE, questions=())
    assert route.open(model_timeout_s=200).answer(unwatched).sighting.verdicts == ()


@every_api
def test_a_rule_update_comes_back_as_a_rule_and_no_value_can_add_a_key(route, provider):
    note = '"\nstate = "live"'
    clauses = [("hp", ">", "0.1"), ("hp", "<", "30%"), ("ocr_contains", "is", "OK")]
    clauses += [("region", "is", "1, 2,3,4"), ("when", "is", "rate(hp, 2s) < 0 or hp < 0.2")]
    update = {
        "op": "propose",
        "id": "x",
        "gauges": [
            {"name": "hp", "source": "", "region": [0, 0, 9, 9], "kind": "dark", "value": "80"}
        ],
        "trigger": [dict(zip(("signal", "op", "value"), it, strict=True)) for it in clauses],
        "action": "m {cx} {cy} c",
        "expect": [],
        "cooldown_s": 0.5,
        "note": note,
    }
    provider.answer = lambda request: quiet_answer(request) | {"rule_updates": [update]}
    (proposal,) = route.open().answer(REFLECT).reflection.proposals
    (rule,) = parse_table((RuleFile("", proposal.text),)).rules
    assert [it.threshold for it in rule.trigger[:2]] == [0.1, 0.3] and rule.cooldown_s == 0.5
    assert rule.trigger[2].gauge.label == "rate(hp, 2s) < 0 or hp < 0.2"
    assert rule.trigger[3].gauge.probe.region == (1, 2, 3, 4) and rule.note == '" state = "live"'
