"""Five read sentences: the `voice` sense beside faster-whisper's own `transcribe`."""

import json
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.report import Report, Target, Timing
from saccade_core.errors import Unavailable
from saccade_core.senses.events import Sense, Tuning
from saccade_drivers.perceivers.phrases import spelling
from saccade_drivers.perceivers.transcription import model_folder, model_name
from saccade_drivers.perceivers.voice import VoiceDescriber
from saccade_drivers.perceivers.whisper import load_model
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.sensors.mono import CHUNK_SAMPLES
from saccade_drivers.sensors.sound_file import SoundFile
from saccade_drivers.settings.sound import SoundSettings

_CLIPS = Path("/usr/share/pocketsphinx/test/data/librivox")
_LABEL = re.compile(r"<s> (?P<text>.*) </s> \((?P<name>.*)\)")
_TUNING = Tuning("file", Sense.VOICE, "stt")


def run(settings: SoundSettings | None = None) -> Report:
    settings = settings or SoundSettings()
    clips = _clips()
    contestants = {
        "saccade: voice detection, transcription": _saccade(settings),
        "faster-whisper: transcribe": _stock(settings),
    }
    timings = [Timing(name, []) for name in contestants]
    errors = dict.fromkeys(contestants, 0)
    for path, said in clips.items():
        for timing in timings:
            started = time.perf_counter()
            heard = contestants[timing.name](path)
            timing.samples_ms.append((time.perf_counter() - started) * 1000)
            errors[timing.name] += word_errors(said, heard)
    ours, stock = errors.values()
    words = sum(len(_words(said)) for said in clips.values())
    claim = f"{ours} word errors in {words} words, against stock's {stock} (target: no more)"
    return Report(
        title=f"Transcription: {len(clips)} LibriVox clips",
        timings=timings,
        targets=[Target(claim, ours <= stock)],
        notes=[
            f"{model_name(settings.stt_model)} in int8, on {settings.stt_threads} threads for both."
            " Times are for a whole clip. Stock also works out the language.",
        ],
    )


def word_errors(said: str, heard: str) -> int:
    """The fewest words to replace, add or remove, ignoring case and punctuation."""
    heard_words = _words(heard)
    costs = list(range(len(heard_words) + 1))
    for count, wanted in enumerate(_words(said), 1):
        above, costs = costs, [count]
        for index, word in enumerate(heard_words):
            costs.append(min(above[index] + (word != wanted), above[index + 1] + 1, costs[-1] + 1))
    return costs[-1]


def _words(text: str) -> Sequence[str]:
    return [word for word in map(spelling, text.replace("-", " ").split()) if word]


def _clips() -> dict[Path, str]:
    labels = _CLIPS / "transcription"
    found = _LABEL.finditer(labels.read_text()) if labels.is_file() else ()
    clips = {_CLIPS / f"{label['name']}.wav": label["text"] for label in found}
    if not clips or not all(path.is_file() for path in clips):
        raise Unavailable("the clips are missing: sudo apt-get install pocketsphinx-testdata")
    return clips


def _saccade(settings: SoundSettings) -> Callable[[Path], str]:
    """As in a run: the file's sensor, then the sense, chunk by chunk."""
    describer = VoiceDescriber(_TUNING.source, settings)
    describer.prepare(_TUNING)
    t = 0.0

    def transcribe(path: Path) -> str:
        nonlocal t
        samples, lines = _read(path), []
        for start in range(0, len(samples), CHUNK_SAMPLES):
            chunk = samples[start : start + CHUNK_SAMPLES]
            t += len(chunk) / SAMPLE_RATE_HZ
            lines += describer.hear(t, chunk, _TUNING).reports
        return " ".join(json.loads(line.body) for line in lines)

    return transcribe


def _stock(settings: SoundSettings) -> Callable[[Path], str]:
    model = load_model(model_folder(settings), None, settings.stt_threads)
    return lambda path: "".join(segment.text for segment in model.transcribe(str(path))[0])


def _read(path: Path) -> Samples:
    with closing(SoundFile(path)) as recording:
        return np.concatenate([sound.samples for sound in recording.stream()])
