"""Waits for the supervisor and passes signals on. It imports nothing of ours, to save 60 MB.

It holds the home's locks, passes signals on to the supervisor, and tidies up after it.
"""

import contextlib
import json
import os
import signal
import sys
from typing import Any


def wait(brief: dict[str, Any]) -> int:
    """The signals that it waits for are blocked already."""
    while not (ended := os.waitpid(brief["pid"], os.WNOHANG))[0]:
        if (received := signal.sigwait([*brief["signals"], signal.SIGCHLD])) != signal.SIGCHLD:
            os.kill(brief["pid"], received)
    code = os.waitstatus_to_exitcode(ended[1])
    for path in brief["remove"]:
        with contextlib.suppress(OSError):
            os.unlink(path)  # noqa: PTH108
    if code < 0:
        cause = signal.Signals(-code).name
        _write_line(2, f"saccade: warning: the supervisor died of {cause}, and the run has ended")
    if brief["farewell"] and os.path.isdir(brief["bag"]):  # noqa: PTH112
        _write_line(1, brief["farewell"])
    for line in () if code else brief["on_success"]:
        _write_line(1, line)
    if code == brief["again_on"]:
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.execv(sys.executable, brief["command"])
    return code if code >= 0 else 1


def _write_line(descriptor: int, line: str) -> None:
    with contextlib.suppress(OSError):  # the terminal may have gone
        os.write(descriptor, line.encode(errors="backslashreplace") + b"\n")


if __name__ == "__main__":
    with os.fdopen(int(sys.argv[1])) as notes:
        sys.exit(wait(json.load(notes)))
