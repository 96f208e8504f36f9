"""Runs the searches in processes of this machine.

The standard pools will not do: one worker's death, as by a file that crashes a decoder, fails or
hangs all their tasks, and does not tell which file it was.
"""

import gc
import logging
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from saccade.find.query import Query, RecordingResult
from saccade.find.recordings import Recording
from saccade.find.search import search
from saccade.graph.lifecycle import signal_handler

LEAVE_WITHIN_S = 2.0
YOUNG_OBJECTS = 20_000  # between two collections: more than a chunk's messages


class _Worker:
    def __init__(self, context: Any, query: Query) -> None:
        self.link, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, self.link, query))
        # Ctrl-C reaches the whole process group, and is this process's to deal with.
        with signal_handler(signal.SIG_IGN, signal.SIGINT):
            self.process.start()
        theirs.close()
        self.recording: Recording

    def begin(self, recording: Recording) -> None:
        self.recording = recording
        with suppress(OSError):  # its death shows when it is next listened to
            self.link.send(recording)

    def end(self) -> None:
        self.process.terminate()
        self.process.join(LEAVE_WITHIN_S)
        self.process.kill()
        self.process.join()
        self.link.close()


def search_here(
    query: Query,
    recordings: Iterable[Recording],
    count: int,
    progress: Callable[[Recording, float], None],
    *,
    fork: bool,
) -> Generator[RecordingResult, None, None]:
    """As they finish. To `fork` saves the imports, but is not safe once a model's library is in."""
    context = multiprocessing.get_context("fork" if fork else "spawn")
    left, busy = deque(recordings), dict[Connection, _Worker]()
    try:
        while left or busy:
            while left and len(busy) < count:
                worker = _Worker(context, query)
                busy[worker.link] = worker
                worker.begin(left.popleft())
            ready = wait(list(busy))
            for worker in [it for link, it in busy.items() if link in ready]:
                try:
                    news = worker.link.recv()
                except (EOFError, OSError):
                    busy.pop(worker.link).end()
                    yield RecordingResult(
                        worker.recording, faults=[_death(worker.process.exitcode)]
                    )
                    continue
                if not isinstance(news, RecordingResult):
                    progress(worker.recording, news)
                    continue
                if left:
                    worker.begin(left.popleft())
                else:
                    busy.pop(worker.link).end()
                yield news
    finally:
        for worker in busy.values():
            worker.end()


def _death(code: int) -> str:
    advice = ", as for lack of memory: try --jobs 1" if code == -signal.SIGKILL else ""
    how = f"by {signal.Signals(-code).name}" if code < 0 else f"with the code {code}"
    return f"the process that searched it ended {how}{advice}"


def _serve(link: Connection, parents: Connection, query: Query) -> None:
    def report(share: float) -> None:
        try:
            link.send(share)
        except OSError:  # the command has been killed
            raise SystemExit from None

    parents.close()
    gc.freeze()  # or each full collection would go through all that has been imported
    gc.set_threshold(YOUNG_OBJECTS)
    signal.signal(signal.SIGTERM, _leave)
    logging.root.handlers.clear()  # warnings travel in the outcome
    # Nothing that a library prints may get into the results.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    with suppress(EOFError, OSError, SystemExit):
        while True:
            link.send(search(query, link.recv(), report))
    os._exit(0)  # a model's library can take seconds to wind down


def _leave(*_: object) -> None:
    """By an exception, so that a clip that is half written is removed."""
    raise SystemExit
