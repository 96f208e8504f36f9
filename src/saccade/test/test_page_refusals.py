"""Whom the page's server lets in, and what it turns down, asked without a browser."""

import json
import shutil
import stat

import pytest

from saccade.cli.page import page
from saccade.history.index import History
from saccade.home.page_token import FILE, PageToken
from saccade.web import address, server
from saccade.web.auth import key_of
from saccade_core.errors import BadInput
from testbed.page_client import PageClient
from testbed.regression_bag import BAG
from testbed.served_page import served

ROUTES = [route for part in server.PARTS for route in part.routes]


@pytest.fixture
def home(tmp_path):
    return tmp_path


@pytest.fixture
def asker(home):
    shutil.copytree(BAG, home / "bags" / BAG.name)
    History(home).update()
    with served(home) as url:
        yield PageClient(url)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def files_in(home):
    return {it: it.read_bytes() for it in home.rglob("*") if it.is_file()}


def test_without_the_token_or_as_another_host_nothing_is_shown_or_changed(asker, home):
    token, key, before = asker.token, key_of(asker.token), files_in(home)
    requests = [(it.path, {} if it.method == "POST" else None) for it in ROUTES]
    requests += [("/api/stop", {}), ("/ending", None)]
    for query, headers in (
        ("", {}),
        (f"key={key[:-1]}", bearer(token[:-1])),
        (f"token={token}", {"Cookie": f"{server.VISITED}={token}"}),
        (f"key={token}", bearer(key)),  # neither does the other's job
        (f"key={key}", bearer(token) | {"Host": f"bench.example.org:{asker.port}"}),
        (f"key={key}", bearer(token) | {"Origin": f"http://127.0.0.1:{asker.port + 1}"}),
        (f"key={key}", bearer(token) | {"Origin": "null"}),
        (f"key={key}", bearer(token) | {"Sec-Fetch-Site": "same-site"}),
    ):
        for path, body in requests:
            status, told = asker.ask(f"{path}?{query}", body, **headers)
            assert status == 403 and len(told) < 200, (path, headers)
    assert files_in(home) == before
    assert asker.get("state")[0] == 200


def test_the_page_itself_holds_no_secret(asker):
    refused, let_in = asker.ask("/"), asker.ask(f"/incidents/x?token={asker.token}")
    assert (refused[0], let_in[0]) == (403, 200)
    assert refused[1] == let_in[1] and b"saccade page --address" in refused[1]
    assert [asker.ask(f"/static/{it}")[0] for it in ("../auth.py", "__init__.py")] == [404, 404]


def test_the_token_is_private_outlasts_the_server_and_is_renewed_at_once(home, capsys):
    with served(home) as url:
        first = PageClient(url)
    (home / FILE).chmod(0o644)  # as a copy may have it
    with served(home, port=first.port) as url:
        assert url == first.url and stat.S_IMODE((home / FILE).stat().st_mode) == 0o600
        page(only_address=True, home=str(home))
        page(renew=True, home=str(home))
        old, new = map(PageClient, capsys.readouterr().out.split())
        assert old.url == url and new.port == first.port
        assert [it.get("about")[0] for it in (old, new)] == [403, 200]
        assert [it.picture("entry", id="none")[0] for it in (old, new)] == [403, 400]
        (home / FILE).unlink()
        assert new.post("stop", {})[0] == 200 and (home / "stop.json").exists()


@pytest.mark.parametrize("text", ["", "[]", '{"token": ""}', '{"token": 5}', "\0\0\0"])
def test_a_damaged_token_is_replaced_and_lets_nobody_in(home, text):
    (home / FILE).write_text(text)
    with served(home) as url:
        asker = PageClient(url)
        assert len(asker.token) == 32 and PageToken(home).read().token == asker.token
        assert asker.ask("/api/state", **bearer(""))[0] == 403


def test_an_agent_gets_the_port_of_its_own_homes_page_and_of_no_other(home, tmp_path_factory):
    with served(home) as url:
        port = PageClient(url).port
        with address.hold(home, port, "stand-in"):
            address.check(home, port)
            with pytest.raises(BadInput, match="is in use"):
                address.check(tmp_path_factory.mktemp("other"), port)


def test_a_bad_request_is_told_why_and_changes_nothing(asker, home):
    run = History(home).runs()[0].id
    before = {it: data for it, data in files_in(home).items() if "history" not in str(it)}
    for path, body, told in (
        ("state?since=x", None, "since"),
        ("history?since=1e300", None, "since"),
        ("history?severity=awful", None, "severity"),
        ("history?after=x", None, "after"),
        ("incident?id=none", None, "none"),
        ("moment?run=a&t=nan", None, "finite"),
        ("moment/why?run=../..&t=1", None, "pruned"),
        ("past?unix_s=86400", None, "no agent was running then"),
        ("activity", None, "no agent"),
        ("incident/export", {"id": run}, "only an incident"),
        ("corrections/wrong", [], "object"),
        ("corrections/missed", {"run": run, "t": 1, "frame_t": 1, "watch": "none"}, "none"),
        ("corrections/undo", {"id": "../page_token"}, "page_token"),
    ):
        status, answer = asker.ask(f"/api/{path}", body, **bearer(asker.token))
        assert status == 400 and told in json.loads(answer)["error"], (path, answer)
    assert {it: data for it, data in files_in(home).items() if "history" not in str(it)} == before
