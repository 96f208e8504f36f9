"""Starts the graph's processes, restarts those that die or hang, and ends them.

The nodes are forked once their common modules are in, which halves the work of a start and lets
them share those pages. That takes a fresh process: the command's own has opened devices.
"""

import contextlib
import gc
import importlib
import json
import math
import os
import signal
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from saccade.graph.events import has_room
from saccade.graph.lifecycle import (
    FINAL_CODES,
    RECORDER_FINISH_WITHIN_S,
    RUN_REPLACED,
    STOP_SIGNALS,
    TERMINATED,
)
from saccade.graph.processes import listed
from saccade.nodes import __main__ as nodes
from saccade.nodes.heartbeat import Heartbeat
from saccade.ros import shortcut
from saccade.run.watchdog import ROUND_S, MainThread, Watchdog
from saccade.settings.nodes import EVERY_HOST

EXIT_WITHIN_S = 1.6
SELF_EXIT_WITHIN_S = 10.0  # nobody is waiting on a signal, and a killed node's exit code is lost
AFTER_RECORDER_S = 0.4  # for the nodes that were waiting for it
ROS_SHUTDOWN_WITHIN_S = 5.0  # it can hang for good, when a node has done all its work
ENDING_ROUND_S = 0.1
RESTART_AFTER_S = 0.1  # any further back-off is the successor's own
WAITING = (
    f"the recorder is behind, and gets up to {RECORDER_FINISH_WITHIN_S:g} s to finish; "
    "Ctrl-C now cuts it short"
)
SHORT_BAG = "the bag is short: the recorder did not get all of the run"
COMMON_MODULES = ("saccade.nodes.process", "saccade.nodes.model_node", "saccade.graph.events")
# A timer paces the rounds: `sigtimedwait` makes a signal up if it expires while we are suspended.
_OWN_SIGNALS = {signal.SIGCHLD, signal.SIGALRM}
_WATCHED = {*STOP_SIGNALS, *_OWN_SIGNALS}
_ENDS_THE_RUN = {*FINAL_CODES, RUN_REPLACED}


@dataclass
class _Child:
    arguments: list[str]
    successors: list[list[str]]  # the arguments of each
    heartbeat: Heartbeat
    watchdog: Watchdog
    hang: str = ""  # why it was killed
    shut_down_by: float = math.inf

    @property
    def name(self) -> str:
        return listed(nodes.names_in(self.arguments))


class _Children(dict[int, _Child]):
    """By process id."""

    def __init__(self, hung_after_s: float) -> None:
        self._hung_after_s = hung_after_s
        # The recorder reads it. If that is the one that hangs, its successor does.
        self._notices, self._notify = os.pipe()
        os.set_blocking(self._notify, False)

    @property
    def recorder(self) -> int:
        return next(pid for pid, it in self.items() if EVERY_HOST in nodes.names_in(it.arguments))

    def fork(self, arguments: list[str], *parts: list[str]) -> None:
        from setproctitle import setproctitle

        child = _Child(
            arguments, [*parts] or [arguments], Heartbeat(), Watchdog(self._hung_after_s)
        )
        if not (pid := os.fork()):
            setproctitle(" ".join(("saccade.nodes", *arguments)))
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _OWN_SIGNALS)
            sys.argv[1:] = arguments
            nodes.main(child.heartbeat, self._notices)
        self[pid] = child

    def reap(self, codes: dict[int, int]) -> None:
        """Notes the exit codes of those that have ended, and kills any that only fails to exit."""
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                codes[ended[0]] = self.code_of(*ended)
        for pid, child in self.items():
            if pid not in codes and child.heartbeat.exit_code is not None:
                now = time.monotonic()
                child.shut_down_by = min(child.shut_down_by, now + ROS_SHUTDOWN_WITHIN_S)
                if now >= child.shut_down_by:
                    os.kill(pid, signal.SIGKILL)

    def code_of(self, pid: int, status: int) -> int:
        told = self[pid].heartbeat.exit_code if pid in self else None
        return os.waitstatus_to_exitcode(status) if told is None else told

    def kill_hung(self) -> None:
        full = not has_room(1, 2)
        for pid, child in self.items():
            main_thread = partial(MainThread.of, pid)
            hang = child.watchdog.look(child.heartbeat.count, main_thread, console_full=full)
            if hang and not child.hang:
                child.hang = hang
                with contextlib.suppress(BlockingIOError):
                    os.write(self._notify, f"{child.name} {hang}, and will be killed\n".encode())
                os.kill(pid, signal.SIGKILL)


def _supervise() -> int:
    from setproctitle import setproctitle

    nodes.end_with_parent()
    signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
    setproctitle("saccade supervisor")
    for module in COMMON_MODULES:
        importlib.import_module(module)
    importlib.import_module("saccade.ros.type_support").load()
    if not (brief := sys.stdin.buffer.read()):
        return 0
    processes, restarts, hung_after_s, mark, environment = json.loads(brief)
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    gc.freeze()  # a collection would write to every shared page
    if signal.sigpending() & set(STOP_SIGNALS):
        return 0
    shortcut.create()
    children = _Children(hung_after_s)
    for arguments, *parts in processes:
        children.fork(arguments, *parts)
    codes: dict[int, int] = {}
    asked = False  # to end, by a signal of our own
    signal.setitimer(signal.ITIMER_REAL, ROUND_S, ROUND_S)
    while not (asked or codes):
        received = signal.sigwait(_WATCHED)
        asked = received in STOP_SIGNALS
        if received == signal.SIGALRM:
            children.kill_hung()
        children.reap(codes)
        if restarts and codes and not asked and not {*codes.values()} & _ENDS_THE_RUN:
            # A signal to the whole group may have reached a node first.
            time.sleep(RESTART_AFTER_S)
            asked = bool(signal.sigpending() & set(STOP_SIGNALS))
            for pid in () if asked else list(codes):
                child = children.pop(pid)
                _announce_death(child, codes.pop(pid), "a restart follows")
                for arguments in child.successors:
                    children.fork(arguments)
    unfinished = Path(mark)
    cut_off = _end(children, codes, unfinished, asked=asked)
    importlib.import_module("saccade.ros.transport").segments.sweep()
    if short := unfinished.exists():
        _warn(SHORT_BAG)
    elif cut_off:
        _warn("the recorder was cut short: the bag is whole, and the last events may be missing")
    if asked:
        return int(short or cut_off or any(code in (1, 2) for code in codes.values()))
    for pid, code in codes.items():
        if code not in _ENDS_THE_RUN:
            _announce_death(children[pid], code, "the run has ended")
    failed = short or any(codes.values())
    return next((it for it in (2, RUN_REPLACED) if it in codes.values()), int(failed))


def _announce_death(child: _Child, code: int, then: str) -> None:
    signalled = code < 0 or code == TERMINATED
    cause = signal.Signals(abs(code) % 128).name if signalled else "an error"
    _warn(f"{child.name} died of {'a hang' if child.hang else cause}, and {then}")


def _warn(text: str) -> None:
    from saccade.graph.events import print_warning

    if has_room(2):  # a console that nobody reads must not hold a restart or the end up
        print_warning(text)


def _end(children: _Children, codes: dict[int, int], unfinished: Path, *, asked: bool) -> bool:
    """A recorder gets longer than the others, and so do the nodes that hold what it lacks.

    Returns whether it had to be cut short all the same.
    """
    recorder, began = children.recorder, time.monotonic()

    def is_behind() -> bool:
        return recorder not in codes and children[recorder].heartbeat.exit_code is None

    # One that is still starting has nothing to finish. One that ends by itself may be past its bag.
    recording = unfinished.exists() or not asked
    within_s = EXIT_WITHIN_S if asked else SELF_EXIT_WITHIN_S
    for pid in children.keys() - codes.keys():
        os.kill(pid, signal.SIGINT)
    if recorder not in codes:
        os.kill(recorder, signal.SIGCONT)
    deadline, announced = began + within_s, False
    signal.setitimer(signal.ITIMER_REAL, ENDING_ROUND_S, ENDING_ROUND_S)
    while children.keys() - codes.keys() and time.monotonic() < deadline:
        if signal.sigwait(_WATCHED) == signal.SIGINT and announced:
            break
        recording = recording or unfinished.exists()
        finishing, now = recording and recorder not in codes, time.monotonic()
        children.reap(codes)
        if finishing and now < began + RECORDER_FINISH_WITHIN_S:
            deadline = max(deadline, now + AFTER_RECORDER_S)
        if finishing and is_behind() and now > began + within_s and not announced:
            announced = True
            _warn(WAITING)
            for pid in children.keys() - codes.keys() - {recorder}:
                if children[pid].heartbeat.count:  # it has not begun to leave: it hangs
                    os.kill(pid, signal.SIGKILL)
    cut_off = recording and is_behind()
    for pid in children.keys() - codes.keys():
        os.kill(pid, signal.SIGKILL)
        codes[pid] = children.code_of(*os.waitpid(pid, 0))
    return cut_off


if __name__ == "__main__":
    os._exit(_supervise())
