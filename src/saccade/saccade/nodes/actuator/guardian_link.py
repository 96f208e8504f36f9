"""The actuator's end of the guardian: it keeps one running, and answers its calls."""

import contextlib
import os
import pickle
import select
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from saccade.nodes.actuator import held_file
from saccade.settings import Settings
from saccade_drivers.portable_os import memory_file

RESPAWN_AFTER_S = 0.2
EXIT_WITHIN_S = 0.5
LOOK_PERIOD_S = 2.0  # for a guardian that is suspended
PING, DISMISSAL = b".", b"q"  # the actuator's executor returns each ping


class Brief(NamedTuple):
    """Names are as the actuator resolved them, since the guardian knows no remapping."""

    settings: Settings
    joy_topic: str
    targets: dict[str, str]  # of each ROS output
    stop_services: tuple[str, ...]
    held_path: Path


class GuardianLink:
    """Run `keep` on a thread of its own. `post` has the actuator's executor make a call."""

    def __init__(
        self,
        brief: Brief,
        held: held_file.HeldFile,
        warn: Callable[[str], None],
        post: Callable[..., None],
    ) -> None:
        self.held, self._warn, self._post = held, warn, post
        # In files, so that a guardian has both even if the actuator dies as it is being started.
        self._files = memory_file("brief"), held.open_for_reading()
        os.pwrite(self._files[0], pickle.dumps(brief), 0)
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = threading.Event()
        self.ready = False

    def keep(self) -> None:
        command = [sys.executable, "-P", "-m", "saccade.nodes.guardian", *map(str, self._files)]
        while not self._dismissed.is_set():
            again = self._process is not None
            # In a session of its own, it outlives a kill of the whole process group.
            self._process = process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=self._files,
                start_new_session=True,
            )
            with process:
                if again:
                    self._warn("the guardian died, and is started again")
                if not self._await_ping(process) and process.wait() > 0:
                    raise RuntimeError("the guardian cannot start, so it is not safe to be armed")
                self.ready = True
                while self._await_ping(process):
                    self._post(self._send, PING)
            self._dismissed.wait(RESPAWN_AFTER_S)

    def _await_ping(self, process: "subprocess.Popen[bytes]") -> bool:
        """Waits for a ping. False if the guardian has gone."""
        assert process.stdout
        while not select.select([process.stdout], [], [], LOOK_PERIOD_S)[0]:
            with contextlib.suppress(ChildProcessError):
                if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG):
                    self._warn("the guardian hung, and will be killed")
                    process.kill()
        return bool(process.stdout.read(64))

    def _send(self, word: bytes) -> None:
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError, ValueError):  # it has just died
                self._process.stdin.write(word)

    def dismiss(self) -> None:
        self._dismissed.set()
        self._send(DISMISSAL)
        if process := self._process:
            try:
                process.wait(EXIT_WITHIN_S)
            except subprocess.TimeoutExpired:
                if not self.held.releases:
                    process.kill()
        if not self.held.releases:
            held_file.remove(self.held.path)
