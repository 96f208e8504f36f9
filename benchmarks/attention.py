"""What resting saves, and that it misses nothing: for a model that names its rests, and for one
that rests behind tripwires. The product's own cores run in scene time, as in `eval`.
"""

import statistics
from functools import partial
from pathlib import Path

from benchmarks.report import Report, Target
from saccade.evaluation import labels as label_files
from saccade.evaluation.playback import open_file
from saccade.models import roles
from saccade.models.caller import ModelCaller
from saccade.settings import Settings, layers
from saccade_core.attention.events import (
    Answer,
    ModelRequest,
    Role,
    Sighting,
    Verdict,
    Watch,
)
from saccade_core.errors import BadInput
from saccade_core.scoring import Period
from testbed import attention_scene
from testbed.glance_cadence import CHOSEN, FIXED, TRIPWIRES, Footage, Judge, watched

WITHIN_S = 3.0


def run(labels: Path | None = None, glance: str = "", length_s: float = 600.0) -> Report:
    settings = layers.load({"glance_backend": glance or None}, None)
    footage: Footage
    if labels:
        video = label_files.read(labels)
        if not isinstance(video, label_files.Video):
            raise BadInput(
                f"{labels}: has no video intervals: docs/guides/evaluation.md shows the form"
            )
        footage, what = partial(open_file, video.path, settings), video.path.name
        watch, visits, slack_s = video.watch, video.intervals, video.tolerance_s
    else:
        footage = partial(attention_scene.footage, length_s, settings.capture_fps)
        watch = Watch(attention_scene.WATCH)
        visits, slack_s = attention_scene.visits(length_s), 0.0
        what = "a drawn scene"
    judge = _model(settings) if glance else _perfect(visits)
    watchers = {
        cadence: watched(cadence, footage, (watch,), judge, settings)
        for cadence in (FIXED, CHOSEN, TRIPWIRES)
    }

    notes = [f"{'':14}  calls  found  missed  late  extra  median delay  longest"]
    for name, watcher in watchers.items():
        delays = delays_s(watcher.opened_t, visits, slack_s)
        late, extra = sum(it > WITHIN_S for it in delays), len(watcher.opened_t) - len(delays)
        median, longest = (of(delays or [float("nan")]) for of in (statistics.median, max))
        notes.append(
            f"{name:14}  {watcher.calls:5}  {len(delays):5}  {len(visits) - len(delays):6}  "
            f"{late:4}  {extra:5}  {median:10.1f} s  {longest:5.1f} s"
        )
    fixed, guarded = watchers[FIXED], watchers[TRIPWIRES]
    found, best = (len(delays_s(it.opened_t, visits, slack_s)) for it in (guarded, fixed))
    claim = f"tripwires find {found} on {guarded.calls / max(1, fixed.calls):.0%} of the calls"
    target = Target(
        f"{claim} (target: the fixed rate's {best}, on fewer)",
        found >= best and guarded.calls < fixed.calls,
    )
    judged = f"judged by {glance}" if glance else "with a judge that knows the labels"
    return Report(f"Attention: {len(visits)} events in {what}, {judged}", [], [target], notes)


def delays_s(opened_t: list[float], visits: tuple[Period, ...], slack_s: float) -> list[float]:
    """Of the visits that have an incident of their own."""
    firsts = (
        min((t - start for t in opened_t if start - slack_s <= t <= end + slack_s), default=None)
        for start, end in visits
    )
    return [delay for delay in firsts if delay is not None]


def _perfect(visits: tuple[Period, ...]) -> Judge:
    def judge(request: ModelRequest) -> Answer:
        met = any(start <= request.t <= end for start, end in visits)
        return Answer(sighting=Sighting(verdicts=(Verdict(request.questions[0].watch, met),)))

    return judge


def _model(settings: Settings) -> Judge:
    backend = roles.for_role("glance", settings)
    if not (backend and backend.needs_watch):
        raise BadInput("the attention benchmark takes --glance local, or local:MODEL")

    call = ModelCaller(Role.GLANCE, backend, settings)

    def judge(request: ModelRequest) -> Answer:
        reply = call(request)
        if reply.error:
            raise BadInput(reply.error)
        return reply.answer

    return judge
