"""The time sense."""

from dataclasses import dataclass

from saccade_core.observations import Source
from saccade_core.senses.events import Report, Sense
from saccade_core.senses.modes import INPUTS
from saccade_core.senses.reporters.mouse import IDLE_S as MOUSE_IDLE_S

EVERY_S = 10.0


@dataclass(frozen=True, slots=True)
class TimeStatus:
    """What only the node can know. An empty text or a 0 is left out of the line."""

    now_iso: str
    zone: str
    fps: float
    latency_s: float  # of the last model call


class Clock:
    def __init__(self, sources: tuple[Source, ...]) -> None:
        self.status = TimeStatus("", "", 0.0, 0.0)
        # Hosted models read these lines, so local-only input must leave no trace in them.
        shared = (source for source in sources if not source.local_only)
        self._inputs = {it.name for it in shared if any(sense in INPUTS for sense in it.senses)}
        self._input_t = 0.0
        self.mouse_is_moving = False
        self._due_t = 0.0

    def notice(self, report: Report) -> None:
        if report.sense not in INPUTS or report.source not in self._inputs or report.asked:
            return
        if report.sense is Sense.MOUSE:  # in its lowest mode it tells only of starts and stops
            self.mouse_is_moving = report.note == "moved"
        ago_s = MOUSE_IDLE_S if report.note == "idle" else 0.0
        self._input_t = max(self._input_t, report.t - ago_s)

    def tick(self, t: float) -> list[Report]:
        if t < self._due_t:
            return []
        self._due_t = t + EVERY_S
        return [self.report(t)]

    def report(self, t: float, *, asked: bool = False) -> Report:
        status = self.status
        idle_s = 0.0 if self.mouse_is_moving else max(t - self._input_t, 0.0)
        fields = {
            "now": status.now_iso,
            "tz": status.zone,
            "session": f"{t:.1f}s",
            "idle": f"{idle_s:.1f}s" if self._inputs else "",
            "fps": f"{status.fps:.1f}" if status.fps > 0 else "",
            "latency": f"{status.latency_s * 1000:.0f}ms" if status.latency_s > 0 else "",
        }
        body = " ".join(f"{name}={value}" for name, value in fields.items() if value)
        return Report(t, "", Sense.TIME, "TIME", body, asked=asked)
