"""A committed recording of a live run still replays to what that run did, and can be asked about.

If a core is meant to decide or word things otherwise, see `testbed/regression_bag.py`.
"""

import os
import tracemalloc
from types import SimpleNamespace

import pytest

from saccade.bag import decoding, format1
from saccade.bag.reader import Bag
from saccade.graph.deciders import DECIDERS
from saccade.replay.session import ReplaySession
from saccade_core.carryover import Carryover
from saccade_core.observations import Region
from saccade_core.rules import parse_table
from saccade_core.senses.events import ItemKind, Listing, SceneItem
from testbed import regression_bag
from testbed.providers import quiet_answer
from testbed.regression_bag import ALERT, BAG, RELOADED, WATCH
from testbed.regression_events import decided, recorded
from testbed.simulated_run import SimulatedRun


@pytest.fixture
def server(provider, monkeypatch):
    monkeypatch.setattr(regression_bag, "LATENCY_S", 0)
    provider.answer = regression_bag.answer
    return provider


def test_the_bag_holds_two_sensors_a_reload_a_slow_model_a_fault_and_an_alert():
    bag, events = Bag(BAG), recorded()
    assert [source.name for source in bag.sources] == ["stub", "screen"]
    assert {"low", "refilled"} <= {it["rule"] for it in events["command"]}
    assert [it["text"] for it in events["utterance"]] == [ALERT]
    assert len(events["percept"]) > 5 and events["decision"]
    assert all(it.payload.received_t - it.payload.t > 1 for it in bag.entries({"model_replies"}))
    assert any("screen failed" in it.payload.text for it in bag.entries({"warnings"}))


@pytest.mark.parametrize("seed", ["1", "2"])
def test_it_replays_to_the_same_events_and_asks_no_model(saccade, server, seed):
    replay = saccade("replay", BAG, "--check", environment=os.environ | {"PYTHONHASHSEED": seed})
    assert "Identical" in replay.finish().out
    assert decided(saccade.folder / "command-0/events") == recorded()
    assert server.requests == []


def test_other_rules_give_a_list_of_what_changed(saccade):
    rules = saccade.rules(RELOADED.replace("<0.3", "<0.5").replace("k right", "k up"))
    out = saccade("replay", BAG, "--check", "--rules", rules).finish(1).out
    changes = [line.split(None, 3)[2:] for line in out.splitlines() if " s  " in line]
    assert changes[1:4] == [
        ["new", "commands: k left  (rule low)"],
        ["gone", "commands: k left  (rule low)"],
        ["changed", "commands: k right  (rule refilled)  ->  k up  (rule refilled)"],
    ]


def test_other_prompts_change_the_requests_alone_until_a_model_is_named(saccade, server, tmp_path):
    (tmp_path / "focus.md").write_text("Speak French.")
    unasked = saccade("replay", BAG, "--check", "--prompts", tmp_path).finish(1)
    assert "In model requests: 1 changed" in unasked.out and "no model is asked" in unasked.err
    assert server.requests == []

    server.answer = lambda request: {"speak": True, "text": "Elle est rouge.", "reason": "asked"}
    asked = saccade("replay", BAG, "--check", "--prompts", tmp_path, "--focus", "ollama:other")
    assert f'recorded: "{ALERT}"\n  replayed: "Elle est rouge."' in asked.finish(1).out
    assert [(it.system, bool(it.images)) for it in server.requests] == [("Speak French.", True)]


def test_another_glance_is_judged_by_its_incidents(saccade, server):
    command = ("replay", BAG, "--check", "--glance", "ollama:other")
    assert "1 incidents, 1 utterances" in saccade(*command).finish().out
    server.answer = quiet_answer
    out = saccade(*command).finish(1).out
    assert f'gone     incidents: "{WATCH}" opens at 4.0 s' in out
    assert f'gone     utterances: "{ALERT}"' in out


def test_a_model_that_fails_is_no_pass(saccade, server):
    server.fault = "500"
    replay = saccade("replay", BAG, "--focus", "ollama:other").finish(1)
    assert "Incomplete: focus (ollama) failed" in replay.out


def test_memory_stays_flat_for_a_bag_ten_times_as_long(tmp_path):
    def peak_bytes(seconds):
        run = SimulatedRun(tmp_path, f"run{seconds}", watch=True, frame_bytes=20_000)
        session = ReplaySession(Bag(run.go_on(seconds).end()), lambda topic, payload: None)
        tracemalloc.start()
        try:
            session.play()
            assert session.print_verdict()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_bytes(4)  # fills the caches of types
    assert peak_bytes(340) < 1.25 * peak_bytes(34)  # by when the cores hold their 64 frames


def test_what_format_1_kept_in_strings_is_read_as_fields():
    bag = Bag(BAG)
    assert bag.version == 1 and bag.ros_topic("ticks") == f"/{bag.namespace}/ticks"
    probes = {it.probe for seen in bag.entries({"observations"}) for it in seen.payload.readings}
    tables = [parse_table(it.payload.files) for it in bag.entries({"rule_table"})]
    assert probes and probes <= {it.key for table in tables for it in table.probes}
    lines = [it.payload for it in bag.entries({"signals"})]
    assert lines and all(it.text.startswith(f"[{it.tag} t=") for it in lines)
    assert all(it.text.endswith(it.body) for it in lines)


def test_a_format_1_table_rounds_small_numbers_as_it_did():
    assert {it.payload.keeps_digits for it in Bag(BAG).entries({"rule_table"})} == {False}


def test_a_format_1_listing_carryover_and_journal_are_converted():
    text = '[SCREEN OCR t=1.00 changes] gone "a; \\"b\\"" 1,2 3x4; obj cup 5,6 7x8'
    signal = SimpleNamespace(t=1.0, text=text, tokens=9, source="screen", sense="screen")
    carryover = SimpleNamespace(entries=[SimpleNamespace(probe="held low", value=2.0)])
    journal = SimpleNamespace(consumed=[SimpleNamespace(topic="results")])
    for topic, message in (("signals", signal), ("carryover", carryover), ("journal", journal)):
        format1.upgrade(topic, message)
    assert decoding.payload_of(Listing, signal.listing) == Listing(
        (
            SceneItem(ItemKind.TEXT, 'a; "b"', Region(1, 2, 3, 4), gone=True),
            SceneItem(ItemKind.OBJECT, "cup", Region(5, 6, 7, 8)),
        ),
        only_changes=True,
    )
    assert decoding.payload_of(Carryover, carryover).numbers() == {"held low": 2.0}
    assert journal.consumed[0].topic in DECIDERS["focus"].inputs


def test_a_format_1_bar_in_a_name_and_a_line_that_was_cut_are_read():
    seen = SimpleNamespace(readings=[SimpleNamespace(probe="text|file:a|b.mp4|0,0,4,4|0.5|x|y")])
    format1.upgrade("observations", seen)
    probe = seen.readings[0].probe
    assert (probe.source, probe.region.width, probe.level, probe.text) == (
        "file:a|b.mp4",
        4,
        0.5,
        "x|y",
    )
    text = '[SCREEN OCR t=1.00] txt "ok" 1,2 3x4; txt "Window 10,20 640x480 is now…" # cut'
    format1.upgrade("signals", signal := SimpleNamespace(text=text))
    assert [it.label for it in signal.listing.items] == ["ok"]
