"""The run that the page follows. The node feeds it on one thread; the server reads on others."""

import contextlib
import math
import secrets
import threading
import time
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from saccade.settings import Settings
from saccade.web import health, overlay, views
from saccade.web.routing import Json
from saccade.web.run_state import RunState
from saccade_core.attention.events import Frame
from saccade_core.errors import BadInput
from saccade_core.observations import Observation, Source

if TYPE_CHECKING:
    from saccade.web.previews import LiveTopics

ROWS_PER_LANE = 40
LOOKED_AT_FOR_S = 5.0  # after a page last asked


class LiveRun:
    def __init__(self, settings: Settings, nodes: Collection[str]) -> None:
        self.run_id = settings.run_id
        self.epoch = secrets.token_hex(4)  # a restarted node counts its revisions anew
        self.diagnoses: dict[str, health.Diagnosis] = {}
        self.pictures_sent = 0
        self.preview_topics: LiveTopics | None = None
        self._settings, self._nodes = settings, nodes
        self._lock = threading.Lock()
        self._run_state = RunState(ROWS_PER_LANE, whole=False)
        self._looked_at = -math.inf
        self._observed = self._states_sent = 0

    @contextlib.contextmanager
    def reading(self) -> Iterator[RunState]:
        """No message is taken meanwhile, so no file is to be touched within it."""
        with self._lock:
            yield self._run_state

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
        return {"states sent": self._states_sent, "pictures sent": self.pictures_sent}

    def history(self, source: str) -> list[Frame]:
        with self.reading() as run_state:
            frames = run_state.frame_buffer.history(source)
        if not frames:
            raise BadInput(f'no picture has come from "{source}"')
        return frames

    def state(self, since: int = 0) -> Json:
        """Of the plots, only what is newer than the revision `since`."""
        self._looked_at = now = time.monotonic()
        self._states_sent += 1
        settings, diagnoses = self._settings, self.diagnoses.copy()
        with self.reading() as run_state:
            today = run_state.today
            return {
                "epoch": self.epoch,
                "revision": run_state.revision,
                "run": self.run_id,
                "namespace": settings.namespace,
                "phase": run_state.run.phase,
                "now": run_state.now,
                "origin_unix_s": today.origin_unix_s if today and not settings.lockstep else None,
                "armed": run_state.safety.armed,
                "stopped": run_state.safety.stopped,
                "sensors": [
                    self._sensor(it, diagnoses.get("capture"), now) for it in run_state.run.sources
                ],
                "plots": views.plots(run_state, since),
                "models": views.models(run_state),
                "tokens": {
                    "today": today.spent_tokens if today else 0,
                    "cap": max(it.daily_tokens for it in run_state.attention.traits.values()),
                    "signals_per_s": run_state.sightings.tokens_per_s(run_state.now),
                    "signals_budget": settings.token_budget,
                },
                "nodes": health.nodes(self._nodes, diagnoses, now),
            }

    def _sensor(self, source: Source, capture: health.Diagnosis | None, now: float) -> Json:
        run_state = self._run_state
        frame = run_state.frame_buffer.latest.get(source.name)
        lines = (it for (name, _), it in run_state.sightings.latest.items() if name == source.name)
        return health.sensor(source.name, run_state, capture, now) | {
            "name": source.name,
            "size": frame.region[2:] if frame else (source.width, source.height),
            "moment": frame and {"run": self.run_id, "source": source.name, "t": frame.t},
            "local_only": source.local_only,
            "marks": overlay.marks(run_state, source),
            "lines": [(line.tag, views.brief(line)) for line in lines],
        }
