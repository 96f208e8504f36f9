"""Puts labelled cases or a labelled video to the models, and marks what comes back."""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from saccade.evaluation import playback
from saccade.evaluation.labels import SOURCE, LabelledCase, LabelledCases, Video
from saccade.evaluation.offline_runner import OfflineRunner, Take
from saccade.evaluation.playback import Playback
from saccade.models import watch_checks
from saccade.models.watch_plans import planned
from saccade_core import scoring
from saccade_core.attention.events import EARLY_S, Attention, Role, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.scoring import Judged, Mark, Period
from saccade_drivers.sensors.image_files import is_still_image

BASELINE = "always_speak"
TEXT = Source(SOURCE, SOURCE, ())
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrialResult:
    name: str
    watch: str
    marks: dict[str, Mark]  # by role, and for the baseline
    notes: dict[str, str]  # by role: what it said, or why it said nothing
    salience: float | None = None
    kind: str = ""


@contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None


def _briefed(runner: OfflineRunner, source: Source, watch: Watch, where: str) -> Attention:
    """Labels belong to their own watch, so the home's kept ones stay out."""
    if cause := watch_checks.misfit(watch, source, runner.settings):
        raise BadInput(f"{where}: {cause}")
    watches = (planned(watch, runner.settings),) if watch.text else ()
    return replace(runner.briefed(source), watches=watches)


def _briefed_on_a_moment(runner: OfflineRunner, case: LabelledCase) -> Attention:
    """One moment cannot show that anything lasts, so it is scored on what holds in it."""
    attention = _briefed(runner, _source_of(case, runner), case.watch, case.where)
    watches = (replace(it, plan=replace(it.plan, lasting_s=0.0)) for it in attention.watches)
    return replace(attention, watches=tuple(watches))


def _obstacles(runner: OfflineRunner, attention: Attention) -> dict[Role, str]:
    of_glance = runner.obstacle(Role.GLANCE, attention)
    return {role: of_glance or runner.obstacle(role, attention) for role in runner.callers}


def _prepare(
    runner: OfflineRunner, briefs: list[Attention], obstacles: list[dict[Role, str]], where: str
) -> None:
    if all(it[Role.GLANCE] for it in obstacles):
        raise BadInput(f"{where}: nothing can be scored, as {obstacles[0][Role.GLANCE]}")
    for role, caller in runner.callers.items():
        if able := [brief for brief, it in zip(briefs, obstacles, strict=True) if not it[role]]:
            caller.prepare([watch for brief in able for watch in brief.watches])


def run(
    runner: OfflineRunner, labelled: LabelledCases | Video
) -> tuple[Iterable[TrialResult], float]:
    """The rows as they come, and the seconds of video that were played. Raises `BadInput`."""
    if isinstance(labelled, Video):
        return _run_video(runner, labelled)
    return _run_cases(runner, labelled.cases), 0.0


def _run_cases(runner: OfflineRunner, cases: tuple[LabelledCase, ...]) -> Iterator[TrialResult]:
    """Every file and key is checked before the first call is paid for."""
    briefs = [_briefed_on_a_moment(runner, case) for case in cases]
    obstacles = [_obstacles(runner, attention) for attention in briefs]
    _prepare(runner, briefs, obstacles, cases[0].where)
    return (_run_case(runner, *trial) for trial in zip(cases, briefs, obstacles, strict=True))


def _source_of(case: LabelledCase, runner: OfflineRunner) -> Source:
    if not case.image:
        return TEXT
    with _located(case.where):
        source, sensor = playback.open_file(case.image, runner.settings)
        sensor.close()
        if not is_still_image(case.image):
            raise BadInput(f"{case.image} is not one still image: name a PNG or a JPEG")
    return source


def _run_case(
    runner: OfflineRunner, case: LabelledCase, attention: Attention, obstacles: dict[Role, str]
) -> TrialResult:
    if obstacles[Role.GLANCE]:
        take = Take()
    elif case.image:
        source, sensor = playback.open_file(case.image, runner.settings)
        with closing(sensor):
            player = Playback(source, sensor, runner.settings, read=runner.reads)
            take = runner.take(attention, player.first_moment(), case.name)
    else:
        take = runner.take(attention, playback.told(case.reports), case.name)

    marks, notes = {}, {}
    for role, obstacle in obstacles.items():
        if obstacle:
            marks[role.value], notes[role.value] = Mark(case.expected, Judged.SKIPPED), obstacle
        elif failure := take.failure(role):
            marks[role.value], notes[role.value] = Mark(case.expected, Judged.FAILED), failure
        else:
            marks[role.value] = scoring.mark_case(case.expected, bool(take.alerts_t(role)))
            notes[role.value] = _said(take, role)
    skipped = marks[Role.GLANCE] if obstacles[Role.GLANCE] else None
    marks[BASELINE] = skipped or scoring.mark_case(case.expected, alerted=True)
    salience = take.percepts[0].salience if take.percepts else None
    return TrialResult(case.name, case.watch.text, marks, notes, salience, case.kind)


def _said(take: Take, role: Role) -> str:
    if role is Role.GLANCE:
        return take.percepts[0].summary
    return " ".join(decision.text or decision.reason for decision in take.decisions)


def _run_video(runner: OfflineRunner, video: Video) -> tuple[list[TrialResult], float]:
    """A row for each interval and each gap."""
    with _located(video.where):
        source, sensor = playback.open_file(video.path, runner.settings)
    with closing(sensor):
        attention = _briefed(runner, source, video.watch, video.where)
        obstacles = _obstacles(runner, attention)
        _prepare(runner, [attention], [obstacles], video.where)
        # Whether there is a watch decides how the senses start.
        settings = runner.settings.model_copy(
            update={"watch": [it.text for it in attention.watches]}
        )
        player = Playback(source, sensor, settings, read=runner.reads)
        take = runner.take(attention, player.inputs(video.end_s), video.path.name, player)

    intervals = [it for it in video.intervals if it.start_s < take.length_s]
    if beyond := video.intervals[len(intervals) :]:
        cause = f"{video.path.name} ends at {take.length_s:.1f} s"
        if not intervals:
            raise BadInput(f"{video.where}: {cause}, before the first interval: write seconds")
        log.warning("%s, so the intervals from %g s on are left out", cause, beyond[0].start_s)
    periods = scoring.periods_of(intervals, max(take.length_s, EARLY_S), video.tolerance_s)

    marks = {}
    for role, obstacle in obstacles.items():
        alerts_t, outages = take.alerts_t(role), take.outages(role)
        marks[role.value] = scoring.mark_periods(periods, video.tolerance_s, alerts_t, outages)
        if obstacle:
            marks[role.value] = [Mark(expected, Judged.SKIPPED) for _, expected in periods]
    period_s = max(attention.interval_s, 1 / settings.capture_fps)
    always_t = [beat * period_s for beat in range(math.ceil(take.length_s / period_s))]
    marks[BASELINE] = scoring.mark_periods(periods, video.tolerance_s, always_t)
    rows = [
        TrialResult(
            f"{period.start_s:.1f} to {period.end_s:.1f} s",
            video.watch.text,
            {column: column_marks[at] for column, column_marks in marks.items()},
            {role.value: it or _failure_in(period, take, role) for role, it in obstacles.items()},
        )
        for at, (period, _) in enumerate(periods)
    ]
    return rows, take.length_s


def _failure_in(period: Period, take: Take, role: Role) -> str:
    failures = zip(take.failures_of(role), take.outages(role), strict=True)
    return next((failure.error for failure, outage in failures if outage.overlaps(period)), "")
