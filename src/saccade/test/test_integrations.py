"""One real agent, scraped by a real Prometheus and asked through the MCP SDK's own client."""

import base64
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import anyio
import httpx
import numpy as np
import psutil
import pytest
from mcp import Client, StdioServerParameters
from prometheus_client.parser import text_string_to_metric_families

import testbed.prometheus
from saccade.integrations.mcp import agent as agent_tools
from saccade.integrations.mcp import explaining, looking, past, proposals
from saccade.integrations.mcp.session import Session
from saccade.models import pictures
from saccade_core.errors import BadInput
from saccade_drivers.perceivers import image_text
from testbed.agent import START_S, UNDER_LOAD, Saccade
from testbed.desktop import eventually
from testbed.finding import RED, write_video
from testbed.mosquitto import free_port
from testbed.robot_bags import START_NS

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[3]
WATCH = 'the "lamp" is red \\ é'
RULES = """
gauge.coolant = { source = "stub", region = [120, 400, 400, 30], color = "#2070d0" }
gauge.ward = { source = "file", color = "#ff0000" }
gauge.absent = { topic = "/nobody", field = "data" }
rule = [
  { id = "low", trigger = "coolant < 90%", action = 'v "coolant low"', cooldown = "3600s" },
  { id = "secret", trigger = "ward > 0.5", action = 'v "the patient bleeds"' },
  { id = "never", trigger = "absent > 1", action = "k a" },
]
"""
HALF = "[[rule]]\nid = 'half'\ntrigger = 'coolant < 0.95'\naction = 'v \"half\"'"
TOOLS = {"status", "look", "history", "search", "why", "find", "add_watch", "stop"}
TOOLS |= {"check_rule", "backtest_rule", "propose_rule"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its masks and its local-only sensor are in its own variables alone."""
    saccade = Saccade(tmp_path_factory.mktemp("integrations"))
    video, port = write_video(saccade.folder / "ward.mp4", 3, [0, 1, 2]), free_port()
    variables = {"METRICS_PORT": str(port), "LOCAL_ONLY": "file", "MASKS": "stub 0 0 64 64"}
    variables |= {"ADAPTIVE_CADENCE": "false", "SHADOW_S": "0", "APPROVE_LEARNED_INPUT": "true"}
    run = saccade(
        *("run", "--sensor", "stub", "--sensor", f"file:{video}", "--rules", saccade.rules(RULES)),
        *("--watch", WATCH, "--glance", "stub", "--focus", "stub"),
        environment=os.environ | {f"SACCADE_{name}": it for name, it in variables.items()},
    )
    run.port = port
    try:
        run.ready().says("incident", "coolant low")
        run.says("incident", "bleeds")
        yield run
    finally:
        saccade.end_all()


def scraped(run, name, **labels):
    with contextlib.suppress(httpx.TransportError):
        text = httpx.get(f"http://127.0.0.1:{run.port}/metrics", trust_env=False).text
        samples = (it for family in text_string_to_metric_families(text) for it in family.samples)
        return [
            it.value for it in samples if it.name == name and labels.items() <= it.labels.items()
        ]
    return []


@pytest.fixture(scope="module")
def prometheus(run, tmp_path_factory):
    """With the example's config. It finds its target only after 5 s, which other tests fill."""
    if not shutil.which("prometheus"):
        yield None
        return
    with testbed.prometheus.prometheus(
        tmp_path_factory.mktemp("prometheus"), run.port, 1
    ) as client:
        yield client


def client_of(home, **options):
    """It fails on any line of the server's output that is not the protocol's."""
    strays = []

    async def on_message(message):
        strays.extend([message] * isinstance(message, Exception))

    @contextlib.asynccontextmanager
    async def connected():
        words = ["-P", "-m", "saccade", "mcp", "--home", str(home)]
        server = StdioServerParameters(
            command=sys.executable, args=words, env=UNDER_LOAD | os.environ
        )
        async with Client(server, message_handler=on_message, **options) as client:
            yield client
        assert strays == []

    return connected()


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.mark.usefixtures("prometheus")
def test_an_assistant_sees_and_proposes_and_nothing_local_only_reaches_it(run):
    async def converse():
        async with client_of(run.home) as client:
            assert {it.name for it in (await client.list_tools()).tools} == TOOLS
            status = await called(client, "status")
            assert (status["running"], status["armed"], status["stopped"]) == (True, False, False)
            assert {"name": "file", "local_only": True} in status["sensors"]
            assert "coolant low" in str(status) and "bleeds" not in str(status)

            _, picture = (await client.call_tool("look", {})).content
            pixels = pictures.decoded(base64.b64decode(picture.data))
            assert pixels.shape == (480, 640, 3) and pixels[:56, :56].max() < 9 < pixels[99, 0, 0]

            proposed = await called(client, "propose_rule", rule=HALF, reason="an earlier warning")
            assert "rules approve half" in proposed["next"]

    anyio.run(converse)
    run.says("learning", "saccade rules approve half")
    assert {it["reason"] for it in run.events("command") if it["rule"] == "half"} == {"in shadow"}


def test_prometheus_scrapes_it(run, prometheus):
    if not prometheus:
        pytest.skip("Prometheus is missing: sudo apt-get install prometheus")

    def asked(query):
        with contextlib.suppress(httpx.HTTPError):
            return testbed.prometheus.asked(prometheus, query)
        return []

    run.until(
        lambda: asked('saccade_incidents_total{rule="low"}') == [1] and asked("saccade_armed")
    )
    assert asked('saccade_rule_firings_total{rule="low", performed="true"}') == [1]
    assert 0 < run.until(lambda: asked('saccade_reading{gauge="coolant"}'))[0] <= 1
    assert asked('saccade_reading{gauge="absent"}') == []
    assert asked('saccade_reading_known{gauge="absent"}') == [0]
    assert run.until(lambda: asked("saccade_armed + saccade_stopped")) == [0]
    for series in ('sensor_age_seconds{sensor="stub"}', "reflex_latency_seconds"):
        run.until(lambda series=series: asked(f"saccade_{series}"))
    assert asked(f"count(saccade_incidents_total{{watch={json.dumps(WATCH)}}})") == [1]
    assert asked('saccade_model_calls_total{role="glance", failed="false"} > 0')
    run.until(lambda: asked('count(ALERTS{alertname="SaccadeGaugeUnknown", gauge="absent"})'))
    rules = prometheus.get("rules").json()["data"]["groups"][0]["rules"]
    assert {it["health"] for it in rules} == {"ok"}

    text = httpx.get(f"http://127.0.0.1:{run.port}/metrics", trust_env=False).text
    assert all(it.name.startswith("saccade_") for it in text_string_to_metric_families(text))
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    subprocess.run(["promtool", "check", "config", ROOT / "config/prometheus.yml"], check=True)
    listening = (it for it in run.node("recorder").net_connections() if it.status == "LISTEN")
    assert [tuple(it.laddr) for it in listening] == [("127.0.0.1", run.port)]


def test_an_assistant_stops_it_despite_a_typo_in_the_settings(run):
    async def converse():
        async with client_of(run.home, mode="legacy") as client:
            (run.home / ".env").write_text("SACCADE_GLANCE_FPS=fast\n")
            assert (await called(client, "stop"))["stopped"]
            (run.home / ".env").unlink()

    anyio.run(converse)
    run.until(lambda: any(it["stopped"] for it in run.events("safety")))
    assert scraped(run, "saccade_stopped") == [1]
    assert "an assistant" in (run.home / "stop.json").read_text()


def test_a_restarted_recorder_counts_no_incident_again(run):
    run.node("recorder").kill()
    run.until(lambda: scraped(run, "saccade_node_restarts_total", node="recorder") == [1], START_S)
    run.says("warning", "is back", START_S)  # which queues behind the past that it is sent again
    run.until(lambda: scraped(run, "saccade_incidents_total", rule="low"), START_S)
    assert scraped(run, "saccade_incidents_total", rule="low") == [0]


def test_once_it_has_ended_its_past_is_shared_but_for_the_local_only_sensor(
    run, tmp_path, monkeypatch
):
    run.process.send_signal(signal.SIGINT)
    run.process.wait(START_S)  # with any code, as the kill may have left the bag short

    def session(settings=""):
        (run.home / ".env").write_text(settings)
        return Session(run.home, None, tmp_path, lambda share, doing: None)

    agent_tools.stop(session())
    status = agent_tools.status(session())
    incidents = past.history(session(), "", "", "", "", 20)["incidents"]
    (low,) = (it for it in incidents if it["rule"] == "low")
    assert datetime.fromisoformat(low["time"]).timestamp() == pytest.approx(
        START_NS / 1e9 + low["t"], abs=0.01
    )
    moment = low["run"], str(low["t"])
    account = explaining.why(session(), *moment)
    tried = proposals.backtest_rule(session(), HALF.replace("'half'", "'other'"), "", "")
    assert not status["running"] and status["stopped"] and tried["fired"]
    assert "coolant read" in str(account)
    alike = image_text.unit(np.ones(image_text.FEATURES))  # to a model that tells nothing apart
    for half in ("ImageHalf", "TextHalf"):
        monkeypatch.setattr(image_text, half, lambda: lambda given: alike)
    monkeypatch.setattr(image_text, "is_fetched", lambda: True)
    moments = past.search(session(), "coolant bleeds", "", "", 100)["moments"]
    assert {it["source"] for it in moments} - {""} == {"stub"}
    assert "coolant low" in str(past.search(session(), "coolant low", "", "", 100))
    assert "bleeds" not in str(past.search(session(), "the patient bleeds", "", "", 100))
    assert not any(word in str((status, incidents, account)) for word in ("bleeds", "secret"))
    with pytest.raises(BadInput, match="local-only"):
        looking.look(session(), "file", *moment)
    with pytest.raises(BadInput, match="local-only"):
        proposals.backtest_rule(session(), "[[rule]]\ntrigger='ward > 0.1'\naction='look'", "", "")
    with pytest.raises(BadInput, match="no agent runs"):
        looking.look(session(), "", "", "")

    masked = "SACCADE_MASKS=stub 100 380 440 80"  # over the gauge, since the run
    assert pictures.decoded(looking.look(session(), "", *moment)["picture"])[390:450, 110:530].any()
    shown = pictures.decoded(looking.look(session(masked), "", *moment)["picture"])
    assert shown[390:450, 110:530].max() < 9
    assert "coolant" not in str(explaining.why(session(masked), *moment))
    assert not proposals.backtest_rule(session(masked), HALF.replace("half", "b"), "", "")["fired"]
    hidden = past.history(session(masked), "", "", "", "", 20)
    assert hidden == {"incidents": [], "note": past.UNMASKED}
    assert "coolant low" not in str(past.search(session(masked), "coolant low", "", "", 100))
    assert past.history(session("SACCADE_LOCAL_ONLY=stub"), "", "", "", "", 20)["incidents"] == []


def test_a_long_find_is_cancelled_and_the_server_goes_on(tmp_path):
    video = write_video(tmp_path / "0.mp4", 20, [1])
    for number in range(1, 200):
        shutil.copy(video, tmp_path / f"{number}.mp4")
    searching = []

    async def converse():
        async with client_of(tmp_path / "home") as client:
            with anyio.CancelScope() as scope:

                async def on_progress(share, total, doing):
                    if "searching" in doing and not searching:
                        for it in psutil.Process().children(recursive=True):
                            if "saccade.integrations.mcp.worker" in it.cmdline():
                                it.suspend()  # so only the cancellation can end it
                                searching.append(it)
                        scope.cancel()

                arguments = {"paths": [str(tmp_path)], "rules": RED}
                await client.call_tool("find", arguments, progress_callback=on_progress)
            assert len(searching) > 1
            await anyio.to_thread.run_sync(eventually, lambda: not any(map(is_alive, searching)))
            refused = await client.call_tool("look", {})
            assert refused.is_error and "no agent runs" in refused.content[0].text

    anyio.run(converse)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
