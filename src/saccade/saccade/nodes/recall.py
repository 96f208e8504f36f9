"""Keeps the meanings of the home's notes up to date for a node, without ever holding it up."""

import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from saccade.home.memory_search import BY_WORDS_ALONE, search_of
from saccade.ros.node import AgentNode
from saccade.ros.worker import Worker
from saccade_core.attention.events import Question, Recall
from saccade_core.errors import Unavailable

RETRY_S = 600.0
NICENESS = 10


class Recaller:
    """Until the sentence model has read a note, that note is found by its words."""

    def __init__(self, node: AgentNode) -> None:
        self._node, self._library = node, search_of(Path(node.settings.home))
        self._learning = False
        self._retry_at, self._failure = 0.0, ""

    @cached_property
    def _worker(self) -> Worker:
        return Worker(self._node, "notes", niceness=NICENESS * self._node.settings.nice)

    @property
    def busy(self) -> bool:
        """In lockstep no time passes while a model works, so that each run recalls the same."""
        return self._learning and self._node.settings.lockstep

    def recall(self, *subjects: str) -> Recall:
        return Recall(self._library.recall(*subjects))

    def for_incident(self, opened: Iterable[Question], summary: str, *, secret: bool) -> Recall:
        """The choice of notes would give a `secret` one away. Focus then has its usual ones."""
        words = (it.text or it.watch for it in opened)
        return Recall() if secret else self.recall(*words, summary)

    def keep_up(self) -> None:
        """For a node whose model reads notes."""
        if (
            self._library.lacks_meanings
            and not self._learning
            and time.monotonic() >= self._retry_at
        ):
            self._learning = True
            self._worker.submit(self._learn, self._learned)

    def _learn(self) -> str:
        try:
            self._library.learn_meanings()
        except Unavailable as error:
            return str(error)
        return ""

    def _learned(self, failure: str) -> None:
        if failure and not self._failure:
            self._node.warn(f"{self._node.name}: {BY_WORDS_ALONE}, and will try again: {failure}")
        elif self._failure and not failure:
            self._node.warn(f"{self._node.name}: notes are recalled by their meaning again")
        self._learning, self._failure = False, failure
        self._retry_at = time.monotonic() + RETRY_S * bool(failure)
