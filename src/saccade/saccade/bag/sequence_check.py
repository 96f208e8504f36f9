"""Which messages a bag has, by their senders' numbers, and so which it lacks."""

from collections import Counter
from collections.abc import Collection, Mapping

from saccade.graph.messages import Cursor, Meta
from saccade.graph.topics import TOPICS, Topic


class SequenceCheck:
    """Only what this host's `nodes` send can be lacking: another host has a bag of its own.

    `written` and `lost` are those of an earlier recorder of the run, at its last flush.
    """

    def __init__(
        self, nodes: Collection[str], written: Mapping[str, list[int]], lost: Mapping[str, int]
    ) -> None:
        self._nodes = nodes
        self.written = dict(written)  # the latest epoch and number of each topic and sender
        self.lost = Counter(lost)  # by topic
        self._epochs: dict[str, int] = {}  # the latest of each node
        for stream, (epoch, _) in self.written.items():
            node = stream.partition(" ")[2]
            self._epochs[node] = max(epoch, self._epochs.get(node, 0))
        self._heard: set[str] = set()

    def add(self, topic: Topic, meta: Meta) -> bool:
        """Whether the bag does not have it yet."""
        self._heard.add(meta.node)
        self._epochs[meta.node] = max(meta.epoch, self._epochs.get(meta.node, 0))
        stream, place = f"{topic.name} {meta.node}", [meta.epoch, meta.number]
        if place <= self.written.get(stream, []):
            return False
        if topic.depth > 1:  # of a state, only the latest matters
            self._lose(Cursor(topic.name, meta.node, meta.number - 1, meta.epoch))
        self.written[stream] = place
        return True

    def died_unheard(self, meta: Meta) -> bool:
        """Before `add`: its sender is a successor of one that only the last recorder has heard."""
        before = self._epochs.get(meta.node, meta.epoch)
        return meta.node in self._nodes and meta.node not in self._heard and meta.epoch > before

    def is_latest(self, meta: Meta) -> bool:
        """Its sender has had no successor."""
        return meta.epoch >= self._epochs.get(meta.node, 0)

    def behind(self, sent: Cursor) -> int:
        """How many of the messages up to that one have yet to come."""
        epoch, number = self.written.get(f"{sent.topic} {sent.node}", (0, 0))
        if epoch > sent.epoch or not TOPICS[sent.topic].recorded:
            return 0
        return max(0, sent.number - number * (epoch == sent.epoch))

    def give_up_on(self, sent: Collection[Cursor]) -> None:
        for cursor in sent:
            self._lose(cursor)

    def _lose(self, sent: Cursor) -> None:
        if sent.node in self._nodes and (count := self.behind(sent)):
            self.lost[sent.topic] += count
