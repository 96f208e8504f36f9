"""A search of 200,000 frames with the real model, and what indexing a frame costs."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.report import Report, Target, Timing, time_in_turns
from saccade.history.search import folder_of
from saccade.history.search.database import Database, with_database, writing
from saccade.history.search.engine import Search
from saccade.history.search.vectors import packed
from saccade.settings import Settings
from saccade_core.observations import Kind, Source
from saccade_drivers.perceivers import image_text
from saccade_drivers.sensors.stub import draw

FRAMES, LINES, DAYS = 200_000, 100_000, 30
SCENES = 2000  # round which the frames' vectors lie
DAY_NS = 86_400 * 10**9
FIRST_NS = 1_800_000_000 * 10**9
TARGET_MS = 1000
QUERIES = ("a red toolbox on the floor", "a person at the door", "motor 7 is too hot", "battery")
LOG = ("motor {} is too hot", "battery at {} percent", "goal {} reached", "the door {} is open")


def run(rounds: int = 8) -> Report:
    half = image_text.ImageHalf(threads=1, gpu=False)
    encoding = _cpu_time("a frame's vector: CPU", lambda at: half(draw(at)), rounds)
    with TemporaryDirectory() as home:
        folder = folder_of(Path(home))
        folder.mkdir()
        with_database(folder, _fill)
        search, started = Search(Settings(home=home)), time.perf_counter()
        search.moments(QUERIES[0], until_ns=0)
        load_s, before = time.perf_counter() - started, psutil.Process().memory_info().rss

        def ask(at: int, since_ns: int = 0) -> None:
            assert len(search.moments(QUERIES[at % len(QUERIES)], since_ns=since_ns)) == 10

        calls: dict[str, Callable[[int], object]] = {
            "words, all days": ask,
            "words, the last day": partial(ask, since_ns=FIRST_NS + (DAYS - 1) * DAY_NS),
            "like a moment": lambda at: search.moments(like_id=at + 1),
        }
        timings = time_in_turns(calls, rounds)
        timings.append(_cpu_time("words, all days: CPU", ask, len(QUERIES)))
        grown_mb = (psutil.Process().memory_info().rss - before) / 1e6
    taken_ms = timings[0].median_ms
    claim = f"a search takes {taken_ms:.0f} ms (target: under {TARGET_MS} ms)"
    return Report(
        f"A search of {FRAMES:,} frames and {LINES:,} lines of text, over {DAYS} days",
        [*timings, encoding],
        [Target(claim, taken_ms < TARGET_MS)],
        [
            "The frames' vectors are synthetic, so this shows speed and nothing of what is found.",
            f"Loading the text half took {load_s:.1f} s. The searches added {grown_mb:.0f} MB.",
        ],
    )


def _cpu_time(name: str, call: Callable[[int], object], rounds: int) -> Timing:
    timing = Timing(name, [])
    for at in range(rounds):
        started = time.process_time()
        call(at)
        timing.samples_ms.append((time.process_time() - started) * 1000)
    return timing


def _fill(database: Database) -> None:
    chance, source = np.random.default_rng(0), Source("webcam", "webcam", (Kind.COLOR,))
    scenes = chance.standard_normal((SCENES, image_text.FEATURES), np.float32)
    shifts = 0.3 * chance.standard_normal((FRAMES // SCENES, image_text.FEATURES), np.float32)

    def place(at: int, count: int) -> tuple[int, int, float]:
        day, since_ns = divmod(at * DAYS * DAY_NS // count, DAY_NS)
        return day + 1, FIRST_NS + day * DAY_NS + since_ns, since_ns / 1e9

    with writing(database):
        database.executemany(
            "INSERT INTO sources VALUES (?1, ?1, ?1, 'webcam', ?1, ?2, '[]', '[]')",
            ((day + 1, json.dumps(asdict(source))) for day in range(DAYS)),
        )
        database.executemany(
            "INSERT INTO frames VALUES (NULL, ?1, 0, ?2, ?2, ?4, ?2, 0, ?3, ?3, NULL)",
            (
                (*place(at, FRAMES), packed(scenes[at // len(shifts)] + shifts[at % len(shifts)]))
                for at in range(FRAMES)
            ),
        )
        database.executemany(
            "INSERT INTO texts VALUES (NULL, ?1, 0, ?2, ?2, 0, ?3, NULL, 'log', ?4, '[]', '', 0)",
            ((*place(at, LINES), LOG[at % len(LOG)].format(at % 97)) for at in range(LINES)),
        )
