"""A child process that is spoken to in lines, and that any thread may end."""

import contextlib
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

from saccade_drivers.speakers import NotDelivered

POLL_S = 0.01
_REAP_S = 0.05  # a killed child is silent at once, even if its memory takes longer to free
_LONGEST_LINE = 4096


class ChildEnded(NotDelivered):
    """The child has exited. The message is the last line that it wrote."""


class ChildProcess:
    """Its standard output and error are one stream. A new one is started with `start`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._killed = self._closed = False
        self._unread = b""
        self._last_line = ""

    @property
    def running(self) -> bool:
        return self._process is not None and not self._killed and self._process.poll() is None

    def start(self, command: Sequence[str]) -> None:
        self.kill()
        with self._lock:
            if self._closed:
                raise NotDelivered("the run has ended")
            self._unread, self._last_line, self._killed = b"", "", False
            self._close_pipes()
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
                start_new_session=True,  # so that a wrapper script's children can be ended too
            )
            assert self._process.stdout
            os.set_blocking(self._process.stdout.fileno(), False)

    def send(self, line: str) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # `expect` tells how it ended
            self._process.stdin.write(line.encode(errors="surrogateescape") + b"\n")

    def end_input(self) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.close()

    def expect(self, start: str | None, within_s: float, cut: threading.Event | None = None) -> str:
        """The next line that starts with `start`. Raises `Ended` if the child exits first.

        Setting `cut` kills the child, and the result is then empty.
        """
        process, deadline = self._process, time.monotonic() + within_s
        assert process and process.stdout
        while not (cut and cut.is_set()):
            if time.monotonic() > deadline:
                self.kill()
                raise NotDelivered(f"{self._name} did not finish within {within_s:.0f} s")
            exited = process.poll() is not None
            if b"\n" in self._unread:
                line, _, self._unread = self._unread.partition(b"\n")
                text = self._note(line)
                if start and text.startswith(start):
                    return text
            elif not select.select([process.stdout], [], [], POLL_S)[0] and not exited:
                continue
            elif data := process.stdout.read(_LONGEST_LINE):
                self._unread = self._unread[-_LONGEST_LINE:] + data
            elif exited:
                self._note(self._unread)
                raise ChildEnded(
                    self._last_line or f"{self._name} ended with code {process.returncode}"
                )
            else:
                time.sleep(POLL_S)  # it has closed its output, which makes `select` instant
        self.kill()
        return ""

    @property
    def succeeded(self) -> bool:
        return self._process is not None and self._process.returncode == 0

    def kill(self) -> None:
        with self._lock:
            if self._process and self.running:
                self._killed = True
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(self._process.pid, signal.SIGKILL)
                    self._process.wait(_REAP_S)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.kill()

    def _note(self, line: bytes) -> str:
        text = os.fsdecode(line).strip()
        self._last_line = text or self._last_line
        return text

    def _close_pipes(self) -> None:
        for pipe in (self._process.stdin, self._process.stdout) if self._process else ():
            if pipe:
                pipe.close()
