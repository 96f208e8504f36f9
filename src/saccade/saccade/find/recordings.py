"""Finds the bags and videos among some paths, and in the folders below them."""

import logging
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from saccade.bag.storage import formats, metadata
from saccade.bag.storage.folder import ROS_1_NAME, STORAGE_NAME
from saccade_core.errors import BadInput
from saccade_drivers.portable_os import is_missing

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".flv", ".wmv", ".ogv", ".3gp", ".mjpeg", ".mjpg", ".h264", ".h265", ".hevc"}
)
_TYPESCRIPT_SUFFIXES = (".ts", ".mts")  # video's too
_CLIP = re.compile(r"_\d{5,}\.\ds_")  # in the name of one that `--clips` wrote
_PART = re.compile(r"(.*)_(\d+)\.[a-z3.]+", re.IGNORECASE)
_ROS_1_DATE = re.compile(r"\d{4}(-\d\d){5}$")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    path: Path  # absolute
    shown: str  # as the user wrote it
    name: str  # of its clips; no other recording has it
    is_bag: bool
    size: int  # in bytes


def recordings_in(paths: Sequence[Path], clips: Path | None = None) -> tuple[list[Recording], int]:
    """Each once, without those that an earlier search wrote to `clips`, and the number of paths
    that could not be read. Raises `BadInput`."""
    walk = _Walk(clips and clips.resolve())
    found, names = [], Counter[str]()
    folders_first = sorted(paths, key=os.path.isfile)  # a file may be a part of a folder's bag
    for path, is_bag in (it for named in folders_first for it in walk.named(named)):
        name = file_name(path.resolve().name if path.is_dir() else path.stem, 100)
        names[name] += 1
        name += f"~{names[name]}" * (names[name] > 1)
        found.append(Recording(path.absolute(), str(path), name, is_bag, _size(path)))
    if not found:
        raise BadInput(f"there is no bag or video in {', '.join(map(str, paths))}")
    return found, walk.unreadable


def file_name(text: str, most_bytes: int) -> str:
    return re.sub(r"[^\w.-]+", "_", text).encode()[:most_bytes].decode(errors="ignore")


class _Walk:
    def __init__(self, clips: Path | None) -> None:
        self._clips, self._seen = clips, set[Path]()
        self.unreadable = 0

    def named(self, path: Path) -> Iterator[tuple[Path, bool]]:
        """A file that the user names is taken for what it holds, whatever it is called."""
        path = path.parent if path.name == metadata.NAME else path
        try:
            if path.is_dir():
                yield from self._folder(path)
            elif not path.is_file():
                cause = "does not exist" if is_missing(path) else "is not an ordinary file"
                raise BadInput(f"{path} {cause}: name a bag, a video or a folder of them")
            elif self._is_new(path):
                yield path, _is_storage(path) or formats.head_of(path).startswith(formats.HEADS)
        except OSError as error:
            self._skip(path, error)

    def _folder(self, folder: Path) -> Iterator[tuple[Path, bool]]:
        if not self._is_new(folder):
            return
        try:
            inside = sorted(it for it in folder.iterdir() if not it.name.startswith("."))
            if folder.resolve() == self._clips:
                inside = [it for it in inside if not _CLIP.search(it.name)]
            kinds = {it: self._kind(it) for it in inside}
            files = [it for it in inside if kinds[it] == stat.S_IFREG]
            unpacked = {it.stem for it in files if it.suffix in (".zstd", ".zst")}
            stored = [it for it in files if _is_storage(it) and it.name not in unpacked]
            parts = [it for it in stored if STORAGE_NAME.fullmatch(it.name)] or stored
            is_one_bag = _is_one_bag(folder, parts)
        except OSError as error:
            self._skip(folder, error)
            return
        if is_one_bag:
            self._seen.update(it.resolve() for it in parts if not it.is_symlink())
            stored = [it for it in stored if it not in parts]
            yield folder, True
        yield from ((it, True) for it in stored if self._is_new(it))
        yield from ((it, False) for it in files if _is_video(it) and self._is_new(it))
        for inner in (it for it in inside if kinds[it] == stat.S_IFDIR):
            yield from self._folder(inner)

    def _kind(self, path: Path) -> int:
        """A link that leads nowhere, as to a disk that is not mounted, may stand for recordings."""
        try:
            return stat.S_IFMT(path.stat().st_mode)
        except OSError as error:
            if not path.suffix or _is_storage(path) or _is_video(path):
                self._skip(path, error)
            return 0

    def _is_new(self, path: Path) -> bool:
        is_new = (real := path.resolve()) not in self._seen
        self._seen.add(real)
        return is_new

    def _skip(self, path: Path, error: OSError) -> None:
        self.unreadable += 1
        log.warning("%s cannot be read (%s): skipped", path, error.strerror)


def _is_storage(path: Path) -> bool:
    return bool(STORAGE_NAME.fullmatch(path.name) or ROS_1_NAME.fullmatch(path.name))


def _is_video(path: Path) -> bool:
    if path.suffix in _TYPESCRIPT_SUFFIXES:
        with suppress(OSError):  # whoever then opens it names the cause
            return not {0x00, 0xFF}.isdisjoint(formats.head_of(path))  # no text has these
    return path.suffix.lower() in VIDEO_SUFFIXES


def _is_one_bag(folder: Path, parts: list[Path]) -> bool:
    """Without metadata, only if its files are named and numbered as one recorder's parts are."""
    if (about := folder / metadata.NAME).is_file():
        return any(STORAGE_NAME.fullmatch(it.name) for it in parts) or (
            b"rosbag2" in formats.head_of(about)
        )
    named = [match for it in parts if (match := _PART.fullmatch(it.name))]
    stems = {_ROS_1_DATE.sub("DATE", it[1]) for it in named}
    if len(stems) != 1 or sorted(int(it[2]) for it in named) != list(range(len(parts))):
        return False
    return stems == {folder.resolve().name} or stems.pop().endswith("DATE")


def _size(path: Path) -> int:
    with suppress(OSError):
        return sum(it.stat().st_size for it in (path.iterdir() if path.is_dir() else [path])) or 1
    return 1
