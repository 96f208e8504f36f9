"""Finds the glance behind each of Focus's decisions, which do not name it."""

from pydantic import BaseModel

from saccade_core.attention.cases import cases_of
from saccade_core.attention.events import Percept
from saccade_core.observations import Region

MOST_KEPT = 64
SAME_T_S = 1e-6


class Escalation(BaseModel):
    t: float
    watch: str
    words: str
    score: float
    summary: str
    local_only: bool
    source: str = ""
    picture_t: float = 0.0
    region: Region | None = None
    decided_t: float | None = None

    def fields(self) -> dict[str, object]:
        """What an entry takes from it."""
        names = ("words", "summary", "source", "picture_t", "region")
        return {name: getattr(self, name) for name in names}


class Escalations(BaseModel):
    """Focus decides each watch's in their order, once each."""

    recent: list[Escalation] = []
    early: dict[str, float] = {}  # by watch: a decision that was recorded before its glance

    def add(self, percept: Percept) -> None:
        for case in cases_of(percept):
            found = Escalation(
                t=percept.t,
                watch=case.watch,
                words=case.words,
                score=case.score,
                summary=percept.summary,
                local_only=percept.local_only,
            )
            if shot := case.shots[-1] if case.shots else None:
                found.source, found.picture_t, found.region = shot.source, shot.t, shot.region
            if (decided_t := self.early.pop(case.watch, None)) and decided_t >= percept.t:
                found.decided_t = decided_t
            self.recent.append(found)

    def decide(self, watch: str, t: float) -> Escalation | None:
        for it in self.recent:
            if it.watch == watch and it.decided_t is None and it.t <= t:
                it.decided_t = t
                return it
        self.early[watch] = t
        return None

    def seen_at(self, watch: str, t: float) -> Escalation | None:
        fitting = (it for it in self.recent if it.watch == watch and abs(it.t - t) < SAME_T_S)
        return next(fitting, None)

    def decided_at(self, watch: str, t: float) -> Escalation | None:
        fitting = (it for it in reversed(self.recent) if it.watch == watch and it.decided_t == t)
        return next(fitting, None)

    def forget_old(self) -> None:
        del self.recent[:-MOST_KEPT]
