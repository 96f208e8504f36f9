"""A recorder that lags gets to finish, and a bag that is short all the same is said to be."""

import fcntl
import json
import os
import signal

import pytest

from saccade.bag import event_backlog
from saccade.bag.reader import Bag
from saccade.bag.sequence_check import SequenceCheck
from saccade.graph.messages import Cursor, Meta
from saccade.graph.topics import TOPICS

STUB = ("run", "--sensor", "stub", "--glance", "stub", "--focus", "stub", "--reflect", "off")
NEVER_KILLED = {"SACCADE_HUNG_AFTER_S": "0"}


def test_the_tally_counts_what_this_hosts_nodes_sent_and_the_bag_lacks():
    tally = SequenceCheck({"capture", "actuator"}, {"ticks capture": [1, 5]}, {"frames": 2})
    arrivals = [
        ("ticks", "capture", 1, 5),  # an earlier recorder had it
        ("ticks", "capture", 1, 8),
        ("ticks", "capture", 2, 2),  # of a successor
        ("safety", "actuator", 1, 3),  # a state
        ("percepts", "glance", 1, 9),  # of another host
    ]
    new = [tally.add(TOPICS[topic], Meta("run", *sender)) for topic, *sender in arrivals]
    assert new == [False, True, True, True, True]
    tally.give_up_on([Cursor("ticks", "capture", 6, 2), Cursor("crops", "capture", 9, 2)])
    assert tally.lost == {"frames": 2, "ticks": 2 + 1 + 4}


def test_the_tally_knows_a_node_that_died_before_a_new_recorder_had_heard_it():
    tally = SequenceCheck(
        {"capture", "glance"}, {"ticks capture": [1, 5], "percepts glance": [1, 5]}, {}
    )
    tally.add(TOPICS["ticks"], Meta("run", "capture", 1, 5))
    assert not tally.died_unheard(Meta("run", "capture", 2, 1))
    assert tally.died_unheard(Meta("run", "glance", 2, 1))


def test_a_backlog_has_a_bound_and_says_what_it_dropped(monkeypatch):
    monkeypatch.setattr(event_backlog, "MAX_EVENTS", 2)
    written = []
    events = event_backlog.EventBacklog(written.append, lambda: False)
    for t in range(5):
        events.add({"kind": "tick", "t": t})
    assert not events.flush(wait=False) and not written
    assert events.flush(wait=True) and [it["t"] for it in written] == [3, 3, 4]
    assert written[0]["text"].startswith("3 events were dropped")


def test_at_ctrl_c_a_recorder_that_lags_gets_the_last_seconds(saccade):
    run = saccade(*STUB, environment=os.environ | NEVER_KILLED).ready()
    run.node("recorder").suspend()
    saccade("do", 'v "last words"').finish()
    run.interrupt()
    assert "last words" in run.texts("utterance")
    replay = saccade("replay", run.bag, "--check").finish()
    assert "Identical" in replay.out and replay.err == ""
    assert not [*saccade.home.glob("tmp/*.unfinished")]


def test_a_bag_that_is_short_all_the_same_is_said_to_be(saccade):
    run = saccade(*STUB, environment=os.environ | NEVER_KILLED).ready()
    run.node("recorder").suspend()
    # More than the sender and the transport's buffers hold together.
    saccade("do", "; ".join(["look"] * 8 * TOPICS["looks"].depth)).finish()
    run.process.send_signal(signal.SIGINT)
    assert "the bag is short" in run.finish(1).err
    assert any("on looks" in it or "could not deliver" in it for it in run.texts("warning"))


def test_a_recorder_that_dies_at_the_end_leaves_a_short_bag(saccade):
    run = saccade(*STUB).ready()
    recorder = run.node("recorder")
    supervisor = recorder.parent()
    supervisor.suspend()
    supervisor.send_signal(signal.SIGINT)
    recorder.kill()
    supervisor.resume()
    assert "the bag is short" in run.finish(1).err


@pytest.mark.parametrize("patient", [True, False])
def test_a_pipe_that_is_not_read_holds_up_no_bag_and_loses_no_event(saccade, tmp_path, patient):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
        os.set_blocking(reader.fileno(), True)
        with pipe.open("w") as filler:
            filler.write("{}".ljust(4095) + "\n")
        run = saccade(*STUB, "--watch", "lamp", "--events", pipe)

        def recorded():
            bags = {it.parent for it in saccade.home.glob("bags/*/metadata.yaml")}
            return [it.payload.t for bag in bags for it in Bag(bag).entries({"percepts"})]

        run.until(lambda: len(recorded()) > 1, 120)
        run.process.send_signal(signal.SIGINT)
        run.until(lambda: "the recorder is behind" in run.err)
        if patient:
            told = [it["t"] for it in map(json.loads, reader) if it.get("kind") == "percept"]
            assert told == pytest.approx(recorded())
        else:
            run.process.send_signal(signal.SIGINT)
        run.finish(0 if patient else 1)
    saccade.replays(run)
