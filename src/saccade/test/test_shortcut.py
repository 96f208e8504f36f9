"""The ports of the rules and the actuator, on the real socket. A list stands in for DDS."""

import threading
from collections import defaultdict
from contextlib import suppress
from types import SimpleNamespace

import pytest

from saccade.home.node_state import NodeState
from saccade.nodes.actuator.node import Actuator
from saccade.ros import shortcut
from saccade.ros.endpoints import Endpoints
from saccade.settings import Settings
from saccade_core.commands import Command, Holding, Origin
from saccade_core.observations import Observation


class Node:
    """Both the ROS node and the reader of its endpoints."""

    def __init__(self, name):
        self.published, self.callbacks, self.taken, self.outputs = defaultdict(list), {}, [], []
        self.endpoints = Endpoints(
            self, name, Settings(run_id="run"), NodeState(None, name, "run"), self
        )

    def create_publisher(self, kind, topic, qos, **options):
        return SimpleNamespace(publish=self.published[topic].append)

    def create_subscription(self, kind, topic, callback, qos, **options):
        self.callbacks[topic] = callback

    def wants(self, topic):
        return True

    def guarded(self, call, *arguments):
        call(*arguments)

    def take(self, topic, payload, meta):
        self.taken.append(payload)
        while self.outputs:
            output = self.outputs.pop(0)
            self.endpoints.send("commands" if isinstance(output, Command) else "holding", output)


class Graph:
    def __init__(self):
        self.perception, self.rules = Node("perception"), Node("rule_executor")
        self.actuator = Node("actuator")

    def fire(self, *outputs):
        self.rules.outputs += (
            Command(0.0, it, Origin.USER) if isinstance(it, str) else it for it in outputs
        )
        self.perception.endpoints.send("observations", Observation(0.0, ()))

    def by_socket(self):
        shortcut._ends[1].setblocking(False)
        with suppress(BlockingIOError):
            for data in shortcut.received():
                self.actuator.endpoints.take_from_shortcut(data)
        return self._performed()

    def by_dds(self):
        while queue := self.rules.published["commands"]:
            self.actuator.callbacks["commands"](queue.pop(0))
        return self._performed()

    def _performed(self):
        taken, self.actuator.taken = self.actuator.taken, []
        return [command.clx for command in taken]


@pytest.fixture
def graph(monkeypatch):
    monkeypatch.setattr(Endpoints, "_in_this_process", {})
    monkeypatch.setattr(shortcut, "_ends", [])
    shortcut.create()
    graph = Graph()
    graph.fire("k first")
    assert (graph.by_socket(), graph.by_dds()) == ([], ["k first"])
    yield graph
    for end in shortcut._ends:
        end.close()


def test_a_command_is_performed_once_whichever_way_is_first_and_is_published(graph):
    graph.fire("k a", "k b")
    assert len(graph.rules.published["commands"]) == 2
    assert (graph.by_socket(), graph.by_dds()) == (["k a", "k b"], [])
    graph.fire("k c")
    assert (graph.by_dds(), graph.by_socket()) == (["k c"], [])


def test_no_command_overtakes_what_the_actuator_was_sent_before_it(graph):
    graph.fire(Holding(0.0, ()))
    graph.fire("k a", "k b")
    graph.fire("k c")
    assert (graph.by_socket(), graph.by_dds()) == ([], ["k a", "k b", "k c"])
    graph.fire("k d")
    assert graph.by_socket() == ["k d"]


def test_a_long_command_and_a_full_socket_lose_nothing_and_keep_the_order(graph):
    many = [f"m s {number}" for number in range(5000)]
    graph.fire(*many)
    early = graph.by_socket()
    graph.fire("k last")
    assert 0 < len(early) < len(many) and graph.by_socket() == []
    assert early + graph.by_dds() == [*many, "k last"]

    long = f'k "{"a" * shortcut.LONGEST_BYTES}"'
    graph.fire("k a", long, "k b")
    assert (graph.by_socket(), graph.by_dds()) == (["k a"], [long, "k b"])


def test_a_successor_performs_nothing_that_waited_in_the_socket(graph):
    graph.fire("k a", "k b")
    graph.actuator = Node("actuator")
    assert graph.by_socket() == []


def test_commands_wait_while_the_actuator_s_executor_hangs(monkeypatch):
    monkeypatch.setattr(shortcut, "received", lambda: iter([b"1", b"2"]))
    taken, posted, has_posted = [], [], threading.Semaphore(0)
    actuator = SimpleNamespace(
        endpoints=SimpleNamespace(take_from_shortcut=lambda data: taken.append(data) or True),
        post=lambda call: (posted.append(call), has_posted.release()),
    )
    threading.Thread(target=Actuator._serve_shortcut, args=(actuator,), daemon=True).start()
    assert has_posted.acquire(timeout=30) and not has_posted.acquire(timeout=0.1)
    assert taken == [b"1"]
    posted.pop()()
    assert has_posted.acquire(timeout=30) and taken == [b"1", b"2"]
    posted.pop()()
