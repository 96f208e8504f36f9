"""The `mqtt` speaker and a whole agent, on a real Mosquitto."""

import json
import os
import re
import socket
import time
from unittest.mock import Mock
from urllib.parse import quote

import pytest

from saccade.nodes.actuator.speakers import Speakers, check
from saccade.nodes.capture.mqtt_routes import MQTT, MqttRoutes
from saccade.settings import Settings
from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident
from saccade_core.outages import AgentPart
from saccade_drivers.mqtt.connection import Connection
from saccade_drivers.mqtt.topics import Topics, slug
from saccade_drivers.speakers.mqtt import MqttSpeaker
from testbed.desktop import eventually
from testbed.mosquitto import PASSWORD, USER, mosquitto
from testbed.providers_live import certificate
from testbed.speaking import receiver

pytestmark = pytest.mark.integration

JPEG = b"\xff\xd8\xff a picture"
DISCOVERY = re.compile(r"homeassistant/(\w+)/[\w-]+/[\w-]+/config", re.ASCII)
# What Home Assistant's schema of each requires.
REQUIRED = {
    "binary_sensor": {"state_topic"},
    "event": {"state_topic", "event_types"},
    "image": {"image_topic"},
    "button": {"command_topic"},
}


@pytest.fixture
def broker(tmp_path, monkeypatch):
    certificate(tmp_path)
    with mosquitto(tmp_path, certificate=tmp_path / "server.pem", denied="shut/#") as broker:
        for name, value in broker.environment.items():
            monkeypatch.setenv(name, value)
        yield broker


@pytest.fixture
def start(tmp_path):
    started = []

    def start(stop=None, **settings):
        chosen = {"home": str(tmp_path), "speaker": ["mqtt"], "mqtt_topic": "lab"} | settings
        warnings = []
        started.append(Speakers(None, Settings(**chosen), warnings.append, print, stop))
        return started[-1], warnings

    yield start
    for speakers in started:
        speakers.close()


def tell(speakers, text, local_only=False):
    incident = Incident(slug(text), "rover", 1, time.time_ns(), text, snapshot=JPEG)
    speakers.say(Utterance(1, text, local_only=local_only), incident)


def entities(listener):
    found = {}
    for topic, text in listener.state.items():
        if topic.startswith("homeassistant/"):
            config = json.loads(text)
            assert REQUIRED[DISCOVERY.fullmatch(topic)[1]] <= config.keys()
            assert config["device"]["identifiers"] and config["availability_topic"] == "lab/status"
            found[config["name"]] = config
    assert len({it["unique_id"] for it in found.values()}) == len(found)
    return found


def test_discovery_follows_the_watches_also_those_of_an_earlier_run(broker, start):
    odd, listener = "Tür #1/+ ist offen", broker.listener()
    first, _ = start(stop=print)
    first.mqtt.show({odd: True, "a door is open": None}, armed=False, stopped=False)
    listener.shows("lab/status", "online")
    topic = entities(listener)[odd]["state_topic"]
    assert (listener.state[topic], listener.state["lab/watch/a_door_is_open"]) == ("ON", "None")
    first.close()
    listener.shows("lab/status", "offline")

    second, _ = start(stop=print)
    second.mqtt.show(None, armed=True, stopped=False)
    listener.shows(topic, "None")
    second.mqtt.show({"a door is open": False}, armed=True, stopped=False)
    listener.shows("lab/watch/a_door_is_open", "OFF")
    own = {"Armed", "Stopped", "Incident", "Snapshot", "Stop"}
    assert entities(listener).keys() == {"a door is open", *own} and topic not in listener.state


def test_no_incident_is_lost_while_the_broker_is_down_or_its_subscribers_are(
    broker, start, monkeypatch
):
    quick = {"max_waiting": 5, "longest_retry_s": 0.05}
    monkeypatch.setattr(MqttSpeaker, "limits", MqttSpeaker.limits | quick)
    broker.kill()
    speakers, warnings = start()
    texts = [f"number {n}" for n in range(23)]
    for text in texts:
        tell(speakers, text)
    assert speakers.health()["mqtt waiting"] == len(texts)
    broker.start()
    tried = speakers._deliveries[0]
    eventually(lambda: "subscribers" in tried._cause)
    listener = broker.listener()
    eventually(lambda: len(listener.incidents()) == len(texts))
    assert sorted(it["text"] for it in listener.incidents()) == sorted(texts)
    assert not [it for it in warnings if "gave up" in it]


def test_over_tls_a_local_only_snapshot_stays(broker, start, tmp_path, monkeypatch):
    login = f"{USER}:{quote(PASSWORD, safe='')}"
    monkeypatch.setenv("SACCADE_MQTT_URL", f"mqtts://{login}@127.0.0.1:{broker.tls_port}")
    monkeypatch.delenv("SACCADE_MQTT_USER")
    monkeypatch.delenv("SACCADE_MQTT_PASSWORD")
    listener = broker.listener()
    speakers, _ = start(mqtt_ca_file=str(tmp_path / "trusted.pem"))
    tell(speakers, "private", local_only=True)
    tell(speakers, "Zoë 来了")
    eventually(lambda: listener.on("lab/snapshot"))
    assert [topic for topic, _ in listener.heard] == ["lab/incident"] * 2 + ["lab/snapshot"]
    last = listener.incidents()[1]
    assert (last["text"], last["event_type"]) == ("Zoë 来了", "warning")
    assert listener.on("lab/snapshot") == [JPEG]


@pytest.mark.parametrize("cause", ["not trusted", "SACCADE_MQTT_PASSWORD", "access list"])
def test_what_the_broker_will_not_take_waits_with_its_cause(broker, start, monkeypatch, cause):
    if cause == "not trusted":
        monkeypatch.setenv("SACCADE_MQTT_URL", f"mqtts://127.0.0.1:{broker.tls_port}")
    elif cause == "SACCADE_MQTT_PASSWORD":
        monkeypatch.setenv(cause, "wrong-secret")
    speakers, warnings = start(mqtt_topic="shut")
    tell(speakers, "hot")
    (warning,) = eventually(lambda: warnings)
    assert cause in warning and "secret" not in warning and "again" in warning


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1", "http://secret@127.0.0.1", "mqtt://u:secret/x@127.0.0.1", "mqtt://"]
)
def test_a_bad_address_is_refused_and_not_shown(url, monkeypatch):
    monkeypatch.setenv("SACCADE_MQTT_URL", url)
    with pytest.raises(BadInput, match="SACCADE_MQTT_URL") as refusal:
        check(Settings(speaker=["mqtt"]))
    assert "secret" not in str(refusal.value)


def test_a_broker_that_speaks_only_mqtt_3_is_named_as_that(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("SACCADE_MQTT_URL", f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        problems = []
        connection = Connection("", problems.append, print)
        connection.start()
        with server.accept()[0] as peer:
            peer.recv(1024)
            peer.sendall(bytes([0x20, 2, 0, 1]))  # its CONNACK: unacceptable protocol version
            eventually(lambda: problems)
        connection.close()
    assert "must speak MQTT 5" in problems[0]


def test_agents_and_watches_that_differ_have_topics_that_differ():
    agents = Settings(), Settings(namespace="a/b"), Settings(agent_name="#+/ rover")
    assert len({Topics(it).status for it in agents}) == 3
    assert Topics(agents[2]).status == "saccade/_rover/status"
    names = "a b", "a_b", "A b", "门", "窗", "x" * 99, "x" * 98
    assert len(set(map(slug, names))) == len(names)


FREEZER = """
[gauge.freezer]
mqtt = "probes/freezer"
field = "celsius"
max_age = "never"

[[rule]]
trigger = "freezer > -70"
action = 'v "warm: {freezer}"'

[[rule]]
trigger = "not known(freezer)"
action = 'v "no reading"'
"""


def test_a_broker_is_not_down_until_the_first_attempt_has_failed(monkeypatch):
    node = Mock(settings=Mock(mqtt_ca_file=""))
    routes = MqttRoutes(node, Mock(), float, Mock(), Mock())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("SACCADE_MQTT_URL", f"mqtt://127.0.0.1:{silent.getsockname()[1]}")
        routes.plan({f"{MQTT}probes/freezer"})
        with silent.accept()[0]:
            assert routes.parts()[0] == AgentPart("the MQTT broker", None)
    eventually(lambda: routes.parts()[0].down)
    routes._connection.close()


def test_an_agent_reads_reports_and_is_stopped_and_its_outages_are_told(broker, saccade, provider):
    def notices(part):
        return [it.json["reason"] for it in hook.requests if part in it.json["text"]]

    listener = broker.listener()
    listener.publish("probes/freezer", '{"celsius": -80}', retain=True)
    listener.publish("lab/stop", "PRESS", retain=True)
    provider.fault = "500"
    with receiver() as hook:
        more = {"MQTT_TOPIC": "lab", "WEBHOOK_URL": hook.url, "OUTAGE_AFTER_S": "1"}
        run = saccade(
            *("run", "--sensor", "stub", "--sensor", "topic:/absent", "--watch", "the lamp is red"),
            *("--glance", "stub", "--focus", "ollama", "--reflect", "off"),
            *("--rules", saccade.rules(FREEZER), "--speaker", "mqtt", "--speaker", "webhook"),
            environment=os.environ | {f"SACCADE_{name}": it for name, it in more.items()},
        ).ready()
        listener.shows("lab/stopped", "ON")
        listener.shows("lab/stop", None)  # or each new connection would stop it again
        assert json.loads((run.home / "stop.json").read_text())["by"] == "MQTT"
        saccade("resume", "--namespace", run.namespace).finish()
        listener.shows("lab/stopped", "OFF")
        listener.publish("lab/stop", "resume")
        listener.shows("lab/stopped", "ON")

        listener.publish("probes/freezer", '{"celsius": -60}')
        run.until(lambda: "warm: -60" in [it["text"] for it in listener.incidents()])
        run.until(lambda: b"ON" in listener.on("lab/watch/the_lamp_is_red"))
        run.until(lambda: notices("sensor topic"))
        run.until(lambda: notices("Focus's model (ollama)") == ["down"])
        provider.fault = None

        said = len(notices("no reading"))
        broker.kill()
        run.until(lambda: notices("MQTT broker") and len(notices("no reading")) > said)
        listener = broker.start().listener()
        listener.shows("lab/status", "online")
        assert "the lamp is red" in entities(listener) and listener.state["lab/armed"] == "OFF"
        run.until(lambda: "no reading" in [it["text"] for it in listener.incidents()])
        run.until(lambda: notices("MQTT broker") == ["down", "back"])
        run.until(lambda: notices("Focus's model (ollama)") == ["down", "back"])
        assert notices("sensor topic") == ["down"]
        run.interrupt()
    listener.shows("lab/status", "offline")
    saccade.replays(run)
    written = (it.read_bytes() for it in run.home.rglob("*") if it.is_file())
    assert not any(PASSWORD.encode() in it for it in written)
    assert PASSWORD not in run.out + run.err + json.dumps(run.events())
