"""What the page can ask. The node feeds it on one thread, and the server reads on others."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TypeVar

from saccade import watch_file
from saccade.learning.ledger import Learned, Ledger
from saccade.settings import Settings
from saccade.web import drafts, health, overlay, telling, watches
from saccade.web.story import Story
from saccade.web.telling import Json
from saccade.web.timeline import Row
from saccade_core.attention.events import Frame, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, Source

ROWS_PER_LANE = 200
CLIP_BYTES = 64_000_000
LOOKED_AT_FOR_S = 5.0  # after a page last asked
FILES_PERIOD_S = 1.0
EXPIRED = "that moment is no longer in the page's memory: `saccade report` still has it"

_T = TypeVar("_T")


class Desk:
    def __init__(self, settings: Settings, nodes: Collection[str]) -> None:
        self.diagnoses: dict[str, health.Diagnosis] = {}
        self._settings, self._nodes, self._home = settings, nodes, Path(settings.home)
        self._lock = threading.Lock()
        self._story = Story(ROWS_PER_LANE, CLIP_BYTES, whole=False)
        self._ledger = Ledger(self._home)
        self._previews = drafts.Previews(settings)
        self._looked_at = self._files_read_at = -math.inf
        self._observed = self._states_sent = self._pictures_sent = 0
        self._kept: tuple[Watch, ...] = ()
        self._learned: list[Learned] = []
        self._learned_as_of: object = None
        self._faults: dict[str, str] = {}
        self.held: dict[str, Frame] = {}  # while a person looks for the moment that was missed

    @contextlib.contextmanager
    def reading(self) -> Iterator[Story]:
        """No message is taken meanwhile, so no file is to be touched within it."""
        with self._lock:
            yield self._story

    def files_changed(self) -> None:
        self._files_read_at, self._learned_as_of = -math.inf, None

    def take(self, message: object) -> None:
        with self._lock:
            self._story.take(message)

    def observe(self, number: int, observation: Observation) -> None:
        if number > self._observed:  # or this run's own bag is being played
            self._observed = number
            self.take(observation)

    def forget_gauges(self) -> None:
        with self._lock:
            self._observed = 0
            self._story.forget_gauges()

    def is_looked_at(self, now: float) -> bool:
        return now < self._looked_at + LOOKED_AT_FOR_S

    def effort(self) -> dict[str, object]:
        return {
            "states sent": self._states_sent,
            "pictures sent": self._pictures_sent,
            "pictures decoded": self._previews.decoded,
        }

    def state(self, since: int) -> Json:
        """Of the timeline and the plots, only what is newer than the revision `since`."""
        self._looked_at = now = time.monotonic()
        self._states_sent += 1
        self._read_files(now)
        story, settings, diagnoses = self._story, self._settings, self.diagnoses.copy()
        with self._lock:
            lanes = story.timeline.lanes
            return {
                "revision": story.revision,
                "run": settings.run_id,
                "namespace": settings.namespace,
                "phase": story.run.phase,
                "now": story.now,
                "origin_unix_s": None if settings.lockstep else self._origin_unix_s(),
                "armed": story.safety.armed,
                "stopped": story.safety.stopped,
                "sensors": [
                    self._sensor(it, diagnoses.get("capture"), now) for it in story.run.sources
                ],
                "rows": [telling.row(it) for it in story.timeline if it.revision > since],
                "oldest": {lane: rows[0].id for lane, rows in lanes.items() if rows},
                "plots": telling.plots(story, since),
                "rules": telling.rules(story),
                "learned": [_learned(it) for it in self._learned[: telling.MAX_RULES]],
                "watches": watches.listed(story, settings.watch, self._kept),
                "faults": self._faults.copy(),
                "models": telling.models(story),
                "tokens": {
                    "today": story.today.spent_tokens if story.today else 0,
                    "cap": max(it.daily_tokens for it in story.attention.traits.values()),
                    "signals_per_s": story.sightings.tokens_per_s(story.now),
                    "signals_budget": settings.token_budget,
                },
                "nodes": health.nodes(self._nodes, diagnoses, now),
            }

    def row(self, row_id: int) -> Json:
        with self._lock:
            return telling.opened(row_of(self._story, row_id), self._story)

    def picture(self, digest: str) -> bytes:
        frame = self.frame(digest)
        self._pictures_sent += bool(frame)
        return frame.image if frame else b""

    def preview(self, body: bytes) -> Json:
        draft = drafts.GaugeDraft.model_validate_json(body)
        return self._previews.read(draft, self.history(draft.source), self._story.now)

    def _origin_unix_s(self) -> float | None:
        return self._story.today.origin_unix_s if self._story.today else None

    def _sensor(self, source: Source, capture: health.Diagnosis | None, now: float) -> Json:
        story = self._story
        frame = story.film.latest.get(source.name)
        lines = (it for (name, _), it in story.sightings.latest.items() if name == source.name)
        return health.sensor(source.name, story, capture, now) | {
            "name": source.name,
            "size": frame.region[2:] if frame else (source.width, source.height),
            "digest": frame and frame.digest,
            "local_only": source.local_only,
            "marks": overlay.marks(story, source),
            "lines": [(line.tag, telling.brief(line)) for line in lines],
        }

    def _read_files(self, now: float) -> None:
        if now < self._files_read_at + FILES_PERIOD_S:
            return
        self._files_read_at = now
        self._kept = self._read("watches", lambda: watch_file.read(self._home), self._kept)
        # The ledger reads its whole history, so it is asked only when something has happened.
        story = self._story
        as_of = story.table_version, story.reviews, now // (10 * FILES_PERIOD_S)
        if as_of != self._learned_as_of:
            self._learned_as_of = as_of
            self._learned = self._read("rules", self._ledger.learned, self._learned)

    def _read(self, what: str, read: Callable[[], _T], before: _T) -> _T:
        try:
            found = read()
        except BadInput as error:
            self._faults[what] = str(error)
            return before
        self._faults.pop(what, None)
        return found

    def frame(self, digest: str) -> Frame | None:
        with self.reading() as story:
            return self.held.get(digest) or story.film.find(digest)

    def history(self, source: str) -> list[Frame]:
        with self.reading() as story:
            frames = story.film.history(source)
        if not frames:
            raise BadInput(f'no picture has come from "{source}"')
        return frames


def row_of(story: Story, row_id: int) -> Row:
    if not (row := story.timeline.find(row_id)):
        raise BadInput(EXPIRED)
    return row


def _learned(it: Learned) -> Json:
    about = {"name": it.id, "text": it.text, "reason": it.reason, "evidence": it.evidence}
    return about | it.score.model_dump()
