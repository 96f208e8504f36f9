"""Finds the pictures that were stored after their frames, as `picture_choice` has it."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from saccade.bag import decoding
from saccade.bag.part import Part, Stored

TOPIC, TYPE = "_late_frames", "saccade_msgs/msg/Frame"
CLIP_REACH_S = 3.0  # of the page's clip, to each side of an incident
SPARE_S = 10.0  # besides the model's call, from a frame to the word that an incident opens with it


def held_s(before_s: float, model_timeout_s: float) -> float:
    """How late a picture can be, in a run whose black box reaches that far back."""
    return max(before_s, CLIP_REACH_S) + model_timeout_s + SPARE_S


class LatePictures:
    """Reads ahead of a reader of frames, which starts in the first of `files`."""

    def __init__(self, files: Iterable[Path], namespace: str, late_s: float) -> None:
        self._late_topic, self._late_s = f"/{namespace}/{TOPIC}", late_s
        self._ahead = _messages(files, {self._late_topic, f"/{namespace}/_frames"})
        self._reached_t = -math.inf
        self._found: dict[str, tuple[float, Stored]] = {}  # by digest

    def picture_of(self, frame: Any, like: Stored) -> Stored | None:
        """`frame` is the bag's message. The picture comes as one on the topic of `like`."""
        oldest_t = frame.t - self._late_s
        while self._reached_t <= frame.t + self._late_s and (stored := next(self._ahead, None)):
            message = decoding.message_of(stored.stream, stored.data)
            if stored.stream.topic != self._late_topic:
                self._reached_t = max(self._reached_t, message.t)
            elif message.t >= oldest_t:
                self._found[message.digest] = message.t, stored
        self._found = {digest: it for digest, it in self._found.items() if it[0] >= oldest_t}
        if frame.digest not in self._found:
            return None
        _, stored = self._found[frame.digest]
        image = decoding.message_of(stored.stream, stored.data).image
        return like._replace(data=decoding.serialized(stored.stream, image))


def _messages(files: Iterable[Path], topics: set[str]) -> Iterator[Stored]:
    for file in filter(Path.exists, files):  # a running agent may be pruning
        yield from Part(file).messages(topics.__contains__)
