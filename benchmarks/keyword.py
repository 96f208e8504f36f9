"""A spoken "stop": the keyword spotter beside faster-whisper's own `transcribe`.

Given folders of recordings, it also counts what the spotter hears in them.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel

from benchmarks import keyword_accuracy
from benchmarks.report import Report, Target, Timing, time_in_turns
from saccade_core.errors import Unavailable
from saccade_core.observations import Kind, Probe
from saccade_drivers.perceivers.keywords import KeywordSpotter
from saccade_drivers.perceivers.whisper_store import whisper_folder
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.sensors.mono import CHUNK_SAMPLES
from saccade_drivers.sensors.sound_file import SoundFile
from saccade_drivers.settings.sound import SoundSettings

_STOP = Probe(Kind.KEYWORD, text="stop")
_SPEED_UP = 5
_DELAY_MS = 300
_AUDIBLE = 0.01  # of the peak: the word ends with its last sample above this


def run(rounds: int = 10, words: Path | None = None, speech: Path | None = None) -> Report:
    settings = SoundSettings()
    word = _spoken_word()
    # Each round starts the word at another place in a chunk.
    leads = [SAMPLE_RATE_HZ // 2 + CHUNK_SAMPLES * n // rounds for n in range(rounds + 1)]
    clips = [_in_a_room(word, lead) for lead in leads]
    spotter = KeywordSpotter(settings)
    accuracy, accuracy_notes = keyword_accuracy.measure(spotter, words, speech)
    threads = min(4, len(os.sched_getaffinity(0)))  # its default, where there are that many cores
    folder = whisper_folder(settings.keyword_model, "keyword_model")
    stock = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)

    delays_ms: dict[int, float] = {}
    found: list[set[int]] = [set(), set(), set()]

    def spot(index: int) -> None:
        if (at_s := _reading_time_s(spotter, clips[index])) is not None:
            delays_ms[index] = 1000 * (at_s - (leads[index] + len(word)) / SAMPLE_RATE_HZ)
            found[0].add(index)

    def transcribe(index: int, hits: set[int], **options: Any) -> None:
        segments, _ = stock.transcribe(clips[index], **options)
        if re.search(r"\bstop\b", "".join(segment.text for segment in segments), re.IGNORECASE):
            hits.add(index)

    timings = time_in_turns(
        {
            "saccade: voice detection, recognition, word times": spot,
            "faster-whisper: transcribe": lambda index: transcribe(index, found[1]),
            "faster-whisper: transcribe, beam 1, language given": lambda index: transcribe(
                index, found[2], beam_size=1, language="en"
            ),
        },
        rounds,
    )
    ours, default, tuned = (
        Timing(timing.name, timing.samples_ms, missed=len(set(range(rounds)) - hits))
        for timing, hits in zip(timings, found, strict=True)
    )
    heard_ms = [delays_ms[index] for index in range(rounds) if index in delays_ms]
    delay = Timing("end of the word to the reading", heard_ms, ours.missed)
    speed_up = default.median_ms / ours.median_ms
    return Report(
        title='Keyword: a spoken "stop"',
        timings=[ours, default, tuned, delay],
        targets=[
            Target(
                f"{speed_up:.1f}x faster than stock (target: {_SPEED_UP}x, with no word missed)",
                speed_up >= _SPEED_UP and not ours.missed and not default.missed,
            ),
            Target(
                f"{delay.median_ms:.0f} ms from the end of the word (aim: {_DELAY_MS} ms)",
                delay.median_ms <= _DELAY_MS,
            ),
            *accuracy,
        ],
        notes=[
            f"{settings.keyword_model} in int8, on espeak-ng's voice. Threads: "
            f"{settings.keyword_threads} for saccade, {threads} for faster-whisper.",
            f"{tuned.median_ms / ours.median_ms:.1f}x faster than stock with beam 1.",
            "The delay is the wait for a pause plus computing, without the sound card's own.",
            *accuracy_notes,
        ],
    )


def _spoken_word() -> Samples:
    if not shutil.which("espeak-ng"):
        raise Unavailable("espeak-ng is missing: sudo apt-get install espeak-ng")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stop.wav")
        subprocess.run(["espeak-ng", "-v", "en", "-w", str(path), _STOP.text], check=True)
        with closing(SoundFile(path)) as recording:
            samples = np.concatenate([sound.samples for sound in recording.stream()])
    audible = np.flatnonzero(np.abs(samples) > _AUDIBLE * np.abs(samples).max())
    return samples[audible[0] : audible[-1] + 1]


def _in_a_room(word: Samples, lead: int) -> Samples:
    """With a microphone's hiss: amid digital silence, Whisper may mishear the word."""
    clip = np.pad(word * 0.3, (lead, SAMPLE_RATE_HZ * 3 // 4))
    return (clip + np.random.default_rng(lead).normal(0, 0.0005, len(clip))).astype(np.float32)


def _reading_time_s(spotter: KeywordSpotter, clip: Samples) -> float | None:
    """When the reading would come if the clip were live: a chunk waits for the one before it."""
    now_s, reading_s = 0.0, None
    for start in range(0, len(clip), CHUNK_SAMPLES):
        began = time.perf_counter()
        readings = spotter.hear(clip[start : start + CHUNK_SAMPLES], [_STOP])
        arrival_s = (start + CHUNK_SAMPLES) / SAMPLE_RATE_HZ
        now_s = max(now_s, arrival_s) + time.perf_counter() - began
        if readings and reading_s is None:
            reading_s = now_s
    return reading_s
