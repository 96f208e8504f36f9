"""The `apprise` speaker, against a real SMTP server and an HTTP one, both on loopback."""

import base64
import contextlib
import io
import logging

import pytest

from saccade.nodes.actuator.speakers import Speakers, check
from saccade.settings import Settings
from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident, Severity
from testbed.desktop import eventually
from testbed.mail import mail_server
from testbed.mosquitto import free_port
from testbed.speaking import receiver

pytestmark = pytest.mark.integration

JPEG = b"\xff\xd8\xff" + bytes(30_000)
TEXT = "Zoë <b>来了</b> & waits"


@pytest.fixture
def mail():
    port = free_port()
    with contextlib.ExitStack() as running:
        yield (
            f"mailto://127.0.0.1:{port}?from=agent@lab.test&to=ann@lab.test,bo@lab.test",
            lambda **options: running.enter_context(mail_server(port, **options)),
        )


@pytest.fixture
def start(tmp_path, monkeypatch):
    started = []

    def start(*urls):
        monkeypatch.setenv("SACCADE_APPRISE_URL", ", ".join(urls))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        settings, warnings = Settings(home=str(tmp_path), speaker=["apprise"]), []
        started.append(Speakers(None, settings, warnings.append, print))
        return started[-1], warnings

    yield start
    for speakers in started:
        speakers.close()


def tell(speakers, name, local_only=False):
    watch = "a door\r\nBcc: eve@lab.test"
    incident = Incident(name, "rover", 1, 10**18, TEXT, "", watch, Severity.ERROR, snapshot=JPEG)
    speakers.say(Utterance(1, TEXT, local_only=local_only), incident)


def chat_at(server):
    return server.url.replace("http", "json") + "/secret-path"


def test_mail_that_is_down_holds_up_no_chat_and_comes_later_with_its_picture(mail, start):
    url, serve = mail
    with receiver() as chat:
        speakers, warnings = start(url, chat_at(chat))
        tell(speakers, "first")
        tell(speakers, "second", local_only=True)
        eventually(lambda: len(chat.requests) == 2 and warnings)
        assert "apprise-mailto" in warnings[0]
        inbox = serve()
        eventually(lambda: speakers.health()["apprise-mailto delivered"] == 2)
    shared, private = (it.json for it in chat.requests)
    assert (shared["message"].splitlines()[0], shared["type"]) == (TEXT, "failure")
    assert base64.b64decode(shared["attachments"][0]["base64"]) == JPEG
    assert not private["attachments"] and "Id: second" in private["message"]

    pictures = [[it.get_content() for it in each.iter_attachments()] for each in inbox]
    assert [it["To"] for it in inbox] == ["ann@lab.test", "bo@lab.test"] * 2
    assert pictures == [[JPEG], [JPEG], [], []]
    assert (inbox[0]["Subject"], inbox[0]["Bcc"]) == ("rover: a door Bcc: eve@lab.test", None)
    assert TEXT in inbox[0].get_body(("html", "plain")).get_content()
    assert inbox[0].get_body().get_content_type() == "text/plain"


def test_words_go_without_a_picture_that_is_too_large(mail, start):
    url, serve = mail
    inbox = serve(data_size_limit=10_000)
    with receiver() as chat:
        chat.status = lambda request: 413 if len(request.body) > 10_000 else 200
        speakers, warnings = start(url, chat_at(chat))
        tell(speakers, "first")
        eventually(lambda: not speakers.busy)
    assert (len(inbox), len(chat.accepted), warnings) == (2, 1, [])


def test_a_failure_and_a_bad_address_are_named_without_their_secrets(start, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log := io.StringIO())])
    with receiver() as chat:
        chat.status = 401
        speakers, warnings = start(chat_at(chat))
        tell(speakers, "first")
        assert "HTTP 401" in eventually(lambda: warnings)[0]
        monkeypatch.setenv("SACCADE_APPRISE_URL", f"{chat_at(chat)} nosuch://secret")
        with pytest.raises(BadInput, match="address 2 of SACCADE_APPRISE_URL") as refusal:
            check(Settings(speaker=["apprise"]))
    assert "secret" not in f"{warnings}{refusal.value}{log.getvalue()}"
