"""A node's lock, which keeps it to one instance, and the state that it restores after a restart.

What is kept is appended as lines of JSON, which costs a reflex microseconds and survives SIGKILL.
"""

import contextlib
import fcntl
import json
import os
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import PRIVATE, replacing

REWRITE_BEYOND_BYTES = 1 << 20
STEADY_AFTER_S = 30.0  # a life as long as this clears the back-off
FIRST_WAIT_S = 0.25
LONGEST_WAIT_S = 30.0
LONGEST_WAIT_IF_KILLED_S = 1.0  # the fault was not its own


def _path(home: Path, node: str, suffix: str) -> Path:
    return home / "tmp" / "nodes" / f"{node}.{suffix}"


def _lock(home: Path, node: str, suffix: str) -> int:
    path = _path(home, node, suffix)
    try:
        path.parent.mkdir(exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise BadInput(f"{path}: cannot be made: {error.strerror}. Choose another --home") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise BadInput(
            f"{node} runs on the home {home} already: end that agent, or choose another --home"
        ) from None
    except OSError:
        pass  # a file system without locks
    return descriptor


def _read(path: Path) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError):  # the last line may be torn
        for line in path.read_bytes().splitlines():
            kept |= json.loads(line)
    return kept


@contextlib.contextmanager
def reserved(home: Path, nodes: Iterable[str]) -> Iterator[list[int]]:
    """For whoever starts the nodes, so that no other agent takes the place of one that restarts."""
    with contextlib.ExitStack() as locks:
        descriptors = []
        for node in nodes:
            descriptors.append(_lock(home, node, "reserved"))
            locks.callback(os.close, descriptors[-1])
        yield descriptors


def admit(home: Path, nodes: Iterable[str], run_id: str, *, late: bool) -> None:
    """Leaves each node a ticket, which its first life takes.

    So on a full disk, where nothing can be kept, a successor still knows that it is one.
    """
    for node in nodes:
        if _read(_path(home, node, "jsonl")).get("run") != run_id:
            _path(home, node, "jsonl").unlink(missing_ok=True)
        _path(home, node, "ticket").write_text("late" * late)


def was_taken(home: Path, node: str) -> bool:
    """Whether the node has ever run on this home."""
    return _path(home, node, "lock").exists()


def is_taken_in(home: Path, node: str, run_id: str) -> bool:
    """Whether that run's node has this home, on whichever host it runs."""
    return _read(_path(home, node, "jsonl")).get("run") == run_id


def occupant(home: Path, node: str) -> int:
    """The id of the process that holds the node; 0 if that has died."""
    try:
        pid = int(_path(home, node, "lock").read_bytes())
        os.kill(pid, 0)
    except (OSError, ValueError):
        return 0
    return pid


class NodeState:
    """Without a home it keeps nothing and excludes no one."""

    def __init__(self, home: Path | None, node: str, run_id: str) -> None:
        self.restarted = False
        self.late = False  # it was restarted, or its host has joined a run under way
        self._kept: dict[str, Any] = {}
        self._path = home and _path(home, node, "jsonl")
        self._descriptor = -1
        self._room_bytes = 0
        self._writing = threading.Lock()
        if home and self._path:
            with contextlib.suppress(OSError):
                os.pwrite(_lock(home, node, "lock"), b"%10d" % os.getpid(), 0)
            ticket = _path(home, node, "ticket")
            self.restarted = not ticket.exists()
            self.late = self.restarted or bool(ticket.read_text())
            ticket.unlink(missing_ok=True)
            if (kept := _read(self._path)).get("run") == run_id:
                self._kept = kept
        # It rises even if the clock was set back, as readers take the higher one for the living.
        self.epoch: int = max(time.time_ns(), self.get("epoch", 0) + 1)
        self.wait_s = self._back_off_s()
        self.restarts: int = self.get("restarts", 0) + self.restarted  # in this run
        self._kept |= {"run": run_id, "crashed": False, "restarts": self.restarts}
        self.keep("epoch", self.epoch)

    def get(self, name: str, default: Any = None) -> Any:
        return self._kept.get(name, default)

    def keep(self, name: str, value: object) -> None:
        """`value` is plain JSON, and is not changed afterwards."""
        with self._writing:
            if value == self._kept.get(name) or not self._path:
                return
            self._kept[name] = value
            line = json.dumps({name: value}).encode() + b"\n"
            self._room_bytes -= len(line)
            try:
                if self._room_bytes < 0:
                    self._rewrite(self._path)
                elif os.write(self._descriptor, line) < len(line):
                    raise OSError
            except OSError:  # what is out of date is worse than nothing: it may say "armed"
                self._room_bytes = 0
                with contextlib.suppress(OSError):
                    self._path.unlink()

    def _rewrite(self, path: Path) -> None:
        with replacing(path, mode=PRIVATE) as file:
            file.write(json.dumps(self._kept).encode() + b"\n")
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = descriptor
        self._room_bytes = REWRITE_BEYOND_BYTES

    def _back_off_s(self) -> float:
        now = time.monotonic()
        short = self.restarted and now - self.get("began", now) < STEADY_AFTER_S
        deaths: int = self.get("short lives", 0) + 1 if short else 0
        longest_s = LONGEST_WAIT_S if self.get("crashed") else LONGEST_WAIT_IF_KILLED_S
        wait_s = min(FIRST_WAIT_S * 2.0 ** min(deaths - 2, 10), longest_s) if deaths > 1 else 0.0
        self._kept |= {"began": now + wait_s, "short lives": deaths}
        return wait_s
