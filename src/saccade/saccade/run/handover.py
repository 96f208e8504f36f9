"""Starts the supervisor, sends it the run's plan, and replaces this process by `foreground`."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from saccade.graph.lifecycle import NODE_ENVIRONMENT, RUN_REPLACED, STOP_SIGNALS
from saccade_drivers.portable_os import memory_file

if TYPE_CHECKING:
    from saccade.run.start import Start

Supervisor = subprocess.Popen[bytes]


@contextlib.contextmanager
def supervisor() -> Iterator[Supervisor]:
    """Enter it first of all, so that it does its imports while the command does its checks."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as clean as Ctrl-C
    # The child inherits the block, and its own children lift it once they have their handlers.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "saccade.run.supervisor"],
        env=NODE_ENVIRONMENT | dict(os.environ) | {"SPT_NOENV": "1"},  # or a title wipes `environ`
        stdin=subprocess.PIPE,
    )
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        yield child
    finally:
        child.kill()
        child.wait()


def run(
    child: Supervisor,
    start: "Start",
    farewell: str,
    on_success: Sequence[str],
    ros_arguments: Sequence[str],
) -> NoReturn:
    """This process becomes `foreground`. `farewell` is printed if there is a bag."""
    from saccade.bag.unfinished import mark_path

    signal.pthread_sigmask(signal.SIG_BLOCK, [*STOP_SIGNALS, signal.SIGCHLD])
    settings = start.settings
    processes = [  # the arguments of each, and then those of its parts
        [[*start.arguments(it), *ros_arguments] for it in (process, *process.parts)]
        for process in start.processes
    ]
    mark = str(mark_path(settings))
    assert child.stdin
    with contextlib.suppress(BrokenPipeError), child.stdin as pipe:
        policy = settings.restarts_nodes, settings.hung_after_s
        pipe.write(json.dumps([processes, *policy, mark, start.environment()]).encode())
    brief = {
        "pid": child.pid,
        "signals": STOP_SIGNALS,
        "remove": [*map(str, start.own_files), mark],
        "bag": str(start.bag),
        "farewell": farewell,
        "on_success": on_success,
        "again_on": RUN_REPLACED,
        "command": [sys.executable, *sys.orig_argv[1:]],
    }
    notes = memory_file("brief")  # and no argument, as the command may hold a password
    os.pwrite(notes, json.dumps(brief).encode(), 0)
    for descriptor in (notes, *start.locks):
        os.set_inheritable(descriptor, True)
    sys.stdout.flush()
    sys.stderr.flush()
    foreground = str(Path(__file__).with_name("foreground.py"))
    title = [sys.executable, "-I", "-S", foreground, str(notes), "saccade", *sys.argv[1:2]]
    os.execv(sys.executable, title)
