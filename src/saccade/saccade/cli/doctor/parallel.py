"""Runs checks side by side, each in a process of its own.

What is broken enough to need a doctor may hang in a library, or take its process down.
"""

import logging
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import IO

from saccade.cli.doctor.findings import CheckResult, CheckStatus

Check = Callable[[], Iterable[CheckResult]]


def run(checks: Mapping[str, Check], within_s: float) -> Iterator[CheckResult]:
    """The findings, in the order of the checks."""
    context = multiprocessing.get_context("fork")
    started = []
    try:
        for name, check in checks.items():
            ours, theirs = context.Pipe(duplex=False)
            log = tempfile.TemporaryFile()  # noqa: SIM115 (closed below)
            process = context.Process(target=_report, args=(check, theirs, log))
            process.start()
            theirs.close()
            started.append((name, process, ours, log))
        deadline = time.monotonic() + within_s
        for name, process, ours, log in started:
            yield from _collected(name, process, ours, log, deadline)
    finally:
        for _, process, ours, log in started:
            process.kill()
            process.join()
            ours.close()
            log.close()


def _report(check: Check, pipe: Connection, log: IO[bytes]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable(logging.WARNING)
    for descriptor in (1, 2):
        os.dup2(log.fileno(), descriptor)
    for finding in check():
        pipe.send(finding)
    pipe.send(None)


def _collected(
    name: str, process: BaseProcess, pipe: Connection, log: IO[bytes], deadline: float
) -> Iterator[CheckResult]:
    try:
        while pipe.poll(max(0.0, deadline - time.monotonic())):
            if (finding := pipe.recv()) is None:
                return
            yield finding
    except EOFError:
        process.join()
        log.seek(0)
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        found = f"its check died: {last_words or f'exit code {process.exitcode}'}"
        fix = "unset any ROS or library variable that it names; deleting .workspace/ reinstalls all"
        yield CheckResult(name, CheckStatus.FAIL, found, fix)
    else:
        fix = "restart the server or device that it asks, which may be frozen"
        yield CheckResult(name, CheckStatus.FAIL, "its check did not end", fix)
