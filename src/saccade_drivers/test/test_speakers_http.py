import base64
import logging
import math
import time
from dataclasses import replace
from datetime import datetime

import pytest

from saccade_core.attention.events import Utterance
from saccade_core.carryover import NamedNumber
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident, Pose, Severity
from saccade_drivers.settings.speakers import SECRET_VARIABLES, SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered, Refused, home_assistant
from saccade_drivers.speakers.home_assistant import HomeAssistant
from saccade_drivers.speakers.ntfy import Ntfy
from saccade_drivers.speakers.outbox import Outbox
from saccade_drivers.speakers.turn_taking import TurnTaking
from saccade_drivers.speakers.webhook import Webhook
from testbed.speaking import HANG, receiver

JPEG = b"\xff\xd8\xff a picture"
VISIT = Utterance(4.5, "Zoë 来了 🔔\n& waits", "à la porte", "a person came", snapshot=JPEG)
STUCK = Incident(
    *("7k2m9xq4hd", "rover", 4.5, 10**18, "!", "stuck"),
    severity=Severity.ERROR,
    values=(NamedNumber("speed", 0.01), NamedNumber("ahead", math.inf)),
    pose=Pose("map", 1, 2),
    snapshot=JPEG,
)
SETTINGS = SpeakerSettings(ha_media_player="media_player.kitchen")
SPEAKERS = {"WEBHOOK": Webhook, "NTFY": Ntfy, "HA": HomeAssistant}


@pytest.fixture
def server(monkeypatch):
    with receiver() as server:
        for name in SECRET_VARIABLES:
            secret = f"{server.url}/secret-path/" if name.endswith("URL") else "secret-token"
            monkeypatch.setenv(name, secret)
        yield server


def test_the_webhook_gets_the_whole_alert(server):
    Webhook(SETTINGS).say(VISIT)
    (request,) = server.requests
    body = request.json
    assert (body["text"], body["watch"], body["reason"]) == (VISIT.text, VISIT.watch, VISIT.reason)
    assert base64.b64decode(body["snapshot"]) == JPEG
    assert datetime.fromisoformat(body["time"]).timestamp() == pytest.approx(time.time(), abs=60)
    assert request.headers["Idempotency-Key"] == body["id"]
    assert request.headers["Authorization"] == "Bearer secret-token"


def test_ntfy_gets_the_snapshot_as_its_attachment(server):
    Ntfy(SETTINGS).say(VISIT)
    (request,) = server.requests
    assert (request.path, request.body) == ("/secret-path", JPEG)
    assert request.query == {
        "title": VISIT.watch,
        "message": VISIT.text,
        "filename": "snapshot.jpg",
    }


def test_each_speaker_gets_the_incident_also_after_a_restart(server, tmp_path, monkeypatch):
    monkeypatch.setattr(home_assistant, "START_S", 0.0)
    earlier = Outbox(tmp_path, pytest.fail)
    earlier.put(alert := Alert.of(Utterance(5, "!", values=STUCK.values), STUCK))
    earlier.release(alert)
    (adopted,) = Outbox(tmp_path, pytest.fail).adopt(1)
    for speaker in (Webhook, Ntfy, HomeAssistant):
        speaker(SETTINGS).say(adopted)
    webhook, ntfy, _, event = server.requests
    assert event.path.endswith("/api/events/saccade_incident")
    for body in (webhook.json, event.json):
        assert (body["id"], body["agent"], body["rule"]) == ("7k2m9xq4hd", "rover", "stuck")
        assert (body["severity"], body["values"]) == ("error", {"speed": 0.01, "ahead": None})
        assert (body["pose"]["frame"], body["pose"]["y"]) == ("map", 2)
    assert (webhook.json["t"], webhook.json["captured_t"], event.json["t"]) == (5, 4.5, 4.5)
    assert base64.b64decode(webhook.json["snapshot"]) == ntfy.body == JPEG
    assert (ntfy.query["title"], ntfy.query["priority"]) == ("rover: rule stuck", "4")
    tags = {"id=7k2m9xq4hd", "pose=map x=1.00 y=2.00 yaw=0.00", "speed=0.01", "ahead=inf"}
    assert tags <= set(ntfy.query["tags"].split(","))


def test_a_local_only_cameras_snapshot_reaches_no_speaker_with_another_sensors_alert():
    alert = Alert.of(Utterance(5, "!"), replace(STUCK, snapshot_local_only=True))
    assert not (alert.snapshot or alert.incident.snapshot or alert.local_only)


def test_a_long_text_stays_a_message_for_ntfy(server):
    Ntfy(SETTINGS).say(Utterance(0, "語" * 5000))
    body = server.requests[0].body
    assert len(body) < 4096
    assert set(body.decode()) == {"語", "…"}


def test_a_local_only_snapshot_stays_here(server):
    for speaker in (Webhook, Ntfy):
        speaker(SETTINGS).say(replace(VISIT, local_only=True))
    webhook, ntfy = server.requests
    assert (webhook.json["snapshot"], webhook.json["text"]) == (None, VISIT.text)
    assert ntfy.body.decode() == VISIT.text


@pytest.mark.parametrize("speaker", [Webhook, Ntfy])
def test_the_words_arrive_where_the_snapshot_is_too_large(server, speaker):
    server.status = lambda request: 413 if len(request.body) > 1000 else 200
    speaker(SETTINGS).say(replace(VISIT, snapshot=JPEG * 1000))
    assert "Zoë" in server.accepted[0].body.decode()


def test_home_assistant_speaks_for_an_estimated_time(server, monkeypatch):
    monkeypatch.setattr(home_assistant, "START_S", 0.0)
    heard = []
    speaker = HomeAssistant(SETTINGS)
    speaker.start(
        TurnTaking(lambda text: heard.append((text, len(server.requests), time.monotonic())))
    )
    speaker.say(Utterance(0, "Tea."))
    (request,) = server.requests
    assert request.path == "/secret-path/api/services/tts/speak"
    assert request.headers["Authorization"] == "Bearer secret-token"
    assert request.json == {
        "entity_id": "tts.piper",
        "media_player_entity_id": "media_player.kitchen",
        "message": "Tea.",
    }
    assert [entry[:2] for entry in heard] == [("Tea.", 0), ("", 1)]
    assert heard[1][2] - heard[0][2] > 0.25


def test_an_interruption_stops_home_assistants_player(server):
    speaker, room = HomeAssistant(SETTINGS), TurnTaking()
    speaker.start(room)
    server.status = lambda request: room.interrupt() or 200
    speaker.say(Utterance(0, "A long story. " * 1000))
    assert server.requests[1].path.endswith("/api/services/media_player/media_stop")
    assert server.requests[1].json == {"entity_id": "media_player.kitchen"}


@pytest.mark.parametrize("name", SPEAKERS)
@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "check SACCADE_{}_TOKEN"), (302, "check SACCADE_{}_URL"), (599, "599"), (HANG, "0.2 s")],
)
def test_a_failure_names_its_cause_and_no_secret(server, caplog, name, status, cause):
    caplog.set_level(logging.DEBUG)
    server.status = status
    settings = SETTINGS.model_copy(update={"speaker_timeout_s": 0.2 if status == HANG else 30})
    with pytest.raises(NotDelivered, match=cause.format(name)) as raised:
        SPEAKERS[name](settings).say(VISIT)
    assert not isinstance(raised.value, Refused)
    assert "secret" not in str(raised.value) + caplog.text


def test_a_server_that_is_down(monkeypatch):
    with receiver() as server:
        monkeypatch.setenv("SACCADE_WEBHOOK_URL", f"{server.url}/secret")
    with pytest.raises(NotDelivered, match="no connection") as raised:
        Webhook(SETTINGS).say(VISIT)
    assert "secret" not in str(raised.value)


def test_retry_after_is_passed_on(server):
    server.status, server.headers = 429, {"Retry-After": "7"}
    with pytest.raises(NotDelivered) as raised:
        Ntfy(SETTINGS).say(VISIT)
    assert raised.value.retry_after_s == 7


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("WEBHOOK_URL", ""),
        ("WEBHOOK_URL", "127.0.0.1/secret"),
        ("WEBHOOK_URL", "http://127.0.0.1:secret"),
        ("WEBHOOK_TOKEN", "secret\ntoken"),
        ("NTFY_URL", "http://127.0.0.1/"),
        ("HA_TOKEN", ""),
    ],
)
def test_a_bad_variable_is_named_but_not_shown(server, monkeypatch, variable, value):
    monkeypatch.setenv(f"SACCADE_{variable}", value)
    with pytest.raises(BadInput, match=f"SACCADE_{variable}") as raised:
        SPEAKERS[variable.partition("_")[0]](SETTINGS)
    assert "secret" not in str(raised.value)
