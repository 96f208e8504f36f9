"""The live page as a load beside the reflexes: in a real browser, which may then freeze."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.report import Target
from saccade_core.errors import Unavailable
from testbed.served_page import OFFLINE, Served, browser

_LOAD_S = 60.0
_DIAGNOSTICS_S = 1.5  # the node's counts are a second old at most


@contextmanager
def page(url: str, stalled: bool, scratch: Path, targets: list[Target]) -> Iterator[None]:
    """On leaving, adds to `targets` whether the load was what it is said to be."""
    served = Served(url)
    with ExitStack() as stack:
        group = stack.enter_context(_shown(url, scratch))
        deadline = time.monotonic() + _LOAD_S
        while not served.count("pictures sent"):
            if time.monotonic() > deadline:
                raise Unavailable(f"the browser showed no picture in {_LOAD_S:g} s")
            time.sleep(_DIAGNOSTICS_S)
        if stalled:
            os.killpg(group, signal.SIGSTOP)
            stack.enter_context(served.never_read())
        time.sleep(_DIAGNOSTICS_S)
        before = served.count("states sent") + 1  # this question is one
        yield
        asked = max(0, served.count("states sent") - before)
    how = "frozen" if stalled else "open"
    claim = f"the page was {how}: it asked for the state {asked} times"
    targets.append(Target(claim, (asked == 0) == stalled))


@contextmanager
def _shown(url: str, scratch: Path) -> Iterator[int]:
    """Gives the browser's process group."""
    command = [browser(), "--headless", "--window-size=1440,900", *OFFLINE]
    # The sandbox does not start as root or in most containers, and only our own page is shown.
    command += ["--no-sandbox", "--remote-debugging-pipe", f"--user-data-dir={scratch / 'browser'}"]
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    # With its debugging pipe on our end of a pipe, it stays until we go, however we go.
    with subprocess.Popen(
        ["sh", "-c", 'exec "$@" 3<&0 4>/dev/null', "sh", *command, url],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        process_group=0,
    ) as process:
        try:
            yield process.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
