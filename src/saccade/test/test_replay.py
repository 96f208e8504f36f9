"""Replay recomputes: it must notice other rules, another core, and a bag that has been changed."""

import shutil

import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

from saccade.bag.reader import Bag
from saccade.replay.session import ReplaySession
from saccade_core.attention import glance
from testbed.agent import Saccade

RULES = """
[gauge.coolant]
region = [120, 400, 400, 30]
color = "#2070d0"

[[rule]]
trigger = { coolant = "<0.3" }
action = "k left"
"""
LAMP = """
[gauge.lamp]
region = [300, 170, 40, 40]
color = "#e61e1e"

[[rule]]
trigger = { lamp = ">0.9" }
action = "k up"
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    saccade = Saccade(tmp_path_factory.mktemp("recorded"))
    models = ("--glance", "stub", "--focus", "stub", "--watch", "lamp")
    rules = saccade.rules(RULES)
    return saccade("run", "--sensor", "stub", *models, "--rules", rules, "--lockstep").finish()


def rewritten(bag, folder, change):
    """A copy of a bag in which `change(topic, data)` gives each message's data, or None."""
    folder.mkdir()
    with next(bag.glob("*.mcap")).open("rb") as old, (folder / "b.mcap").open("wb") as new:
        reader, writer, channels = make_reader(old), Writer(new), {}
        writer.start()
        for record in reader.iter_metadata():
            writer.add_metadata(record.name, record.metadata)
        for schema, channel, message in reader.iter_messages():
            if channel.topic not in channels:
                kind = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.topic] = writer.register_channel(channel.topic, "cdr", kind)
            if data := change(channel.topic, message.data):
                writer.add_message(channels[channel.topic], message.log_time, data, 0)
        writer.finish()
    return folder


def test_a_replay_gives_the_same_events(saccade, recorded):
    replay = saccade("replay", recorded.bag).finish()
    for kind in ("percept", "decision", "utterance"):
        assert replay.events(kind) == recorded.events(kind) != []
    assert [(it["t"], it["clx"]) for it in replay.events("command") if it["rule"] == 1] == [
        (2.7, "k left")
    ]
    assert not saccade.home.exists()


@pytest.mark.parametrize(
    ("rules", "first"),
    [
        (RULES.replace("k left", "k right"), ("2.700", "recorded: k left", "replayed: k right")),
        (RULES.replace("0.3", "0.5"), ("1.900", "recorded: nothing", "replayed: k left")),
        (RULES + LAMP, ("3.000", "recorded: nothing", "replayed: k up")),
        ("", ("2.700", "recorded: k left", "replayed: nothing")),
    ],
    ids=["action", "threshold", "a gauge that was not recorded", "none"],
)
def test_other_rules_give_the_first_difference(saccade, recorded, rules, first):
    out = saccade("replay", recorded.bag, "--check", "--rules", saccade.rules(rules)).finish(1).out
    assert all(part in out for part in first), out


def test_other_rules_with_the_same_outcome_are_no_difference(saccade, recorded):
    rules = saccade.rules(RULES.replace("<0.3", "< 30%") + 'id = "renamed"')
    saccade("replay", recorded.bag, "--check", "--rules", rules).finish()


def test_a_changed_core_is_found(recorded, monkeypatch, capsys):
    monkeypatch.setattr(glance, "MISSES_TO_CLOSE", 3)
    session = ReplaySession(Bag(recorded.bag), lambda topic, payload: None)
    session.play()
    assert not session.print_verdict()
    assert "model_requests" in capsys.readouterr().out


def test_a_changed_frame_no_longer_matches_its_request(saccade, recorded, tmp_path):
    def retouch(topic, data):
        return data[:-9] + b"\1" + data[-8:] if "/view/" in topic else data

    bag = rewritten(recorded.bag, tmp_path / "bag", retouch)
    assert "digest" in saccade("replay", bag, "--check").finish(1).out


def test_a_lost_input_is_named(saccade, recorded, tmp_path):
    seen = []

    def lose_one(topic, data):
        seen.append(topic)
        return None if topic.endswith("/observations") and seen.count(topic) == 5 else data

    bag = rewritten(recorded.bag, tmp_path / "bag", lose_one)
    assert "message 5 of perception" in saccade("replay", bag, "--check").finish(1).out
    bag = rewritten(recorded.bag, tmp_path / "b", lambda it, data: "rule_table" not in it and data)
    assert "on rule_table" in saccade("replay", bag, "--check").finish(1).out


def test_a_bag_cut_short_gives_what_it_holds(saccade, recorded, tmp_path):
    file = next(shutil.copytree(recorded.bag, tmp_path / "bag").glob("*.mcap"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert "ends abruptly" in saccade("replay", file, "--check").finish().err


def test_what_is_no_bag_of_ours_is_bad_input(saccade, recorded, tmp_path):
    (tmp_path / "notes.txt").write_text("not a bag")
    assert "no such bag" in saccade("replay", tmp_path / "absent").finish(2).err
    assert "no MCAP file" in saccade("replay", tmp_path / "notes.txt").finish(2).err
    assert str(recorded.bag) in saccade("replay", recorded.bag.parent).finish(2).err


def test_a_rule_that_the_bag_cannot_serve_does_not_pass_for_no_change(saccade, recorded):
    unread = RULES + '[[rule]]\ntrigger = { ocr_contains = "Save" }\naction = "k s"'
    out = saccade("replay", recorded.bag, "--check", "--rules", saccade.rules(unread)).finish(1).out
    assert "Incomplete: " in out and "readings for this rule" in out and "Identical" not in out


def test_a_replay_whose_events_cannot_be_written_fails(saccade, recorded):
    assert "No space" in saccade("replay", recorded.bag, "--events", "/dev/full").finish(1).err
