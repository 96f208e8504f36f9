"""What the live page's server turns down, asked without a browser."""

import json

import pytest

from testbed.agent import Saccade
from testbed.page_client import PageClient
from testbed.served_page import free_port

RULES = """
gauge.lit = { color = "#d02020" }
rule = [{ id = "tap", trigger = { lit = ">0.5" }, action = "k t" }]
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    saccade = Saccade(tmp_path_factory.mktemp("page"))
    run = saccade(
        *("run", "--sensor", "stub", "--rules", saccade.rules(RULES), "--compact"),
        *("--glance", "stub", "--focus", "off", "--reflect", "off", "--web", free_port()),
    )
    try:
        yield PageClient(run.ready())
    finally:
        run.interrupt()


def test_without_the_token_or_as_another_host_nothing_is_shown_or_changed(client):
    digest = client.picture()
    reads = ("state", "static/page.js", "rows/1", f"pictures/{digest}")
    requests = [*((path, None) for path in reads), ("stop", {}), ("preview", {})]
    requests.append(("edits/add-watch", {"text": "let in"}))
    before = client.files()
    for token, headers in (
        ("", {}),
        (client.token[:-1], {}),
        (client.token, {"Host": f"bench.example.org:{client.port}"}),
        (client.token, {"Origin": f"http://127.0.0.1:{client.port + 1}"}),
        (client.token, {"Origin": "null"}),
    ):
        answers = [client.ask(f"/{token}/{path}", body, **headers) for path, body in requests]
        for status, body in (*answers, client.ask(f"/?token={token}", **headers)):
            assert status == 403 and len(body) < 100 and client.token.encode() not in body
    assert client.files() == before and not client.state()["stopped"]
    assert [client.ask(f"/{client.token}/{path}")[0] for path in reads[:2]] == [200, 200]


@pytest.mark.parametrize(
    ("path", "body", "told"),
    [
        ("state?since=x", None, "since"),
        ("rows/999999", None, "no longer"),
        ("edits/add-watch", {"text": " "}, "characters"),
        ("edits/add-watch", [], "object"),
        ("edits/add-watch", {"text": "a", "source": "webcam"}, "no sensor"),
        ("edits/remove-watch", {"name": "none"}, "no kept watch"),
        ("edits/reject-rule", {"name": "tap"}, "tap"),
        ("preview", {"source": "stub", "region": [630, 0, 20, 20], "measure": "dark"}, "640x480"),
    ],
)
def test_a_bad_request_is_told_why_and_changes_nothing(client, path, body, told):
    client.picture()
    before = client.files()
    status, answer = client.ask(f"/{client.token}/{path}", body)
    assert status == 400 and told in json.loads(answer)["error"]
    assert client.files() == before
