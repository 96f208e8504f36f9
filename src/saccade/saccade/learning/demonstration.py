"""Learns rules from a demonstration.

Each key's presses are split in time. The search sees the earlier ones alone, and puts forward one
rule. The later ones then test that rule, so that it does not matter how many it was chosen from.
Where they are too few to settle it, the search is run again on rivals, which are the earlier
presses moved at random: it must have explained the real ones better than any of those.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from saccade.bag.reader import Bag
from saccade.learning.demonstration_rules import Crossing
from saccade.learning.demonstration_score import (
    DemonstrationScore,
    GaugeSeries,
    PressWindow,
    chance,
    firings,
    moved,
    read,
)
from saccade.learning.presses import Press, strokes
from saccade_core.attention.events import Frame, Proposal
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_drivers.learners.cue_gauges import Guess
from saccade_drivers.learners.cue_search import KeyExamples, search
from saccade_drivers.learners.cue_timing import Fit, Times
from saccade_drivers.learners.cues import stride_of
from saccade_drivers.learners.footage import Footage

LEAST_PRESSES = 5
HELD_OUT = 0.3  # of the presses
# Random presses of a key pass either way 1 time in 400 at most.
SURE_CHANCE = 0.0025
LIKELY_CHANCE, RIVALS = 0.05, 19
LEAST_AGREEMENT = 0.5
CUES_OF_A_KEY = 3
THRESHOLDS = 48
BURST_S = 0.3  # a press this soon after the last is part of the same answer
LONGEST_TAP_S = 0.25
COOLDOWNS_S = (0.25, 0.5, 1.0)
CLOCKWORK = 0.05  # gaps between presses that vary by less than this share


@dataclass(frozen=True)
class LearnedKey:
    """What came of one key's presses, or of those that its earlier rules left unexplained."""

    key: str
    presses: int
    held_out: DemonstrationScore | None = None  # of the best rule, if there was one to test
    chance: float = 1.0
    proposals: tuple[Proposal, ...] = ()  # none unless it passed
    unexplained: tuple[Press, ...] = ()
    clockwork: bool = False  # anything that keeps the same beat would predict the presses


@dataclass(frozen=True)
class _KeyToLearn:
    strokes: list[Press]
    fitted: KeyExamples
    held_out: Times
    end_t: float

    @classmethod
    def of(cls, strokes: list[Press], start_t: float, end_t: float) -> "_KeyToLearn":
        t = np.array([it.down_t for it in strokes])
        count = len(t) - math.ceil(HELD_OUT * len(t) - 1e-9)
        cut_t = t[count - 1] + min(0.25, (t[count] - t[count - 1]) / 4)
        return cls(
            strokes, KeyExamples(t[:count], start_t, cut_t, COOLDOWNS_S[0]), t[count:], end_t
        )


def learn(bag: Bag, tell: Callable[[str], None] = lambda text: None) -> list[LearnedKey]:
    footages = _footage_by_source(bag)
    answers = _answers(strokes(bag))
    waiting = {key: it for key, it in answers.items() if len(it) >= LEAST_PRESSES}
    findings = [LearnedKey(key, len(it)) for key, it in answers.items() if key not in waiting]
    if not waiting:
        return findings
    # Before the first press and after the last, the person may have been at the terminal.
    start_t = max(0.0, min(it[0].down_t for it in waiting.values()) - 2.0)
    end_t = max(it[-1].down_t for it in waiting.values()) + 0.25
    for number in range(1, CUES_OF_A_KEY + 1):
        tasks = {key: _KeyToLearn.of(it, start_t, end_t) for key, it in waiting.items()}
        for key, task in tasks.items():
            tell(f"{key}: looking for what comes before {len(task.strokes)} presses")
        best = _best_gauges(footages, tasks, start_t, end_t)
        waiting = {}
        for key, task in tasks.items():
            finding = LearnedKey(key, len(task.strokes))
            if key in best:
                finding = _tested(finding, task, best[key], number)
            if finding.proposals and finding.chance > SURE_CHANCE:
                tell(f"{key}: few presses, so checking that random ones would not do as well")
                if _has_rival(footages.values(), task.fitted, best[key].searched_merit):
                    finding = LearnedKey(key, finding.presses, finding.held_out, finding.chance)
            if finding.proposals or number == 1:
                findings.append(finding)
            if len(finding.unexplained) >= max(LEAST_PRESSES, len(answers[key]) / 5):
                waiting[key] = list(finding.unexplained)
        if not waiting:
            break
    return sorted(findings, key=lambda it: (-len(answers[it.key]), it.key))


def _footage_by_source(bag: Bag) -> dict[str, Footage]:
    """By the name that a gauge needs for each source: none, if it is the only one."""
    times: dict[tuple[str, Region], list[float]] = defaultdict(list)
    for entry in bag.entries({"footage"}):
        times[entry.payload.source, entry.payload.region].append(entry.payload.t)
    if not times:
        raise BadInput(
            "this bag holds no demonstration: record one with "
            "`saccade run --sensor screen --demonstrate`"
        )

    def footage(source: str, whole: Region) -> Footage:
        def frames() -> Iterator[Frame]:
            every = (entry.payload for entry in bag.entries({"footage"}))
            return (it for it in every if (it.source, it.region) == (source, whole))

        return Footage(frames, np.array(times[source, whole]), whole.width, whole.height)

    # Of a source that changed its size, the size with the most frames comes last, and stays.
    footages = {it[0]: footage(*it) for it in sorted(times, key=lambda it: len(times[it]))}
    return footages if len(footages) > 1 else {"": footages.popitem()[1]}


def _answers(strokes: list[Press]) -> dict[str, list[Press]]:
    answers: dict[str, list[Press]] = defaultdict(list)
    last_t: dict[str, float] = {}
    for stroke in strokes:
        if stroke.down_t - last_t.get(stroke.key, -math.inf) >= BURST_S:
            answers[stroke.key].append(stroke)
        last_t[stroke.key] = stroke.down_t
    return answers


@dataclass(frozen=True)
class _Choice:
    guess: Guess  # whose probe has its source and region
    fit: Fit
    readings: GaugeSeries
    searched_merit: float  # the best of the search, to compare with its rivals'


def _best_gauges(
    footages: dict[str, Footage], tasks: dict[str, _KeyToLearn], start_t: float, end_t: float
) -> dict[str, _Choice]:
    """The search works on small pictures. Its finalists get their thresholds from real gauges."""
    choices: dict[str, list[_Choice]] = defaultdict(list)
    for source, footage in footages.items():
        found = dict(search(footage, {key: task.fitted for key, task in tasks.items()}))
        finalists = [
            (key, replace(it, probe=replace(it.probe, source=source, region=it.region)))
            for key, guesses in found.items()
            for it in guesses
        ]
        readings = read(footage, {it.probe for _, it in finalists}, start_t, end_t)
        for key, guess in finalists:
            seen = readings.until(tasks[key].fitted.end_t)
            timing = tasks[key].fitted.timing(seen.t)
            fit = timing.fit(seen.values[guess.probe], guess.rises, guess.hold_s, THRESHOLDS)
            area = guess.region.width * guess.region.height
            merit = guess.worth(fit, area / stride_of(footage.width, footage.height) ** 2)
            if fit.merit > 0:
                choice = _Choice(replace(guess, merit=merit), fit, readings, found[key][0].merit)
                choices[key].append(choice)
    return {key: max(among, key=lambda it: it.guess.merit) for key, among in choices.items()}


def _has_rival(footages: Iterable[Footage], real: KeyExamples, merit: float) -> bool:
    rows = moved(real.presses, real.start_t, real.end_t, RIVALS)
    rivals = {str(number): replace(real, presses=row) for number, row in enumerate(rows)}
    found = (
        guess for footage in footages for _, guesses in search(footage, rivals) for guess in guesses
    )
    return any(guess.merit >= merit for guess in found)


def _tested(finding: LearnedKey, task: _KeyToLearn, choice: _Choice, number: int) -> LearnedKey:
    guess, fit, cut_t = choice.guess, choice.fit, task.fitted.end_t
    crossing = Crossing(finding.key, number, guess.probe, guess.rises, fit.threshold, guess.hold_s)
    window = PressWindow.around(fit.lag_s - guess.hold_s, fit.spread_s)
    proposals = _rules(crossing, task, choice.readings, window)
    fired = firings(proposals[0].text, choice.readings)
    # The person's answer to a later firing would lie beyond the end.
    later = fired[(cut_t < fired) & (fired < task.end_t - window.least_s)]
    score = DemonstrationScore.of(later, task.held_out, window)
    luck = chance(later, task.held_out, window, cut_t, task.end_t)
    finding = replace(finding, held_out=score, chance=luck)
    fitted = DemonstrationScore.of(fired[fired <= cut_t], task.fitted.presses, window)
    if luck > LIKELY_CHANCE or min(score.agreement, fitted.agreement) < LEAST_AGREEMENT:
        return finding
    t = np.array([it.down_t for it in task.strokes])
    missed = np.isnan(window.leads(fired, t))
    gaps_s = np.diff(t[~missed])
    return replace(
        finding,
        proposals=proposals,
        unexplained=tuple(it for it, alone in zip(task.strokes, missed, strict=True) if alone),
        clockwork=len(gaps_s) >= LEAST_PRESSES
        and _spread(gaps_s) < CLOCKWORK * float(np.median(gaps_s)),
    )


def _rules(
    crossing: Crossing, task: _KeyToLearn, readings: GaugeSeries, window: PressWindow
) -> tuple[Proposal, ...]:
    """A tap, a hold of the usual length, or a hold for as long as the cue lasts."""
    seen, presses = readings.until(task.fitted.end_t), task.fitted.presses
    fired = {it: firings(crossing.tap(it).text, seen) for it in COOLDOWNS_S}
    cooldown_s = max(
        fired, key=lambda it: DemonstrationScore.of(fired[it], presses, window).agreement
    )
    leads_s = window.leads(fired[cooldown_s], presses)
    ups_t = np.array([it.up_t for it in task.strokes[: len(presses)]])
    ended = np.append(firings(crossing.up().text, readings), np.inf)
    answers = np.isfinite(leads_s + ups_t)
    if not answers.any():
        return (crossing.tap(cooldown_s),)
    starts_t = (presses - leads_s)[answers]
    ends_t = np.minimum(ended[np.searchsorted(ended, starts_t, "right")], task.end_t)
    clears_s = math.floor(1.5 * float(np.quantile(ends_t - starts_t, 0.8)) + 1)
    held_s = (ups_t - presses)[answers]
    if np.median(held_s) <= LONGEST_TAP_S:
        return (crossing.tap(cooldown_s, 0.0, clears_s),)
    if _spread(ups_t[answers] - ends_t) < 0.7 * _spread(held_s):
        return crossing.down(clears_s), crossing.up()
    return (crossing.tap(cooldown_s, float(np.median(held_s)), clears_s),)


def _spread(values: Times) -> float:
    return float(np.median(np.abs(values - np.median(values))))
