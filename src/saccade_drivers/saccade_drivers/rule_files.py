"""Reads rule files, and notices when they have been saved."""

import stat
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from saccade_core.errors import BadInput
from saccade_core.rules import MAX_FILE_BYTES, RuleFile
from saccade_drivers.folder_changes import FolderChanges
from saccade_drivers.text_files import decode

SETTLE_S = 0.045  # new contents must stand this long, so that a save in several writes is one
UNPROMPTED_LOOK_S = 1.0
GRACE_S = 0.5  # a file may be missing, empty or unreadable this long in mid-save
# File times are as coarse as 2 s, so a write that closely follows another can leave `stat` as is.
_COARSEST_STAMP_S = 2.0


class _Missing(BadInput):
    pass


def read_rule_file(path: Path) -> RuleFile:
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # opening a pipe could block for ever
            kind = "a folder" if stat.S_ISDIR(mode) else "a device or a pipe"
            raise BadInput(f"{path}: this is {kind}: name a rule file, such as rules/live.toml")
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise _Missing(f"{path}: there is no such rule file: check the path") from None
    except OSError as error:
        raise BadInput(f"{path}: cannot read this rule file: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{path}:1: too large: a rule file may have {MAX_FILE_BYTES:,} bytes")
    return RuleFile(str(path), decode(data, str(path)))


@dataclass(frozen=True)
class _Sight:
    """What one look at a path found. Neither a file nor a problem: an optional file is absent."""

    file: RuleFile | None = None
    problem: str = ""

    @property
    def patience_s(self) -> float:
        return SETTLE_S if self.file and self.file.text.strip() else GRACE_S


class _Watched:
    """One path. It is followed by name, so a rename or a new link over it is a change."""

    def __init__(self, path: Path, required: bool) -> None:
        self.path = path
        self.file: RuleFile | None = None  # as last read without a problem
        self._required = required
        self._settled = self._latest = _Sight()
        self._latest_since = self._stamp_since = 0.0
        self._stamp: tuple[int, ...] | None = None

    def read(self, now: float) -> None:
        self._look(now)
        self._accept()

    def poll(self, now: float) -> bool:
        """Whether a change has just settled."""
        if now - self._stamp_since <= _COARSEST_STAMP_S or self._stat() != self._stamp:
            self._look(now)
        if self._latest == self._settled or now - self._latest_since < self._latest.patience_s:
            return False
        self._accept()
        return True

    def is_at_rest(self, now: float) -> bool:
        return self._latest == self._settled and now - self._stamp_since > _COARSEST_STAMP_S

    def _accept(self) -> None:
        self._settled = self._latest
        if self._settled.problem:
            raise BadInput(self._settled.problem)
        self.file = self._settled.file

    def _look(self, now: float) -> None:
        stamp = self._stat()  # before reading, so that a write during the read shows next time
        if stamp != self._stamp:
            self._stamp, self._stamp_since = stamp, now
        try:
            sight = _Sight(read_rule_file(self.path))
        except BadInput as error:
            harmless = isinstance(error, _Missing) and not self._required
            sight = _Sight(problem="" if harmless else str(error))
        if sight != self._latest:
            self._latest, self._latest_since = sight, now

    def _stat(self) -> tuple[int, ...]:
        try:
            found = self.path.stat()
        except OSError as error:
            return (error.errno or 0,)
        return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class RuleFiles:
    """The files of one table, the required ones first."""

    def __init__(
        self,
        required: Sequence[Path],
        optional: Sequence[Path],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._clock = clock
        self._changes: FolderChanges | None = None
        self._changed = False  # outlives a poll that another file's problem cuts short
        by_target: dict[str, _Watched] = {}
        for path in (*required, *optional):
            by_target.setdefault(realpath(path), _Watched(path, required=path in required))
        self._watched = tuple(by_target.values())

    def read(self) -> tuple[RuleFile, ...]:
        """The files as they are now."""
        for watched in self._watched:
            watched.read(self._clock())
        return self._deliver()

    def poll(self) -> tuple[RuleFile, ...] | None:
        """All the files, once a change to one has settled. Call it every 25 ms or so.

        A lasting problem raises `BadInput` once, and that file keeps its last contents.
        """
        for watched in self._watched:
            self._changed |= watched.poll(self._clock())
        return self._deliver() if self._changed else None

    def rest(self, poll_s: float) -> None:
        """Until the next `poll` is worth making: longer than `poll_s` while nothing changes."""
        self._changes = changes = self._changes or FolderChanges()
        paths = (path for it in self._watched for path in (it.path, Path(realpath(it.path))))
        watched = changes.watch({path.parent for path in paths})
        if watched and all(it.is_at_rest(self._clock()) for it in self._watched):
            changes.wait(UNPROMPTED_LOOK_S)
        time.sleep(poll_s)  # also when a neighbour never stops changing

    def _deliver(self) -> tuple[RuleFile, ...]:
        self._changed = False
        return tuple(watched.file for watched in self._watched if watched.file)
