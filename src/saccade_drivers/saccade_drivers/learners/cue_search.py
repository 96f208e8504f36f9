"""From footage and presses to a few gauges for each key, in three passes of fixed memory."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from saccade_core.observations import Region
from saccade_drivers.learners.cue_gauges import CHANGE_S, Guess, Masks, RegionTrial, guesses
from saccade_drivers.learners.cue_timing import CueTiming, Times
from saccade_drivers.learners.cues import (
    SPAN_STEPS,
    STEP_S,
    Cue,
    CueFinder,
    step_before,
    stride_of,
    working,
)
from saccade_drivers.learners.footage import Footage
from saccade_drivers.sensors import Pixels

KEYS_AT_ONCE = 3
EXAMPLES = 12  # presses whose pictures give a cue its colours and shape
MAX_FRAMES = 4000  # on which regions are compared; of more, those far from a press are thinned
FINALISTS = 4


@dataclass(frozen=True)
class KeyExamples:
    """A key's presses, and the part of the recording in which the person was answering cues."""

    presses: Times
    start_t: float
    end_t: float
    cooldown_s: float

    def timing(self, t: Times) -> CueTiming:
        return CueTiming(t, self.presses, self.cooldown_s)


def search(
    footage: Footage, examples: Mapping[str, KeyExamples]
) -> Iterator[tuple[str, list[Guess]]]:
    """Each key with its gauges, the best first. Their regions are in the source's own pixels."""
    keys = list(examples)
    for first in range(0, len(keys), KEYS_AT_ONCE):
        some = {key: examples[key] for key in keys[first : first + KEYS_AT_ONCE]}
        yield from _finalists(footage, some, _cues(footage, some)).items()


def _working_size(footage: Footage) -> tuple[int, int]:
    stride = stride_of(footage.width, footage.height)
    return -(-footage.width // stride), -(-footage.height // stride)


def _cues(footage: Footage, examples: Mapping[str, KeyExamples]) -> dict[str, list[Cue]]:
    finder = CueFinder(*_working_size(footage), {key: it.presses for key, it in examples.items()})
    ends = {key: math.floor(it.end_t / STEP_S) for key, it in examples.items()}
    first = math.floor(min(it.start_t for it in examples.values()) / STEP_S)
    steps = range(first, max(ends.values()) + 1)
    cues: dict[str, list[Cue]] = {}
    pictures = footage.shown([step * STEP_S for step in steps], working)
    for step, pixels in zip(steps, pictures, strict=True):
        finder.add(step, pixels)
        cues |= {key: finder.take(key) for key, end in ends.items() if end == step}
    return cues


def _trials(
    footage: Footage, presses: Times, cues: list[Cue], frames: int
) -> Iterator[RegionTrial]:
    lasts = [step_before(t) for t in presses[:: math.ceil(len(presses) / EXAMPLES)]]
    steps = sorted({at - it.lag - back for at in lasts for it in cues for back in (0, SPAN_STEPS)})
    pictures = dict(zip(steps, footage.shown([it * STEP_S for it in steps], working), strict=True))
    tried: list[Guess] = []
    for cue in cues:
        pairs = [(pictures[at - cue.lag - SPAN_STEPS], pictures[at - cue.lag]) for at in lasts]
        for guess in guesses(cue, pairs):
            if not any(guess.is_like(other) for other in tried):
                tried.append(guess)
                yield RegionTrial(guess, cue.box, *_working_size(footage), frames)


def _finalists(
    footage: Footage, examples: Mapping[str, KeyExamples], cues: Mapping[str, list[Cue]]
) -> dict[str, list[Guess]]:
    t = _sample_times(footage, list(examples.values()))
    counts = {key: int(np.searchsorted(t, it.end_t, "right")) for key, it in examples.items()}
    trials = {
        key: list(_trials(footage, it.presses, cues[key], counts[key])) if cues[key] else []
        for key, it in examples.items()
    }
    recent: deque[tuple[float, Pixels]] = deque()
    for index, pixels in enumerate(footage.shown(t, working) if any(trials.values()) else ()):
        recent.append((t[index], pixels))
        while len(recent) > 1 and recent[1][0] <= t[index] - CHANGE_S:
            recent.popleft()
        masks = Masks(pixels, recent[0][1])
        for key, count in counts.items():
            for trial in trials[key] if index < count else ():
                trial.add(index, masks)
    found = {}
    for key, it in examples.items():
        timing = it.timing(t[: counts[key]])
        best = sorted((trial.best(timing) for trial in trials.pop(key)), key=lambda it: -it.merit)
        found[key] = [_in_source(guess, footage) for guess in best[:FINALISTS]]
    return found


def _sample_times(footage: Footage, examples: list[KeyExamples]) -> Times:
    """Those of the frames, and after a lull's last one the time at which its change is over."""
    start_t, end_t = min(it.start_t for it in examples), max(it.end_t for it in examples)
    lulls = footage.t[np.diff(footage.t, append=np.inf) > 2 * CHANGE_S] + 1.5 * CHANGE_S
    t = np.union1d(footage.t, lulls)
    t = np.append(start_t, t[(start_t < t) & (t <= end_t)])
    presses = np.sort(np.concatenate([it.presses for it in examples]))
    near = np.searchsorted(presses, t + 1.0) > np.searchsorted(presses, t - 0.2)
    kept = np.zeros(len(t), np.bool_)
    for part in (near, ~near):
        room = MAX_FRAMES - kept.sum() if part is not near else MAX_FRAMES * 3 // 4
        kept[np.flatnonzero(part)[:: math.ceil(part.sum() / room) or 1]] = True
    kept[0] = True
    return t[kept]


def _in_source(guess: Guess, footage: Footage) -> Guess:
    stride = stride_of(footage.width, footage.height)
    x, y, width, height = (it * stride for it in guess.region)
    # A working pixel is the first of its square. The last one's others may lie past the cue.
    width, height = (max(stride, it - stride + 1) for it in (width, height))
    region = Region(x, y, min(width, footage.width - x), min(height, footage.height - y))
    return replace(guess, region=region)
