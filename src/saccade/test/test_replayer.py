"""Replay in step with a player that loses, reorders, pauses and loops."""

import random
import signal
import subprocess
import sys
from collections import defaultdict

import pytest
from rclpy.qos import QoSProfile

from saccade.bag.reader import Bag
from saccade.graph.topics import TOPICS
from saccade.replay.play_follower import PlayFollower
from saccade.replay.session import NEEDED, ReplaySession
from saccade.ros import codec
from saccade.ros.endpoints import qos_of
from saccade_core.rules import RuleFile
from testbed.desktop import eventually
from testbed.regression_bag import ALERT, BAG, RELOADED
from testbed.regression_events import decided, recorded
from testbed.simulated_run import SimulatedRun, replayed

ALTERED = RELOADED.replace("<0.3", "<0.5").replace("k right", "k up")


class Followed:
    def __init__(self, rules=None, path=BAG):
        bag, self.outputs = Bag(path), defaultdict(list)
        files = rules and (RuleFile("other.toml", rules),)
        self.session = session = ReplaySession(
            bag, lambda topic, it: self.outputs[topic].append(it), files
        )
        self.follower, self.messages = PlayFollower(bag, session), list(bag.messages(NEEDED))
        first, *_, last = (it.stored.log_ns / 1e9 for it in self.messages)
        self.now, self._step_s = 0.0, (last - first) / len(self.messages)

    def play(self, messages):
        for message in messages:
            self.follower.on_message(message.topic, message.stored.data, self.now)
            self.wait(self._step_s)

    def wait(self, seconds):
        self.now += seconds
        while self.follower.advance(self.now):
            pass

    def leave(self):
        self.wait(1)
        self.follower.player_left()
        self.wait(1)


@pytest.mark.parametrize("rules", [None, ALTERED], ids=["recorded", "altered"])
@pytest.mark.parametrize("seed", range(3))
def test_what_is_lost_repeated_or_late_changes_nothing(rules, seed):
    followed, chance = Followed(rules), random.Random(seed)
    heard = [it for it in followed.messages[30:-3] for _ in range(chance.choice([0, 1, 1, 1, 2]))]
    lags = {topic: chance.randrange(20) for topic in sorted(NEEDED)}
    followed.play(it for _, it in sorted(enumerate(heard), key=lambda p: p[0] + lags[p[1].topic]))
    followed.leave()
    follower = followed.follower
    assert follower.done and min(follower.played, follower.made_good) > 30
    assert followed.outputs == replayed(BAG, rules)[1]


def test_the_replay_waits_for_a_player_that_pauses_or_leaves_early():
    followed = Followed()
    followed.wait(3600)
    assert not followed.outputs["ticks"]
    half = len(followed.messages) // 2
    followed.play(followed.messages[:half])
    followed.wait(3600)
    followed.leave()
    assert (followed.follower.played, followed.follower.made_good) == (half, 0)
    followed.play(followed.messages[half // 2 :])  # it has jumped back
    assert followed.follower.done and not followed.follower.made_good
    assert followed.outputs == replayed(BAG)[1]


def test_the_other_host_s_bag_is_read_beside_the_one_that_is_played(tmp_path):
    def record(bags, nodes):
        class Host(SimulatedRun):
            def send(self, node, topic, payload):
                if topic != "journal" or node in nodes:
                    super().send(node, topic, payload)

        return Host(bags, "run", watch=True, nodes=nodes).go_on(10).end()

    edge = record(tmp_path, ["capture", "perception", "rule_executor", "actuator", "reflect"])
    record(tmp_path / "other", ["glance", "focus"]).rename(tmp_path / "run+glance")
    followed = Followed(path=edge)
    followed.play(followed.messages)
    assert followed.follower.done and not followed.follower.made_good
    assert followed.outputs == replayed(edge)[1] and followed.outputs["utterances"]
    assert followed.session.print_verdict()


def test_the_node_follows_a_plain_publisher_through_losses_and_a_loop(ros, tmp_path):
    bag, events, out = Bag(BAG), tmp_path / "events", tmp_path / "out"
    here = f"/{bag.namespace}"
    classes = {name: codec.ros_class(TOPICS[name].payload) for name in NEEDED}
    publishers = {
        name: ros.create_publisher(it, bag.ros_topic(name), QoSProfile(depth=1000))
        for name, it in classes.items()
    }
    said = []
    ros.create_subscription(
        classes["utterances"], f"{here}/replay/utterances", said.append, qos_of(10)
    )

    def play(messages):
        for message in messages:
            publishers[message.topic].publish(message.stored.data)

    arguments = ["-r", f"__ns:={here}/replay", "-p", f"replay:={BAG}", "-p", f"events:={events}"]
    command = [sys.executable, "-P", "-m", "saccade.nodes.replayer", "--ros-args", *arguments]
    messages = list(bag.messages(NEEDED))
    with out.open("w") as file, subprocess.Popen(command, stdout=file) as node:
        try:
            eventually(lambda: all(it.get_subscription_count() for it in publishers.values()), 120)
            play(messages[40:])
            eventually(lambda: "Identical" in out.read_text() and said, 60)
            # A round that begins before the node has noticed the jump back is made good.
            eventually(lambda: play(messages) or len(said) > 1, 60)
        finally:
            node.send_signal(signal.SIGINT)
    assert node.returncode == 0
    assert decided(events) == recorded()
    assert {(it.text, it.meta.run) for it in said} == {(ALERT, f"replay-{bag.run_id}")}
    assert " and 0 that did not" not in out.read_text()
