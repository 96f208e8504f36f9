"""The three kinds of labelled file, told apart by their fields. See docs/guides/evaluation.md."""

import logging
import math
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from saccade.evaluation import json_records
from saccade.evaluation.json_records import JsonRecord
from saccade.home.labelled_cases import FORMAT_VERSION
from saccade.settings.attention import MAX_WATCH_LENGTH
from saccade_core.attention.events import Watch
from saccade_core.attention.plan import Plan
from saccade_core.errors import BadInput, quoted, shortened, suggestion
from saccade_core.objects import Polygon, polygon_fault
from saccade_core.observations import Region
from saccade_core.scoring import Period
from saccade_core.senses import events
from saccade_core.senses.events import Report, Sense

SOURCE = "file"  # as a run names the sensor
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledCase:
    name: str
    where: str
    expected: bool
    watch: Watch  # without words if there is none
    image: Path | None = None
    reports: tuple[Report, ...] = ()  # in place of an image
    kind: str = ""  # the user's name for a group of cases that is scored on its own too


@dataclass(frozen=True)
class LabelledCases:
    kind: str  # "scenes" or "activity"
    cases: tuple[LabelledCase, ...]

    def limited(self, count: int) -> "LabelledCases":
        """Evenly spread, as a file is often sorted by its labels."""
        count = min(count, total := len(self.cases))
        picked = (self.cases[(2 * at + 1) * total // (2 * count)] for at in range(count))
        return replace(self, cases=tuple(picked))


@dataclass(frozen=True)
class Video:
    where: str
    path: Path
    watch: Watch
    intervals: tuple[Period, ...]
    tolerance_s: float
    end_s: float = math.inf
    kind: str = "video"

    def limited(self, count: int) -> "Video":
        """It ends before an alert could belong to the next interval."""
        if count >= len(self.intervals):
            return self
        last, following = self.intervals[count - 1 : count + 1]
        end_s = max(last.end_s, following.start_s - self.tolerance_s)
        return replace(self, intervals=self.intervals[:count], end_s=end_s)


def _one_line(value: object) -> object:
    return " ".join(value.split()) if isinstance(value, str) else value


def _seconds(value: object) -> object:
    """Also as a player shows them: "1:05.5"."""
    if not (isinstance(value, str) and ":" in value):
        return value
    try:
        return sum(float(part) * 60**at for at, part in enumerate(reversed(value.split(":"))))
    except (ValueError, OverflowError):
        raise ValueError('write seconds, as 65.5 or "1:05.5"') from None


_Text = Annotated[str, BeforeValidator(_one_line)]
_Truth = Annotated[bool, BeforeValidator(_one_line)]
_Watch = Annotated[str, Field(max_length=MAX_WATCH_LENGTH), BeforeValidator(_one_line)]
_Pixel = Annotated[int, Field(ge=0, le=65_535)]
_Side = Annotated[int, Field(ge=1, le=65_535)]
_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_seconds)]


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Watched(_Row):
    watch: _Watch = ""
    region: tuple[_Pixel, _Pixel, _Side, _Side] | None = None
    polygon: tuple[tuple[_Pixel, _Pixel], ...] | None = None

    @field_validator("polygon")
    @classmethod
    def _check_polygon(cls, polygon: Polygon | None, known: ValidationInfo) -> Polygon | None:
        if polygon and known.data.get("region"):
            raise ValueError("give a region or a polygon, and not both")
        if polygon and (fault := polygon_fault(polygon)):
            raise ValueError(fault)
        return polygon

    def watch_or(self, text: str) -> Watch:
        region = self.region and Region(*self.region)
        return Watch(self.watch or text, region=region, plan=Plan(polygon=self.polygon or ()))


class _SceneRow(_Watched):
    name: _Text = ""
    kind: _Text | None = None
    expect_escalate: _Truth
    scene: _Text = ""
    image: str = ""


class _Event(_Row):
    time: str = ""
    event: _Text


class _Activity(_Row):
    obs: list[_Event] = Field(min_length=1)
    help_needed: _Truth


class _Intervals(_Watched):
    version: int = Field(FORMAT_VERSION, ge=1)
    video: str = Field(min_length=1)
    intervals: list[tuple[_Seconds, _Seconds]]
    tolerance_s: _Seconds = 1.0

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"this release reads version {FORMAT_VERSION}: upgrade saccade")
        return version

    @field_validator("intervals")
    @classmethod
    def _check_intervals(cls, intervals: list[tuple[float, float]]) -> list[tuple[float, float]]:
        for start_s, end_s in intervals:
            if end_s <= start_s:
                raise ValueError(f"[{start_s:g}, {end_s:g}] must end after it starts")
        for first, second in pairwise(sorted(intervals)):
            if second[0] < first[1]:
                raise ValueError(f"{list(first)} and {list(second)} overlap: join them")
        return sorted(intervals)


_R = TypeVar("_R", bound=_Row)


def read(path: Path, watch: str = "") -> LabelledCases | Video:
    """`watch` serves where the file names none. Raises `BadInput`."""
    records = json_records.read(path)
    if not records:
        raise BadInput(f"{path}:1: holds no labels: docs/guides/evaluation.md shows the formats")
    if watch and all(record.fields.get("watch") for record in records):
        log.warning("--watch is not used, as %s names its own watches", path)
    keys = records[0].fields.keys()
    if keys & {"video", "intervals"}:
        if len(records) > 1:
            raise BadInput(f"{records[1].where}: a file labels one video: give this its own")
        return _video(records[0], path.parent, watch)
    numbered = list(enumerate(records, 1))
    if keys & {"obs", "help_needed"}:
        return LabelledCases(
            "activity", tuple(_activity(it, number, watch) for number, it in numbered)
        )
    return LabelledCases(
        "scenes", tuple(_scene(it, number, path.parent, watch) for number, it in numbered)
    )


def _scene(record: JsonRecord, number: int, folder: Path, watch: str) -> LabelledCase:
    if name := record.fields.get("name"):
        record = replace(record, where=f"{record.where}: {quoted(str(name))}")
    row = _validated(_SceneRow, record)
    name, kind = row.name or f"case {number}", row.kind or ""
    case = LabelledCase(name, record.where, row.expect_escalate, row.watch_or(watch), kind=kind)
    if row.image:
        return replace(case, image=_beside(folder, row.image))
    if not row.scene:
        raise BadInput(f'{record.where}: give it a "scene" (text) or an "image" (a path)')
    report = Report(0.0, SOURCE, Sense.CAMERA, "SCENE", events.quoted(row.scene))
    return replace(case, reports=(report,))


def _activity(record: JsonRecord, number: int, watch: str) -> LabelledCase:
    row = _validated(_Activity, record)
    bodies = [events.quoted(it.event) for it in row.obs]
    if (times := _elapsed_s([it.time for it in row.obs])) is None:
        times = [float(at) for at in range(len(bodies))]
        bodies = [f"at={events.quoted(it.time)} {bodies[at]}" for at, it in enumerate(row.obs)]
    pairs = zip(times, bodies, strict=True)
    reports = tuple(Report(t, SOURCE, Sense.APP, "ACTIVITY", body) for t, body in pairs)
    return LabelledCase(
        f"row {number}", record.where, row.help_needed, Watch(watch), reports=reports
    )


def _elapsed_s(times: list[str]) -> list[float] | None:
    """None for times in words, such as "Day 1, 8:00 PM"."""
    try:
        stamps = [float(time) for time in times]
    except ValueError:
        return None
    return [it - min(stamps) for it in stamps] if all(map(math.isfinite, stamps)) else None


def _video(record: JsonRecord, folder: Path, watch: str) -> Video:
    row = _validated(_Intervals, record)
    intervals = tuple(Period(*interval) for interval in row.intervals)
    path = _beside(folder, row.video)
    return Video(record.where, path, row.watch_or(watch), intervals, row.tolerance_s)


def _beside(folder: Path, written: str) -> Path:
    """A path may have been written on Windows."""
    paths = [folder / it for it in (written, written.replace("\\", "/"))]
    if written.startswith("~/"):
        paths.append(Path.home() / written[2:])
    try:
        return next((path for path in paths if path.exists()), paths[-1])
    except OSError:  # opening it gives the cause
        return paths[0]


def _validated(model: type[_R], record: JsonRecord) -> _R:
    """Other fields are the user's own notes, unless they look like a slip of the hand."""
    absent = [name for name in model.model_fields if name not in record.fields]
    for key in record.fields:
        if key not in (*model.model_fields, "version") and (advice := suggestion(key, absent)):
            log.warning("%s: %s is not used: %s", record.where, quoted(key), advice)
    try:
        return model.model_validate(record.fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = "".join(f"[{it}]" if isinstance(it, int) else f".{it}" for it in problem["loc"])[1:]
        if problem["type"] == "missing":
            cause = f"{field} is missing: docs/guides/evaluation.md shows the formats"
        else:
            message = problem["msg"].removeprefix("Value error, ")
            cause = f"{field} = {shortened(repr(problem['input']))}: {message}"
        raise BadInput(f"{record.where}: {cause}") from None
