"""What a node keeps for its successor, and what the cores make of it."""

import pytest

from saccade.home import node_state
from saccade_core.carryover import Carryover
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, Reading
from saccade_core.rules import Reflexes, RuleFile, RuleTable


@pytest.fixture
def sit(tmp_path, monkeypatch):
    """Starts a node's state. Each life would be a process of its own, so the lock is left out."""
    (tmp_path / "tmp" / "nodes").mkdir(parents=True)
    monkeypatch.setattr(node_state, "_lock", lambda *_: -1)
    node_state.admit(tmp_path, ["actuator"], "run", late=False)
    return lambda run="run": node_state.NodeState(tmp_path, "actuator", run)


def test_a_successor_finds_all_but_a_torn_last_line(sit, tmp_path):
    first = sit()
    assert not first.restarted
    for number in range(40_000):  # more than one file's worth
        first.keep("said focus", [first.epoch, number])
    first.keep("safety", [True, True])
    with (tmp_path / "tmp/nodes/actuator.jsonl").open("a") as file:
        assert file.tell() < 1.1 * node_state.REWRITE_BEYOND_BYTES
        file.write('{"safety": [true, fa')
    second = sit()
    assert second.restarted and second.epoch > first.epoch
    assert (second.get("safety"), second.get("said focus")[1]) == ([True, True], 39_999)
    assert sit("another run").get("safety") is None


def test_a_write_that_fails_leaves_nothing_stale(sit, monkeypatch):
    first = sit()
    first.keep("safety", [True, False])
    with monkeypatch.context() as full:
        full.setattr(node_state.os, "write", lambda *_: 0)
        first.keep("safety", [True, True])
    second = sit()
    assert second.restarted and second.get("safety") is None


def test_crashes_back_off_further_than_kills(sit):
    sit()
    assert [sit().wait_s for _ in range(5)] == [0, 0.25, 0.5, 1, 1]
    waits = []
    for _ in range(5):
        waits.append((life := sit()).wait_s)
        life.keep("crashed", True)
    assert waits == [1, 8, 16, 30, 30]


def test_a_seat_is_reserved_once(tmp_path):
    (tmp_path / "tmp").mkdir()
    with (
        node_state.reserved(tmp_path, ["capture"]),
        node_state.reserved(tmp_path, ["glance"]),
        pytest.raises(BadInput, match="capture runs on the home"),
    ):
        node_state.reserved(tmp_path, ["capture"]).__enter__()
    with node_state.reserved(tmp_path, ["capture"]):
        pass


def test_a_rule_that_had_fired_waits_for_its_next_edge_and_keeps_its_cooldown_and_beat():
    text = """rule = [
      { trigger = { a = ">0", b = ">0" }, action = "k a" },
      { trigger = { c = ">0" }, action = "k c", cooldown = "10s" },
      { trigger = { b = ">0" }, action = "k b", repeat = "5s" },
    ]"""
    table = RuleTable(1, (RuleFile("rules.toml", text),))

    def fired(core, t, **values):
        keys = {probe.text: probe.key for probe in core.probes}
        readings = tuple(Reading(keys[name], value) for name, value in values.items())
        return [command.clx for command in core.step(Observation(t, readings))]

    dead, heir = Reflexes(), Reflexes()
    dead.step(table), heir.step(table)
    assert fired(dead, 0, a=1, b=1, c=1) + fired(dead, 1, c=0) == ["k a", "k c", "k b"]
    heir.step(Carryover.of(dead.carryover()))
    assert fired(heir, 2, a=1) + fired(heir, 3, b=1, c=1) == []
    assert fired(heir, 5) == ["k b"]
    assert fired(heir, 6, a=0) + fired(heir, 7, a=1) == ["k a"]
