"""Records a run of any length in moments: the real cores and the real writer, with no DDS."""

import random
from collections import Counter, defaultdict, deque

from saccade.bag.reader import Bag
from saccade.bag.writer import BagWriter
from saccade.graph.deciders import DECIDERS
from saccade.graph.messages import Demand, Journal, Phase, Run, Span
from saccade.graph.topics import TOPICS
from saccade.nodes.recorder.topic_storage import keep
from saccade.replay.session import ReplaySession
from saccade.ros import codec
from saccade.settings import Settings
from saccade_core.attention import events as attention
from saccade_core.observations import PICTURE_KINDS, Observation, Reading, Region, Source
from saccade_core.rules import RuleFile, RuleTable, parse_table
from saccade_drivers.backends.stub import ScriptedModel

RULES = """
[gauge.level]
region = [0, 0, 8, 8]
dark = 80

[[rule]]
id = "low"
trigger = { level = "<0.3" }
action = "k left"
"""
SOURCES = (Source("camera", "camera", tuple(sorted(PICTURE_KINDS)), 64, 48),)


class SimulatedRun:
    """The level falls from 1 to 0.05 every ten seconds. The watch is met once in each ten."""

    def __init__(self, bags, name, *, watch=False, rules=RULES, frame_bytes=2000, **settings):
        self.folder, self.warnings = bags / name, []
        self.bag = BagWriter(self.folder, Settings(run_id=name, **settings), self.warnings.append)
        self._cores = {node: decider.core() for node, decider in DECIDERS.items()}
        self._model, self._random = ScriptedModel("", Settings()), random.Random(0)
        self._numbers, self._consumed = Counter(), defaultdict(list)
        self._frame_bytes, self._steps = frame_bytes, 0
        files = (RuleFile("rules.toml", rules),)
        self._probe = parse_table(files).probes[0]
        self.send("capture", "run", Run(Phase.STARTING, SOURCES))
        self.send("rule_executor", "rule_table", RuleTable(1, files))
        self.send("rule_executor", "demands", Demand((self._probe,)))
        watches = (attention.Watch("a lamp"),) * watch
        self.send("glance", "attention", attention.Attention(watches, sources=SOURCES))
        self.send("capture", "run", Run(Phase.RUNNING, SOURCES))

    def go_on(self, seconds):
        for step in range(self._steps, self._steps + 2 * seconds):
            t, image = step / 2, self._random.randbytes(self._frame_bytes)
            digest, whole = attention.digest_of(image), Region(0, 0, 64, 48)
            self.send("capture", "frames", attention.Frame(t, "camera", whole, digest, image))
            self.send("capture", "ticks", attention.Tick(t))
            level = Reading(self._probe.key, 1 - step % 20 / 20)
            self.send("perception", "observations", Observation(t, (level,)))
            self._journal()
            self.bag.flush()
        self._steps += 2 * seconds
        return self

    def end(self):
        self._journal(last=True)
        self.bag.close(60)
        return self.folder

    def send(self, node, topic, payload):
        due = deque([(node, topic, payload)])
        while due:
            node, topic, payload = due.popleft()
            self._numbers[node, topic] += 1
            number, message = self._numbers[node, topic], codec.encode(payload)
            message.meta.run, message.meta.node = self.folder.name, node
            message.meta.number = number
            keep(self.bag, TOPICS[topic], message)
            for reader, decider in DECIDERS.items():
                if topic in decider.inputs and reader in (node, *TOPICS[topic].readers):
                    self._consumed[reader].append(Span(topic, node, 0, number, number))
                    outputs = self._cores[reader].step(payload)
                    due.extend((reader, decider.outputs[type(it)], it) for it in outputs)
            if topic == "model_requests":
                asked = payload.t, payload.role, payload.number
                reply = attention.ModelReply(*asked, "stub", self._model.answer(payload))
                due.append((node, "model_replies", reply))

    def _journal(self, last=False):
        for node in DECIDERS:
            self.send(node, "journal", Journal(tuple(self._consumed.pop(node, ())), last=last))


def replayed(path, rules=None):
    """The session, and what it gave out on each topic."""
    outputs = defaultdict(list)
    files = (RuleFile("other.toml", rules),) if rules is not None else None
    session = ReplaySession(Bag(path), lambda topic, payload: outputs[topic].append(payload), files)
    session.play()
    return session, outputs
