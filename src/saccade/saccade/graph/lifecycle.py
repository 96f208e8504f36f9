"""What the processes of a run agree on: signals, exit codes, time limits and environment."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_UNDER_NOHUP = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *([] if _UNDER_NOHUP else [signal.SIGHUP]))

# A process that exits with 0, 1 or 2 ends the run. Any other end is a death.
FINAL_CODES = (0, 1, 2)
CRASHED = 70
RUN_REPLACED = 75  # capture's host has begun another run, which this host should join
TERMINATED = 128 + signal.SIGTERM  # SIGINT, which ends a whole run, gives 0

RECORDER_FINISH_WITHIN_S = 30.0  # at the end of a run, when it has fallen behind
CUT_OFF_AFTER_S = 5.0  # for a node on another host

RULES_ONLY = "_SACCADE_RULES_ONLY"  # a variable: no perceiver is sent whole pictures at the start

NODE_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "PASSIVE",  # an idle model thread sleeps, and leaves its core to a reflex
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
}


@contextmanager
def signal_handler(handler: Any, *numbers: int) -> Iterator[None]:
    """For those signals, until the block ends."""
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
