"""An evaluation's result, as lines for a person or as one JSON object."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property

from rich.cells import cell_len

from saccade.evaluation.trials import BASELINE, TrialResult
from saccade.models.caller import Cost, ModelCaller
from saccade_core.attention.events import Role
from saccade_core.scoring import Estimate, Judged, Mark, Scores, score
from saccade_drivers.speakers.terminal import printable

FORMAT_VERSION = 1
STUB_NOTICE = "The stub backend follows a script and sees nothing: this is no measure of quality."
NAME_CELLS = 32

_TITLES = {Role.GLANCE: "Glance escalates", Role.FOCUS: "Focus speaks", BASELINE: "Always speak"}
_LABELS = {
    "quiet": "rightly quiet",
    "f1": "F1",
    "false_alarms_per_min": "false alarms a minute",
    "delay_s": "median delay, s",
}
_OF_VIDEO = ("false_alarms_per_min", "delay_s")
_UNANSWERED = (Judged.FAILED, Judged.SKIPPED)


@dataclass(frozen=True)
class EvalReport:
    kind: str  # "scenes", "activity" or "video"
    rows: Sequence[TrialResult]
    callers: Mapping[Role, ModelCaller]
    length_s: float = 0.0

    @cached_property
    def scores(self) -> dict[str, Scores]:
        columns = self.rows[0].marks
        return {it: score([row.marks[it] for row in self.rows], self.length_s) for it in columns}

    @cached_property
    def scores_by_kind(self) -> dict[str, dict[str, Scores]]:
        kinds = dict.fromkeys(row.kind for row in self.rows if row.kind)
        return {
            kind: {
                column: score([row.marks[column] for row in self.rows if row.kind == kind])
                for column in self.scores
            }
            for kind in kinds
        }

    @property
    def has_failures(self) -> bool:
        calls = any(caller.cost.failed_calls for caller in self.callers.values())
        return calls or any(scores.failed for scores in self.scores.values())

    @property
    def is_stub(self) -> bool:
        return any(caller.backend_name == "stub" for caller in self.callers.values())

    def summary(self) -> Iterator[str]:
        table = [["", *(_TITLES[column] for column in self.scores)]]
        for name in (it.name for it in fields(Scores) if self.length_s or it.name not in _OF_VIDEO):
            table.append([_label(name), *(_cell(getattr(it, name)) for it in self.scores.values())])
        for kind, columns in self.scores_by_kind.items():
            cells = (_cell(it.balanced_accuracy) for it in columns.values())
            table.append([f"balanced accuracy: {printable(kind)}", *cells])
        table.append(["backend", *(caller.name for caller in self.callers.values()), ""])
        for name in (it.name for it in fields(Cost)):
            counts = (f"{getattr(caller.cost, name):,}" for caller in self.callers.values())
            table.append([_label(name), *counts, "0"])
        widths = [max(map(len, column)) + 3 for column in zip(*table, strict=True)]
        yield from ("".join(map(str.ljust, row, widths)).rstrip() for row in table)
        yield ""
        yield "In brackets: 95% intervals."
        if any(scores.failed for scores in self.scores.values()):
            yield "What failed counts as wrong, in recall, accuracy and F1."
        if any(scores.skipped for scores in self.scores.values()):
            yield "What was skipped counts in no score."
        if self.is_stub:
            yield STUB_NOTICE

    def as_json(self) -> dict[str, object]:
        return {
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "notice": STUB_NOTICE if self.is_stub else None,
            "length_s": self.length_s or None,
            "cases": [asdict(row) for row in self.rows],
            "scores": {column: _plain(scores) for column, scores in self.scores.items()},
            "scores_by_kind": {
                kind: {column: _plain(scores) for column, scores in columns.items()}
                for kind, columns in self.scores_by_kind.items()
            },
            "cost": {r: {"backend": it.name, **asdict(it.cost)} for r, it in self.callers.items()},
        }


def heading(roles: Sequence[Role]) -> str:
    return _columns("case", "wanted", [role.title() for role in roles], "")


def line(row: TrialResult) -> str:
    """Wrong outcomes stand out in capitals."""
    marks = {role: row.marks[role] for role in row.notes}
    right = (Judged.HIT, Judged.QUIET, Judged.SKIPPED)
    outcomes = [it.outcome if it.outcome in right else it.outcome.upper() for it in marks.values()]
    notes = [] if row.salience is None else [f"{row.salience:.2f}"]
    if all(mark.outcome not in _UNANSWERED for mark in marks.values()):
        notes += _timing([*marks.values()][-1])
    notes += dict.fromkeys(filter(None, row.notes.values()))
    wanted = "alert" if row.marks[BASELINE].expected else "quiet"
    return _columns(row.name, wanted, outcomes, " | ".join(notes))


def _columns(name: str, wanted: str, outcomes: Sequence[str], note: str) -> str:
    name = printable(name)
    padding = " " * max(NAME_CELLS - cell_len(name), 0)
    cells = "".join(f"{outcome:<13}" for outcome in outcomes)
    return f"{name}{padding}  {wanted:<8}{cells}{note}".rstrip()


def _timing(mark: Mark) -> Iterator[str]:
    if mark.delay_s is not None:
        yield f"after {mark.delay_s:.1f} s"
    if mark.false_alarms_t:
        yield f"false alarm at {', '.join(f'{t:.1f}' for t in mark.false_alarms_t)} s"


def _label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def _cell(figure: int | Estimate | None) -> str:
    if not isinstance(figure, Estimate):
        return "-" if figure is None else f"{figure:,}"
    interval = "" if figure.low is None else f" ({figure.low:.2f} to {figure.high:.2f})"
    return f"{figure.value:.2f}{interval}"


def _plain(scores: Scores) -> dict[str, object]:
    figures = asdict(scores).items()
    return {name: it._asdict() if isinstance(it, Estimate) else it for name, it in figures}
