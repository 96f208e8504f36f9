"""The bags that the hosts of one run have recorded, read as one."""

import heapq
from collections.abc import Collection, Iterator, Mapping
from operator import itemgetter

from saccade.bag import decoding
from saccade.bag.reader import Bag, BagMessage
from saccade.home.folder import GUEST_MARK
from saccade.settings.nodes import EVERY_HOST, placed


def hosts_of(bag: Bag) -> dict[Bag, frozenset[str]]:
    """It and the other bags of its run that lie beside it, each with the nodes of its host."""
    hosts = {bag: placed(bag.settings.get("nodes", ()))}
    if bag.settings.get("nodes") and bag.path.is_dir():
        for folder in sorted(bag.path.resolve().parent.glob(f"{bag.run_id}*")):
            if folder.name.partition(GUEST_MARK)[0] == bag.run_id and any(folder.glob("*.mcap")):
                nodes = placed((other := Bag(folder)).settings.get("nodes", ()))
                if all(nodes & known <= {EVERY_HOST} for known in hosts.values()):
                    hosts[other] = nodes
    return hosts


def merged(hosts: Mapping[Bag, frozenset[str]], topics: Collection[str]) -> Iterator[BagMessage]:
    """Each message comes from its sender's bag, which no broken link has thinned.

    The hosts' clocks play no part: the bags are kept in step by the ticks that each has heard.
    """
    first, *others = hosts
    if not others:
        return first.messages(topics)
    theirs = frozenset[str]().union(*(hosts[bag] for bag in others)) - {EVERY_HOST}
    streams = [_timed(first, topics, theirs, wanted=False)]
    streams += [_timed(bag, topics, hosts[bag] - {EVERY_HOST}, wanted=True) for bag in others]
    return (message for _, message in heapq.merge(*streams, key=itemgetter(0)))


def _timed(
    bag: Bag, topics: Collection[str], senders: frozenset[str], *, wanted: bool
) -> Iterator[tuple[float, BagMessage]]:
    t = 0.0
    for message in bag.messages(topics):
        if message.topic == "ticks":
            t = max(t, message.decoded().payload.t)
        if (decoding.meta_of(message.stored.data).node in senders) == wanted:
            yield t, message
