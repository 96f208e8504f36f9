"""The data behind the page. The node feeds it on one thread, and the server reads on others."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TypeVar

from saccade.home import watch_file
from saccade.learning.learned_rules import Learned, LearnedRules
from saccade.settings import Settings
from saccade.web import drafts, health, overlay, views, watches
from saccade.web.run_state import RunState
from saccade.web.timeline import Row
from saccade.web.views import Json
from saccade_core.attention.events import Frame, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, Source

ROWS_PER_LANE = 200
CLIP_BYTES = 64_000_000
LOOKED_AT_FOR_S = 5.0  # after a page last asked
FILES_PERIOD_S = 1.0
EXPIRED = "that moment is no longer in the page's memory: `saccade report` still has it"

_T = TypeVar("_T")


class Api:
    def __init__(self, settings: Settings, nodes: Collection[str]) -> None:
        self.diagnoses: dict[str, health.Diagnosis] = {}
        self._settings, self._nodes, self._home = settings, nodes, Path(settings.home)
        self._lock = threading.Lock()
        self._run_state = RunState(ROWS_PER_LANE, CLIP_BYTES, whole=False)
        self._learned_rules = LearnedRules(self._home)
        self._previews = drafts.Previews(settings)
        self._looked_at = self._files_read_at = -math.inf
        self._observed = self._states_sent = self._pictures_sent = 0
        self._kept: tuple[Watch, ...] = ()
        self._learned: list[Learned] = []
        self._learned_as_of: object = None
        self._faults: dict[str, str] = {}
        self.held: dict[str, Frame] = {}  # while a person looks for the moment that was missed

    @contextlib.contextmanager
    def reading(self) -> Iterator[RunState]:
        """No message is taken meanwhile, so no file is to be touched within it."""
        with self._lock:
            yield self._run_state

    def files_changed(self) -> None:
        self._files_read_at, self._learned_as_of = -math.inf, None

    def take(self, message: object) -> None:
        with self._lock:
            self._run_state.take(message)

    def observe(self, number: int, observation: Observation) -> None:
        if number > self._observed:  # or this run's own bag is being played
            self._observed = number
            self.take(observation)

    def forget_gauges(self) -> None:
        with self._lock:
            self._observed = 0
            self._run_state.forget_gauges()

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
        run_state, settings, diagnoses = self._run_state, self._settings, self.diagnoses.copy()
        with self._lock:
            lanes = run_state.timeline.lanes
            return {
                "revision": run_state.revision,
                "run": settings.run_id,
                "namespace": settings.namespace,
                "phase": run_state.run.phase,
                "now": run_state.now,
                "origin_unix_s": None if settings.lockstep else self._origin_unix_s(),
                "armed": run_state.safety.armed,
                "stopped": run_state.safety.stopped,
                "sensors": [
                    self._sensor(it, diagnoses.get("capture"), now) for it in run_state.run.sources
                ],
                "rows": [views.row(it) for it in run_state.timeline if it.revision > since],
                "oldest": {lane: rows[0].id for lane, rows in lanes.items() if rows},
                "plots": views.plots(run_state, since),
                "rules": views.rules(run_state),
                "learned": [_learned(it) for it in self._learned[: views.MAX_RULES]],
                "watches": watches.listed(run_state, settings.watch, self._kept),
                "faults": self._faults.copy(),
                "models": views.models(run_state),
                "tokens": {
                    "today": run_state.today.spent_tokens if run_state.today else 0,
                    "cap": max(it.daily_tokens for it in run_state.attention.traits.values()),
                    "signals_per_s": run_state.sightings.tokens_per_s(run_state.now),
                    "signals_budget": settings.token_budget,
                },
                "nodes": health.nodes(self._nodes, diagnoses, now),
            }

    def row(self, row_id: int) -> Json:
        with self._lock:
            return views.opened(row_of(self._run_state, row_id), self._run_state)

    def picture(self, digest: str) -> bytes:
        frame = self.frame(digest)
        self._pictures_sent += bool(frame)
        return frame.image if frame else b""

    def preview(self, body: bytes) -> Json:
        draft = drafts.GaugeDraft.model_validate_json(body)
        return self._previews.read(draft, self.history(draft.source), self._run_state.now)

    def _origin_unix_s(self) -> float | None:
        return self._run_state.today.origin_unix_s if self._run_state.today else None

    def _sensor(self, source: Source, capture: health.Diagnosis | None, now: float) -> Json:
        run_state = self._run_state
        frame = run_state.frame_buffer.latest.get(source.name)
        lines = (it for (name, _), it in run_state.sightings.latest.items() if name == source.name)
        return health.sensor(source.name, run_state, capture, now) | {
            "name": source.name,
            "size": frame.region[2:] if frame else (source.width, source.height),
            "digest": frame and frame.digest,
            "local_only": source.local_only,
            "marks": overlay.marks(run_state, source),
            "lines": [(line.tag, views.brief(line)) for line in lines],
        }

    def _read_files(self, now: float) -> None:
        if now < self._files_read_at + FILES_PERIOD_S:
            return
        self._files_read_at = now
        self._kept = self._read("watches", lambda: watch_file.read(self._home), self._kept)
        # Listing learned rules reads their whole history, so it waits until something happens.
        run_state = self._run_state
        as_of = run_state.table_version, run_state.reviews, now // (10 * FILES_PERIOD_S)
        if as_of != self._learned_as_of:
            self._learned_as_of = as_of
            self._learned = self._read("rules", self._learned_rules.learned, self._learned)

    def _read(self, what: str, read: Callable[[], _T], before: _T) -> _T:
        try:
            found = read()
        except BadInput as error:
            self._faults[what] = str(error)
            return before
        self._faults.pop(what, None)
        return found

    def frame(self, digest: str) -> Frame | None:
        with self.reading() as run_state:
            return self.held.get(digest) or run_state.frame_buffer.find(digest)

    def history(self, source: str) -> list[Frame]:
        with self.reading() as run_state:
            frames = run_state.frame_buffer.history(source)
        if not frames:
            raise BadInput(f'no picture has come from "{source}"')
        return frames


def row_of(run_state: RunState, row_id: int) -> Row:
    if not (row := run_state.timeline.find(row_id)):
        raise BadInput(EXPIRED)
    return row


def _learned(it: Learned) -> Json:
    about = {"name": it.id, "text": it.text, "reason": it.reason, "evidence": it.evidence}
    return about | it.score.model_dump()
