"""Reads and writes rosbag2 files, saccade's own and any other, and reads ROS 1 bags.

It decodes no message. `folder` reads a whole bag, and `formats` opens one file of it by what that
holds. A new format is a class that follows `StorageFile`, and a line in `formats`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, Protocol

ROS_1_FORM = "ros1"  # a serialization, beside ROS 2's "cdr"


class Stream(NamedTuple):
    """A topic, as a file declares it."""

    topic: str  # absolute
    ros_type: str
    definition: bytes = b""
    type_hash: str = ""
    qos: str = ""  # what its publishers offered, as YAML
    serialization: str = "cdr"

    @property
    def latched(self) -> bool:
        """Whether all its publishers were."""
        return _is_latched(self.qos)


class Stored(NamedTuple):
    """A serialized message."""

    stream: Stream
    log_ns: int
    first_ns: int  # when it was published; in our bags, earlier only for a state that is repeated
    data: bytes


@dataclass
class FileSummary:
    name: str
    first_ns: int = 0
    last_ns: int = 0
    counts: Counter[Stream] = field(default_factory=Counter)
    records: set[str] = field(default_factory=set)  # the names of its MCAP metadata records

    def add(self, stored: Stored) -> None:
        self.first_ns, self.last_ns = self.first_ns or stored.log_ns, stored.log_ns
        self.counts[stored.stream] += 1


class StorageFile(Protocol):
    @property
    def counts(self) -> Counter[Stream]:
        """Each topic, even one with no message."""

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        """In the order that `order` chooses. It raises where the file is damaged or cut short."""

    def outline(self, from_ns: Mapping[str, int]) -> Iterator[Stored]:
        """Every message, in the same order. Only those of these topics, from these stamps on, are
        sure to have their data: the others come from the file's index, where it has one."""

    def close(self) -> None: ...


@cache
def _is_latched(qos: str) -> bool:
    """rosbag2 has written the policy as a number and as a word."""
    policies = re.findall(r"durability\W+(\w+)", qos)
    return bool(policies) and all(it.lower() in ("1", "transient_local") for it in policies)
