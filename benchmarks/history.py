"""The history of a month: rebuilding and listing it, and what it costs a starting agent."""

import contextlib
import sqlite3
import tempfile
import time
from pathlib import Path

from benchmarks.observed_agent import observed, pss_mb
from benchmarks.processes import SACCADE, output_of
from benchmarks.report import Report, Target, Timing, time_in_turns
from saccade.history.entries import EntryKind, Filter
from saccade.history.index import History
from saccade_core.errors import Unavailable
from testbed import large_home

DAYS, INCIDENTS, SMALLER = 30, 10_000, 10
PAGE, ROUNDS, STARTS = 50, 20, 3
LISTING_MS, SLOWER_START, MORE_MEMORY = 100.0, 1.15, 1.05
CAUGHT_UP_WITHIN_S = 900.0
AGENT = ("--sensor", "stub", "--glance", "off", "--focus", "off")


def run() -> Report:
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        large_home.make(small / "home", DAYS // SMALLER, INCIDENTS // SMALLER)
        large_home.make(large / "home", DAYS, INCIDENTS)
        starts, targets = _agents(small, large)
        listings, notes = _listings(large / "home")
    slowest = max(listings[:-1], key=lambda it: it.median_ms)
    claim = f"{slowest.name}, the slowest: {slowest.median_ms:.0f} ms (target: {LISTING_MS:g} ms)"
    targets.append(Target(claim, slowest.median_ms < LISTING_MS))
    title = f"The history of {INCIDENTS:,} incidents in {DAYS} days"
    return Report(title, listings + starts, targets, notes)


def _listings(home: Path) -> tuple[list[Timing], list[str]]:
    history, incidents = History(home), Filter(kinds=(EntryKind.INCIDENT,))
    (home / "history.sqlite").unlink()
    began_s = time.process_time()
    history.update()
    rebuilt_s = time.process_time() - began_s
    deep = history.entries(incidents)[-2 * PAGE].cursor
    of_a_watch = incidents._replace(watches=large_home.WATCHES[:1])
    calls = {
        "update, with nothing new": lambda _: history.update(),
        f"the newest {PAGE}": lambda _: history.entries(incidents, PAGE),
        f"the oldest {PAGE}": lambda _: history.entries(incidents, PAGE, deep),
        f"a watch's newest {PAGE}": lambda _: history.entries(of_a_watch, PAGE),
        "counts by the hour": lambda _: history.hours(incidents),
    }
    command = [*SACCADE, "history", "--json", "--home", str(home)]
    timings = time_in_turns(calls, ROUNDS)
    timings += time_in_turns({"saccade history --json, of all": lambda _: output_of(command)}, 1)
    index_mb = (home / "history.sqlite").stat().st_size / 1e6
    return timings, [f"A deleted index is rebuilt in {rebuilt_s:.1f} CPU s: {index_mb:.0f} MB."]


def _agents(small: Path, large: Path) -> tuple[list[Timing], list[Target]]:
    """The first start on each finds bags alone, as after an upgrade, and builds the history."""
    homes = {small: ("a tenth of it", INCIDENTS // SMALLER), large: ("all of it", INCIDENTS)}
    timings = {it: Timing(f"command to ready, on {name}", []) for it, (name, _) in homes.items()}
    memory_mb = {}
    for start in range(STARTS):
        for scratch, (_, incidents) in homes.items():
            began = time.monotonic()
            with observed(AGENT, "", scratch, events=False) as agent:
                timings[scratch].samples_ms.append(1000 * (time.monotonic() - began))
                if not start:
                    _await_history(agent.home, incidents)
                    memory_mb[scratch] = agent.total(pss_mb)
    few, many = timings.values()
    first = f"; the first, with no history yet, in {many.samples_ms[0] / 1000:.1f} s"
    slower, more = many.median_ms / few.median_ms, memory_mb[large] / memory_mb[small]
    start_claim = f"ready in {slower:.2f} of the small home's time (target: {SLOWER_START}){first}"
    memory_claim = (
        f"{memory_mb[large]:.0f} MB (PSS) once it has built the history, against "
        f"{memory_mb[small]:.0f} MB: {more:.2f} times (target: {MORE_MEMORY})"
    )
    targets = [
        Target(start_claim, slower <= SLOWER_START),
        Target(memory_claim, more <= MORE_MEMORY),
    ]
    return [few, many], targets


def _await_history(home: Path, incidents: int) -> None:
    """By plain SQL, as `History` would help to build it."""
    uri, deadline = f"file:{home}/history.sqlite?mode=ro", time.monotonic() + CAUGHT_UP_WITHIN_S
    while time.monotonic() < deadline:
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(uri, uri=True)) as db,
        ):
            count = db.execute("SELECT count(*) FROM entries WHERE kind = 'incident'").fetchone()
            if count[0] >= incidents:
                return
        time.sleep(0.5)
    raise Unavailable(f"the agent had not built its history after {CAUGHT_UP_WITHIN_S:g} s")
