import os
import secrets
import subprocess
import sys
from unittest import mock

import psutil
import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String

from saccade.nodes.actuator.speakers import Speakers, check
from saccade.ros.transport import ros_started
from saccade.settings import Settings
from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from testbed.desktop import eventually
from testbed.speaking import HANG, gemini_speech, receiver, tone, wav_of

KILLED_AGENT = """
import sys, time
from saccade.nodes.actuator.speakers import Speakers
from saccade.settings import Settings
from saccade_core.attention.events import Utterance

voices = Speakers(None, Settings(home=sys.argv[1], speaker=["webhook"]), print, print)
voices.say(Utterance(1.0, "first", snapshot=b"jpeg"))
voices.say(Utterance(2.0, "second"))
print("said", flush=True)
time.sleep(300)
"""
ENDLESS_PLAYER = "sh -c 'sleep 299 & wait'"


@pytest.fixture
def server(monkeypatch):
    with receiver() as server:
        server.reply = gemini_speech(wav_of(tone(0.1)))
        monkeypatch.setenv("SACCADE_WEBHOOK_URL", f"{server.url}/hook")
        monkeypatch.setenv("SACCADE_NTFY_URL", f"{server.url}/topic")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("GEMINI_API_KEY", "key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*speakers, ros=None, **settings):
        warnings, spoken = [], []
        chosen = Settings(home=str(tmp_path), speaker=list(speakers), **settings)
        started.append(Speakers(ros, chosen, warnings.append, spoken.append))
        return started[-1], warnings, spoken

    yield start
    for voices in started:
        voices.close()


def outbox(home):
    return list(home.glob("tmp/outbox/*/*"))


def players():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if child.name() == "sleep"]


def test_an_unknown_speaker_lists_the_choices():
    check(Settings(speaker=["print", "ros"]))
    with pytest.raises(BadInput, match=r'did you mean "webhook".*piper, print, ros'):
        check(Settings(speaker=["print", "webhok"]))


def test_a_hanging_speaker_delays_no_other(start, server, capsys):
    server.status = lambda request: HANG if request.path == "/hook" else 200
    voices, warnings, _ = start("webhook", "ntfy", "print", speaker_timeout_s=299)
    for text in "abc":
        voices.say(Utterance(0, text))
    eventually(lambda: voices.health()["ntfy delivered"] == voices.health()["print delivered"] == 3)
    assert [request.body for request in server.accepted] == [b"a", b"b", b"c"]
    assert capsys.readouterr().out.count("says") == 3
    assert (voices.busy, voices.health()["webhook waiting"], warnings) == (True, 3, [])


def test_waiting_for_a_retry_is_not_busy(start, server):
    server.status = 503
    voices, warnings, _ = start("webhook")
    voices.say(Utterance(0, "a"))
    eventually(lambda: not voices.busy)
    server.status = 200
    eventually(lambda: server.accepted)
    assert len({request.json["id"] for request in server.requests}) == 1
    assert ["HTTP 503" in text for text in warnings] == [True]


def test_alerts_survive_a_kill_during_the_first_attempt(start, server, tmp_path):
    server.status = HANG
    command = [sys.executable, "-c", KILLED_AGENT, str(tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as agent:
        try:
            assert agent.stdout.readline() == b"said\n"
            eventually(lambda: server.requests)
        finally:
            agent.kill()
    server.status = 200
    start("webhook")
    eventually(lambda: not outbox(tmp_path))
    first, second = (request.json for request in server.accepted)
    assert first["text"].endswith("first") and second["text"].endswith("second")
    assert all(first[key] == server.requests[0].json[key] for key in ("id", "time", "snapshot"))


def test_an_interrupted_alert_is_not_retried(start, server, tmp_path):
    voices, warnings, spoken = start("gemini_tts", play_cmd=ENDLESS_PLAYER, speaker_timeout_s=299)
    voices.interrupt()  # at nothing, which must not cut what comes later
    voices.say(Utterance(0, "A long story"))
    eventually(players)
    assert (spoken, voices.busy) == (["A long story"], True)
    voices.interrupt()
    eventually(lambda: not voices.busy)
    assert (spoken[1:], warnings, outbox(tmp_path)) == ([""], [], [])


def test_closing_ends_the_player_and_keeps_the_alert(start, server, tmp_path):
    voices, warnings, spoken = start("gemini_tts", play_cmd=ENDLESS_PLAYER, speaker_timeout_s=299)
    voices.say(Utterance(0, "A long story"))
    (player,) = eventually(players)
    voices.close()
    assert (spoken[1:], warnings, len(outbox(tmp_path))) == ([""], [], 1)
    eventually(lambda: not player.is_running() or player.status() == psutil.STATUS_ZOMBIE)


def test_a_local_only_alert_is_withheld_from_gemini_with_a_warning(start, server, tmp_path):
    voices, warnings, _ = start("gemini_tts")
    voices.say(Utterance(0, "private", local_only=True))
    eventually(lambda: not voices.busy)
    assert ["local-only" in text for text in warnings] == [True]
    assert (server.requests, outbox(tmp_path)) == ([], [])


def test_the_ros_speaker_publishes_plain_text(start, tmp_path):
    namespace, heard = f"test_{secrets.token_hex(4)}", []
    with mock.patch.dict(os.environ), ros_started("loopback"):
        node = rclpy.create_node("listener", namespace=namespace)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        node.create_subscription(String, f"/{namespace}/speech", heard.append, 10)
        voices, _, _ = start("ros", ros=node)
        eventually(lambda: node.count_publishers(f"/{namespace}/speech"))
        voices.say(Utterance(0, "Zoë\0!"))
        eventually(lambda: executor.spin_once(0.05) or heard)
        node.destroy_node()
    assert [message.data for message in heard] == ["Zoë\ufffd!"]
    assert not outbox(tmp_path)
