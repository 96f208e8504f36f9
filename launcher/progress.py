"""Runs the commands of a set-up into a log, and says where it stopped."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

REPEAT_EVERY_S = 10.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Log:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "set-up.log"

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Waits for any other set-up of the folder. A failure ends the program."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.with_name("lock").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    print("saccade: waiting for another set-up ...", file=sys.stderr, flush=True)
                    fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        except subprocess.CalledProcessError:
            tail = "".join(self._path.read_text().splitlines(keepends=True)[-25:])
            sys.exit(f"{tail}\nsaccade: set-up failed ({self._path}); run again to resume")
        except OSError as error:
            sys.exit(f"saccade: set-up failed: {error}")
        except KeyboardInterrupt:
            sys.exit("\nsaccade: set-up interrupted; run again to resume")

    def call(self, *command: str, env: dict[str, str] | None = None) -> None:
        """Shows the command's latest line: at once on a terminal, else now and then."""
        started = time.monotonic()
        env = (env or dict(os.environ)) | {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
        latest = ""

        def progress() -> str:
            return f"  {time.monotonic() - started:3.0f} s  {latest}"

        with self._path.open("w") as log, _repeating(progress), _running(command, env) as process:
            for line in process.stdout or ():
                log.write(line)
                latest = line.strip() or latest
                _show(progress())
        _show("")
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)


@contextlib.contextmanager
def _running(command: Sequence[str], env: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    """Passes an interruption on, which may have been for this process alone. One that comes while
    the command starts is put off until there is a process to pass it to."""
    caught: list[int] = []
    handlers = {it: signal.signal(it, lambda got, _: caught.append(got)) for it in STOP_SIGNALS}

    def restore() -> None:
        while handlers:
            signal.signal(*handlers.popitem())
        while caught:
            signal.raise_signal(caught.pop())

    try:
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env
        ) as process:
            try:
                restore()
                yield process
            except KeyboardInterrupt:
                process.send_signal(signal.SIGINT)
                raise
    finally:
        restore()


@contextlib.contextmanager
def _repeating(progress: Callable[[], str]) -> Iterator[None]:
    """A step may say nothing for minutes, and `ros2 launch` shows only whole lines."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(REPEAT_EVERY_S):
            if sys.stderr.isatty():
                _show(progress())
            else:
                print(progress()[:100], file=sys.stderr, flush=True)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _show(line: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\033[K{line[:width]}", end="", file=sys.stderr, flush=True)
