"""How many recorded words the keyword spotter hears, and how often other speech fires it."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.report import Target
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe
from saccade_drivers.perceivers import SoundPerceiver
from saccade_drivers.perceivers.phrases import find_phrase
from saccade_drivers.perceivers.whisper import Word
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.sensors.sound_file import SoundFile

COMMANDS = ("stop", "jump", "fire", "pause", "reload", "help", "go left", "open the door")
_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3")
_HEARD = 0.9
_FALSE_IN_TEN_MINUTES = 1
_HISS = 0.003  # of the peak: published words are cut tight, and a microphone is never silent


@dataclass(frozen=True)
class Trial:
    path: Path
    length_s: float
    fired: Counter[str]


def measure(
    spotter: SoundPerceiver, words: Path | None, speech: Path | None
) -> tuple[list[Target], list[str]]:
    """Targets and notes. All the words and `COMMANDS` are listened for at once."""
    lone, running = (recordings(folder) if folder else [] for folder in (words, speech))
    if loose := [path for path in lone if path.parent == words]:
        raise BadInput(f"{loose[0]} has no word: put it in a folder named for it, such as stop/")
    keywords = list(dict.fromkeys([*(path.parent.name for path in lone), *COMMANDS]))
    results = []
    if lone:
        results.append(lone_words([listen(spotter, path, keywords) for path in lone]))
    if running:
        results.append(other_speech([listen(spotter, path, keywords) for path in running]))
    notes = [f"{len(keywords)} keywords were listened for at once."] if results else []
    return [target for target, _ in results], notes + [note for _, note in results]


def recordings(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    if not paths:
        raise BadInput(f"{folder} holds no recordings: name a folder of {', '.join(_SUFFIXES)}")
    return paths


def listen(spotter: SoundPerceiver, path: Path, keywords: Sequence[str]) -> Trial:
    probes = [Probe(Kind.KEYWORD, text=keyword) for keyword in keywords]
    texts = {probe.key: probe.text for probe in probes}
    with closing(SoundFile(path)) as recording:
        samples = np.concatenate([sound.samples for sound in recording.stream()])
    readings = spotter.hear(_amid_hiss(samples), probes)
    fired = Counter(texts[reading.probe] for reading in readings if reading.value)
    return Trial(path, len(np.trim_zeros(samples)) / SAMPLE_RATE_HZ, fired)


def lone_words(trials: Sequence[Trial]) -> tuple[Target, str]:
    missed = Counter(it.path.parent.name for it in trials if not it.fired[it.path.parent.name])
    heard = len(trials) - missed.total()
    wrong = sum(it.fired.total() for it in trials) - heard
    share = heard / len(trials)
    claim = f"{heard} of {len(trials)} lone words heard, {share:.1%} (target: {_HEARD:.0%})"
    note = f"Lone words missed: {_listed(missed)}. Wrong or repeated firings on them: {wrong}."
    return Target(claim, share >= _HEARD), note


def other_speech(trials: Sequence[Trial]) -> tuple[Target, str]:
    false: Counter[str] = Counter()
    for trial in trials:
        transcript = trial.path.with_suffix(".txt")
        text = transcript.read_text("utf-8", "replace") if transcript.is_file() else ""
        words = [Word(word, 0, 0, 1) for word in re.findall(r"\S+", text)]
        said = {keyword: len(list(find_phrase(keyword, words))) for keyword in trial.fired}
        false += trial.fired - Counter(said)
    minutes = sum(trial.length_s for trial in trials) / 60
    rate = 10 * false.total() / minutes if false else 0.0
    claim = (
        f"{rate:.1f} false firings in ten minutes of other speech "
        f"(target: under {_FALSE_IN_TEN_MINUTES})"
    )
    note = f"False firings in {minutes:.1f} minutes of other speech: {_listed(false)}."
    return Target(claim, rate < _FALSE_IN_TEN_MINUTES), note


def _amid_hiss(samples: Samples) -> Samples:
    padded = np.pad(samples, (SAMPLE_RATE_HZ * 3 // 4, 0))
    hiss = np.random.default_rng(len(samples)).normal(0, _HISS * np.abs(samples).max(), len(padded))
    return (padded + hiss).astype(np.float32)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{word} {count}" for word, count in counts.most_common()) or "none"
