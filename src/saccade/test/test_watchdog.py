"""A node that hangs is told from one that is busy."""

import itertools
import subprocess
import sys
from functools import partial

import pytest

from saccade.run.watchdog import BUSY_FACTOR, ROUND_S, MainThread, Watchdog
from testbed.desktop import eventually

LIMIT_S = 10.0


def verdict(state, *, beats=False, runs=False, count=7, limit_s=LIMIT_S, **options):
    """What the watchdog says within ten minutes of the same."""
    watchdog = Watchdog(limit_s)
    looks = (
        watchdog.look(count + beats * n, partial(MainThread, state, (str(runs * n),)), **options)
        for n in range(int(600 / ROUND_S))
    )
    return next(filter(None, looks), "")


@pytest.mark.parametrize(
    ("state", "how", "said"),
    [
        ("T", {}, "hung (suspended for 10 s)"),
        ("T", {"count": 0}, "hung (suspended for 10 s)"),
        ("T", {"console_full": True}, "hung (suspended for 10 s)"),
        ("S", {}, "hung (blocked for 10 s)"),
        ("S", {"runs": True}, "hung (busy for 60 s)"),
        ("R", {}, "hung (busy for 60 s)"),
        ("D", {}, "hung (busy for 60 s)"),
        ("S", {"beats": True}, ""),
        ("S", {"count": 0}, ""),  # a model is being downloaded
        ("R", {"count": 0}, ""),
        ("S", {"console_full": True}, ""),
        ("t", {}, ""),
        ("T", {"limit_s": 0}, ""),
    ],
)
def test_a_hang_is_told_from_work(state, how, said):
    assert verdict(state, **how) == said


def test_a_starved_node_lives_on_a_turn_now_and_then():
    watchdog, rounds = Watchdog(LIMIT_S), int(BUSY_FACTOR * LIMIT_S / ROUND_S) - 1
    turns = itertools.product(range(1, 5), range(rounds))
    assert not any(watchdog.look(count, partial(MainThread, "R")) for count, _ in turns)


def test_a_deadlocked_main_thread_is_found_though_another_thread_runs():
    program = (
        "import threading, time\n"
        "def tick():\n"
        "    while True: time.sleep(0.01)\n"
        "threading.Thread(target=tick).start()\n"
        "lock = threading.Lock(); lock.acquire(); lock.acquire()"
    )
    watchdog = Watchdog(LIMIT_S)
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            main_thread = partial(MainThread.of, process.pid)
            said = eventually(lambda: "blocked" in watchdog.look(1, main_thread))
        finally:
            process.kill()
    assert said
