import itertools
import threading
import time
from dataclasses import replace

import pytest

from saccade_core.attention.events import Utterance
from saccade_drivers.speakers import Alert, NotDelivered, Refused, Withheld
from saccade_drivers.speakers.delivery import Delivery, DeliveryLimits
from saccade_drivers.speakers.outbox import MAX_SET_ASIDE, Outbox
from saccade_drivers.speakers.turn_taking import TurnTaking
from testbed.desktop import eventually

QUICK = DeliveryLimits(max_age_s=1e6, first_retry_s=0.02, longest_retry_s=0.1, adopt_every_s=0.02)


class Agent:
    """A delivery whose speaker raises what `fault` gives for the alert."""

    def __init__(self, folder, fault, limits):
        self.fault, self.warnings, self.attempts, self.said = fault, [], [], []
        outbox = folder and Outbox(folder, self.warnings.append)
        self.delivery = Delivery("test", self, TurnTaking(), outbox, limits, self.warnings.append)

    def say(self, alert):
        self.attempts.append(time.monotonic())
        if error := self.fault(alert):
            raise error
        self.said.append(alert)

    def submit(self, *texts):
        for text in texts:
            self.delivery.submit(Alert(0.0, text))

    def end(self):
        self.delivery.close()
        self.delivery.join(30)

    def has_said(self, *texts):
        eventually(lambda: self.delivery.health()["test delivered"] >= len(texts))
        assert [alert.text for alert in self.said] == list(texts)


def down(alert):
    return NotDelivered("it is down")


def up(alert):
    return None


@pytest.fixture
def agent(tmp_path):
    agents = []

    def start(fault=up, folder=tmp_path, **limits):
        agents.append(Agent(folder, fault, replace(QUICK, **limits)))
        return agents[-1]

    yield start
    for started in agents:
        started.end()


def test_alerts_are_retried_in_order_with_one_warning_each(agent, tmp_path):
    one = agent(down)
    one.submit("a", "b", "c")
    eventually(lambda: len(one.attempts) > 5 and not one.delivery.busy)
    one.fault = up
    one.has_said("a", "b", "c")
    assert one.warnings == [f'the test speaker will try "{x}" again: it is down' for x in "abc"]
    assert not list(tmp_path.iterdir())


def test_the_pauses_double(agent):
    one = agent(down, longest_retry_s=60)
    one.submit("a")
    eventually(lambda: len(one.attempts) >= 5)
    pauses = [b - a for a, b in itertools.pairwise(one.attempts[:5])]
    assert all(pause >= 0.02 * 2**n for n, pause in enumerate(pauses))


def test_news_ends_a_pause_but_not_one_that_the_server_asked_for(agent, tmp_path):
    paused = agent(down, tmp_path / "1", first_retry_s=600, longest_retry_s=600)
    barred = agent(lambda alert: NotDelivered("slow down", 600), tmp_path / "2")
    for one in (paused, barred):
        one.submit("a")
        eventually(lambda one=one: one.warnings)
        one.fault = up
        one.submit("b")
    paused.has_said("a", "b")
    assert (len(barred.attempts), len(barred.warnings), barred.delivery.busy) == (1, 2, False)


@pytest.mark.parametrize(("error", "attempts"), [(Refused("no"), 3), (Withheld("no"), 1)])
def test_an_alert_that_cannot_pass_does_not_block_the_next(agent, error, attempts):
    one = agent(lambda alert: error if alert.text == "bad" else None)
    one.submit("bad", "good")
    one.has_said("good")
    assert len(one.attempts) == attempts + 1
    assert one.warnings[-1] == 'the test speaker gave up "bad": no'


def test_without_an_outbox_there_is_one_attempt(agent):
    one = agent(lambda alert: KeyError() if alert.text == "a" else None, folder=None)
    one.submit("a", "b")
    one.has_said("b")
    assert one.warnings == ['the test speaker gave up "a": KeyError']


def test_the_next_run_delivers_the_same_alert_and_says_when_it_was_due(agent):
    alert = Alert(1.0, "Zoë", "door", "why", True, b"\xff\xd8\0", due_s=time.time() - 2 * 86400)
    first = agent(down)
    first.delivery.submit(alert)
    eventually(lambda: first.warnings)
    first.end()
    second = agent()
    due = alert.due
    text = f"First due on {due:%B} {due.day} at {due:%H:%M}: Zoë"
    second.has_said(text)
    assert second.said == [replace(alert, text=text, late=True)]


def test_two_agents_on_one_home_share_no_alert(agent):
    texts = [f"{n:02}" for n in range(40)]
    first = agent(down)
    first.submit(*texts)
    others = [agent(), agent(), agent()]
    time.sleep(0.2)
    assert not any(other.attempts for other in others)
    first.end()
    eventually(lambda: sum(len(other.said) for other in others) >= len(texts))
    time.sleep(0.1)
    assert sorted(alert.text for other in others for alert in other.said) == texts


def test_the_outbox_is_bounded_in_count(agent, tmp_path):
    one = agent(lambda alert: NotDelivered("wait", 600), max_waiting=3)
    one.submit("a")
    eventually(lambda: one.warnings)
    one.submit(*"bcde")
    assert [text for text in one.warnings if "gave up" in text] == [
        f'the test speaker gave up "{x}": 3 others are waiting' for x in "ab"
    ]
    one.end()
    agent().has_said(*"cde")


def test_the_outbox_is_bounded_in_age(agent, tmp_path):
    one = agent(down, max_age_s=0.2)
    one.submit("a")
    eventually(lambda: one.delivery.health()["test given up"])
    assert "outbox_max_age_s" in one.warnings[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:40],
        lambda data: b"",
        lambda data: b"\xff" + data,
        lambda data: data.replace(b'"version":1', b'"version":2'),
        lambda data: data.replace(b'"due_s":5.0', b'"due_s":1e300'),
    ],
)
def test_a_damaged_file_is_set_aside(agent, tmp_path, damage):
    outbox = Outbox(tmp_path, print)
    for alert in (Alert(0, "damaged", id="x", due_s=5.0), Alert(0, "whole")):
        outbox.put(alert)
        outbox.release(alert)
    (tmp_path / "x.json").write_bytes(damage((tmp_path / "x.json").read_bytes()))
    one = agent()
    one.has_said("whole")
    assert [path.name for path in tmp_path.iterdir()] == ["x.unreadable"]
    assert ["x.unreadable" in text for text in one.warnings] == [True]


def test_few_damaged_files_are_kept(tmp_path):
    for n in range(30):
        (tmp_path / f"{n}.json").touch()
    assert Outbox(tmp_path, lambda text: None).adopt(100) == []
    assert len(list(tmp_path.iterdir())) == MAX_SET_ASIDE


def test_an_outbox_that_cannot_be_written_does_not_stop_the_alert(agent, tmp_path):
    (tmp_path / "file").touch()
    one = agent(folder=tmp_path / "file" / "outbox")
    one.delivery.submit(Alert.of(Utterance(0, "caf\udce9")))
    one.has_said("caf?")
    assert "will not survive a restart" in one.warnings[0]


def test_a_speaker_that_never_returns_is_announced_and_not_waited_for(agent):
    freed = threading.Event()
    one = agent(lambda alert: freed.wait() and None, stuck_s=0.2)
    one.submit("a")
    eventually(lambda: not one.delivery.busy)
    assert "has hung" in one.warnings[0]
    freed.set()
    one.has_said("a")


def test_the_room_is_quiet_only_when_the_last_sound_has_ended():
    heard = []
    room = TurnTaking(heard.append)
    with room.sounding("one"), room.sounding("two"):
        pass
    assert heard == ["one", "one two", "one", ""]
